import json
import os

import pytest

import fluinad_monitor as fluinad
from tests.toy_task import write


@pytest.fixture
def run(task, profile, tmp_path):
    """Checkpoint 3 is significantly better than the last, which Sockeye prefers."""
    outputs = [["the the the"] * 120, task.output(40), task.output(3), task.output(14)]
    fluinad.watch(task.decode_folder(tmp_path, outputs), profile=profile.path, once=True)
    return tmp_path


def give_weights(run, *checkpoints):
    for checkpoint in checkpoints:
        (run / f"params.{checkpoint:05d}").write_text(f"weights {checkpoint}")
    (run / "params.best").symlink_to("params.00004")


def test_a_run_without_weights_still_has_a_choice(run, cli, refusal):
    chosen = json.loads(cli("select", run, "--format", "json")[1])
    assert (chosen["checkpoint"], chosen["params"], chosen["sockeye_best"]) == (3, None, 4)
    assert "a real difference (11 segments fixed and 0 broken" in cli("select", run)[1]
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


@pytest.mark.parametrize(
    ("arguments", "best"),
    [
        ("learning_rate_scheduler_type: plateau-reduce", "weights 4"),
        ("learning_rate_scheduler_type: inv-sqrt-decay", "weights 3"),
        ("no_reload_on_learning_rate_reduce: true", "weights 3"),
    ],
)
def test_params_best_changes_only_if_resumed_training_cannot_reload_it(run, cli, arguments, best):
    give_weights(run, 3, 4)
    (run / "training_state").mkdir()
    write(run / "args.yaml", [arguments])
    status, _, err = cli("select", run, "--apply")
    assert (status, (run / "params.best").read_text()) == (0, best)
    assert (run / "fi_selected/params.best").read_text() == "weights 3"
    assert ("stays Sockeye's own" in err) == (best == "weights 4")


@pytest.mark.parametrize("name", ["params.best", "notes.txt"])
def test_what_the_user_put_into_the_selected_model_is_set_aside(run, name):
    give_weights(run, 3, 4)
    fluinad.select(run, apply=True)
    (run / "fi_selected" / name).write_text("mine")
    fluinad.select(run, apply=True)
    (set_aside,) = run.glob(f"fluinad/discarded/*/weights/fi_selected/{name}")
    assert set_aside.read_text() == "mine"
    assert (run / "fi_selected/params.best").read_text() == "weights 3"


def test_what_cannot_be_selected_from_is_explained(run, tmp_path, refusal):
    assert "no such model folder" in refusal("select", tmp_path / "absent")
    assert "no scored checkpoint" in refusal("select", tmp_path / "fluinad")
    assert "no dev set named 'news'" in refusal("select", run, "--max-forgetting", "news=1")
