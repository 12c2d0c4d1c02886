import json
import os

import pytest

import fluinad_monitor as fluinad


@pytest.fixture
def run(task, profile, tmp_path):
    """Checkpoint 3 has the lowest FI but little BLEU to spare; Sockeye prefers the last."""
    outputs = [["the the the"] * 120, task.output(40), task.output(3), task.output(4)]
    fluinad.watch(task.decode_folder(tmp_path, outputs), profile=profile.path, once=True)
    return tmp_path


def give_weights(run, *checkpoints):
    for checkpoint in checkpoints:
        (run / f"params.{checkpoint:05d}").write_text(f"weights {checkpoint}")
    (run / "params.best").symlink_to("params.00004")


def test_a_run_without_weights_still_has_a_choice(run, cli, refusal):
    chosen = json.loads(cli("select", run, "--format", "json")[1])
    assert (chosen["checkpoint"], chosen["params"], chosen["sockeye_best"]) == (3, None, 4)
    assert "within noise (segments: 1 fixed, 0 broken" in cli("select", run)[1]
    assert "no weights" in refusal("select", run, "--apply")


def test_the_top_k_are_listed_as_paths(run, cli):
    give_weights(run, 1, 2, 3, 4)
    out = cli("select", run, "--top", 9, "--margin", 100, "--format", "paths")[1]
    assert out.split() == [str(run / f"params.0000{n}") for n in (3, 4, 2)]


def test_a_deleted_file_is_never_the_selection(run):
    give_weights(run, 2, 4)
    selection = fluinad.select(run)
    assert (selection.checkpoint, selection.params) == (4, run / "params.00004")
    assert "checkpoint 3" in selection.explanation[0]


def test_applying_is_reversible_even_when_done_twice(run, cli):
    give_weights(run, 3, 4)
    before = sorted(os.listdir(run))
    for _ in range(2):
        assert cli("select", run, "--apply")[0] == 0
    assert (run / "params.best").read_text() == "weights 3"
    assert fluinad.select(run).sockeye_best == 4
    assert cli("select", run, "--undo")[0] == 0
    assert (os.readlink(run / "params.best"), sorted(os.listdir(run))) == ("params.00004", before)
    assert not fluinad.undo_selection(run)


def test_what_cannot_be_selected_from_is_explained(run, tmp_path, refusal):
    assert "no such model folder" in refusal("select", tmp_path / "absent")
    assert "no scored checkpoint" in refusal("select", tmp_path / "fluinad")
    assert "no dev set named 'news'" in refusal("select", run, "--max-forgetting", "news=1")
