"""A new model is never written where a later command or more training would delete it."""

import shutil

import pytest

from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.new_folder import NewFolder
from tests import format_3
from tests.toy_task import snapshot


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = format_3.unpack(tmp_path_factory.mktemp("runs"))
    (folder / "link").symlink_to("sockeye/fluinad")
    shutil.move(folder / "sockeye/fluinad/decodes", folder / "large-disk")
    (folder / "sockeye/fluinad/decodes").symlink_to("../../large-disk")
    return folder


@pytest.mark.parametrize("command", ["release", "blend"])
@pytest.mark.parametrize(
    ("run", "output"),
    [
        ("sockeye", "sockeye/fluinad/mixture"),
        ("sockeye", "sockeye/fluinad/decodes/model"),
        ("sockeye", "sockeye/new/../fluinad/weights/a/b"),
        ("sockeye", "link/mixture"),
        ("sockeye", "link/../fluinad/model"),
        ("sockeye", "large-disk/model"),
        ("sockeye", "sockeye/_fluinad"),
        ("sockeye", "sockeye/tensorboard/fluinad/model"),
        ("sockeye", "sockeye/training_state/model"),
        ("sockeye", "sockeye/fi_selected"),
        ("sockeye", "applied/fluinad/mixture"),
        ("huggingface", "huggingface/fluinad/mixture"),
        ("huggingface", "huggingface/_fluinad/mixture"),
        ("huggingface", "huggingface/params.fi_best/model"),
        ("huggingface", "huggingface/checkpoint-80/model"),
        ("huggingface", "huggingface/checkpoint-120"),
    ],
)
def test_a_working_folder_is_refused(runs, monkeypatch, cli, command, run, output):
    monkeypatch.chdir(runs)
    before = snapshot(runs / "sockeye")
    status, _, err = cli(command, run, "-o", output)
    assert (status, "working folder" in err.splitlines()[-1]) == (2, True)
    assert snapshot(runs / "sockeye") == before
    assert not (runs / output).exists()


@pytest.mark.parametrize(
    "output",
    [
        "sockeye/models/a",
        "sockeye/release/int8",
        "sockeye/fluinad-best",
        "fluinad/a",
        "checkpoint-1",
    ],
)
def test_any_other_new_folder_is_taken(runs, output):
    run = runs / "sockeye"
    assert NewFolder(run, Layout(run), runs / output, "release").path == runs / output
