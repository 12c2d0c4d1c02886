"""A dev set stays apart from the training text in its folder, and no stale file is left there."""

import json
import shutil

import pytest

import fluinad_monitor as fluinad
from tests.readers.bilingual_files import memory
from tests.toy_task import read, snapshot, write


@pytest.fixture(scope="module")
def split(task, tmp_path_factory):
    """A memory, and the folder that `clean --dev` wrote of it."""
    folder = tmp_path_factory.mktemp("split")
    pairs = list(zip(read(task.train_src), read(task.train_trg), strict=True))[:400]
    file = write(folder / "a.tmx", [memory(*({"en": s, "de": t, "fr": t} for s, t in pairs))])
    fluinad.clean(fluinad.Bilingual(file, ("en", "de")), None, folder / "data", dev=40)
    return file, folder / "data"


@pytest.fixture(params=[2, 1], ids="format {}".format)
def data(split, tmp_path, request):
    folder = shutil.copytree(split[1], tmp_path / "data")
    if request.param == 1:
        manifest = folder / ".fluinad-checksums.json"
        files = json.loads(manifest.read_text())["files"]
        manifest.write_text(json.dumps({"format": 1, "files": files}))
    return folder


@pytest.mark.parametrize("pair", [("en", "de"), ("de", "en")])
def test_a_later_call_keeps_the_dev_set_apart(split, data, pair):
    corpus, dev = fluinad.Bilingual(split[0], pair), read(data / f"dev.{pair[0]}")
    cleaned = fluinad.clean(corpus, None, data)
    assert cleaned.reasons["in the dev set"] >= 40
    assert set(dev).isdisjoint(read(cleaned.source))
    hardened = fluinad.harden(corpus, None, data, share=1)
    assert hardened.pairs + hardened.in_dev_set == 400
    assert set(dev).isdisjoint(read(hardened.source))
    assert read(data / f"dev.{pair[0]}") == dev
    assert not cleaned.removed_file.exists()  # It described the text that was replaced.


def test_what_would_replace_the_dev_set_or_leave_a_stale_file_is_refused(split, data, refusal, cli):
    clean = ["clean", "--source", split[0], "-o", data, "--pair", "en"]
    before = snapshot(data)
    for other in (["--dev", 30], ["--dev", 40, "--seed", 2]):
        status, _, said = cli(*clean, "de", *other)
        assert status == 2 and "dev.en is a dev set" in said
    assert "train.de belongs with" in refusal(*clean, "fr")
    probe = ["probe", "--src", split[0], "-o", data, "--pair", "en", "de"]
    assert "dev.en is a dev set" in refusal(*probe)
    assert snapshot(data) == before
    assert cli(*clean, "de", "--dev", 40)[0] == 0
    assert read(data / "dev.en") == read(split[1] / "dev.en")
    for file in data.glob("dev.*"):
        file.unlink()
    assert "in the training text" in refusal(*probe)
    assert cli(*clean, "de", "--dev", 30)[0] == 0


def test_probes_in_a_folder_stay_out_of_its_training_text(split, tmp_path):
    dev = [split[1] / "dev.en", split[1] / "dev.de"]
    fluinad.write_probes(*dev, tmp_path, count=2)
    done = fluinad.clean(fluinad.Bilingual(split[0], ("en", "de")), None, tmp_path)
    assert set(read(dev[0])).isdisjoint(read(done.source))
    assert fluinad.write_probes(*dev, tmp_path, count=3)
