"""What a step shows: one choice everywhere, forgetting, and what the decoder knew."""

import shutil

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import fluinad_monitor as fluinad
from fluinad_monitor.monitor.feed import FolderFeed
from fluinad_monitor.monitor.setup import Request
from fluinad_monitor.readers import lines
from fluinad_monitor.trainers import trainer_of
from tests.toy_task import curve, history, read, read_jsonl, snapshot, write


def shown_advice(run):
    """The first line of each selection text in TensorBoard, with its step."""
    events = EventAccumulator(str(run / "tensorboard/fluinad"), {"tensors": 0}).Reload()
    texts = events.Tensors("fluinad/text/selection")
    return [(t.step, t.tensor_proto.string_val[0].decode().split("\n")[0]) for t in texts]


def test_an_update_names_the_parent_while_select_does(task, profile, tmp_path):
    selected = []
    for step, wrong in enumerate([10, 50, 2]):
        weights = write(tmp_path / "last.pt", [step])
        with fluinad.Monitor(tmp_path, profile, task.references) as monitor:
            selected.append(monitor.update(step, task.output(wrong), weights=weights).selected)
        if step:
            assert fluinad.select(tmp_path).checkpoint == selected[-1]
            assert read(tmp_path / "params.fi_best") == [str(selected[-1])]
    assert selected == [None, 0, 2]
    assert shown_advice(tmp_path) == [(1, "Keep the parent."), (2, "Use checkpoint 2.")]


def test_the_choice_is_shown_once_the_trainer_has_saved(task, profile, tmp_path):
    """Checkpoint 1 has the fewest errors, but by too little to overrule Sockeye."""
    run = task.decode_folder(tmp_path / "run", [task.output(3), task.output(4)])
    with FolderFeed(trainer_of(run), Request(profile=profile.path)) as feed:
        for step in (1, 2):
            feed.step(step, is_saved=False)
            write(run / f"params.{step:05d}", [step])
            (run / "params.best").unlink(missing_ok=True)
            (run / "params.best").symlink_to(f"params.{step:05d}")
            feed.publish()
            assert shown_advice(run)[-1] == (step, f"{fluinad.select(run).advice}.")
    assert shown_advice(run)[-1][1] == "Keep checkpoint 2, Sockeye's best."
    assert read(run / "params.fi_best") == ["2"]


def test_a_decode_file_is_read_once(task, profile, tmp_path, monkeypatch):
    run = task.decode_folder(tmp_path / "run", [task.output(n) for n in (30, 20, 9)])
    opened, real_open, read_bytes = [], lines.xopen, type(run).read_bytes
    with FolderFeed(trainer_of(run), Request(profile=profile.path)) as feed:
        monkeypatch.setattr(type(run), "read_bytes", lambda p: opened.append(p) or read_bytes(p))
        monkeypatch.setattr(
            lines, "xopen", lambda p, *a, **k: opened.append(p) or real_open(p, *a, **k)
        )
        feed.step(3)
        feed.catch_up()
    outputs = [str(path)[-1] for path in opened if "decode.output" in str(path)]
    assert sorted(outputs) == ["1", "2", "3"]
    assert not [path for path in opened if "segments/0" in str(path)]


def test_forgetting_is_drawn_against_a_parent_that_comes_late(task, profile, tmp_path):
    """The words are all kept, so that only BLEU and chrF can see the loss."""
    old = task.references
    shuffled = [" ".join([*line.split()[1:], line.split()[0]]) for line in old]

    def train(step, translations):
        with fluinad.Monitor(tmp_path, profile, old, dev_sets={"old": old}) as monitor:
            monitor.update(step, old, dev_sets={"old": translations})

    train(1, shuffled)
    assert curve(tmp_path, "sets/old/forgetting") == [(1, 0)]
    train(0, old)
    lost = 100 - history(tmp_path)[1]["dev_sets"]["old"]["bleu"]
    assert lost > 5
    assert curve(tmp_path, "sets/old/forgetting") == [(0, 0), (1, pytest.approx(lost))]


@pytest.mark.parametrize("recalibrate", [None, False])
def test_a_monitor_keeps_a_profile_that_gives_its_figures(task, profile, tmp_path, recalibrate):
    medical, run = read(task.files("medical")[3]), tmp_path / "run"
    given, output = shutil.copytree(profile.path, tmp_path / "given"), medical[:90] + medical[:30]
    with fluinad.Monitor(run, given, medical, recalibrate=recalibrate) as monitor:
        first = monitor.update(1, output).result
    with fluinad.Monitor(run, given, medical) as monitor:
        second = monitor.update(2, output).result
    assert first.recalibrated == (recalibrate is None)
    before = snapshot(run)
    with pytest.raises(fluinad.FluinadError, match="differ in thresholds"):
        fluinad.Monitor(run, given, medical, recalibrate=recalibrate is False)
    assert snapshot(run) == before
    shutil.rmtree(given)
    again = fluinad.Scorer(run / "fluinad/profile", medical).score(output).result
    assert again.signature == first.signature == second.signature
    assert again.fi_percent == first.fi_percent


def test_what_was_cut_off_reaches_the_segments(task, profile, tmp_path):
    """The last line met the limit too, but had closed its sentence."""
    output = [*(line.rstrip(" .") for line in task.references[:-1]), task.references[-1]]
    run = task.decode_folder(tmp_path / "run", [output])
    with FolderFeed(trainer_of(run), Request(profile=profile.path)) as feed:
        feed.step(1, cut_off={"": {0, 7, len(output) - 1}})
    rows = read_jsonl(run / "fluinad/segments/00001.jsonl")
    assert [row["line"] for row in rows if row["cut_off"]] == [1, 8]
