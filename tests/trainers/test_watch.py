import os
import shutil
import threading
import time

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.checks import CHECKS
from fluinad_monitor.checks.check import Check, finding
from tests.sockeye_runs import wait_for
from tests.toy_task import curve, discarded, history, read, write


@pytest.fixture
def run(task, tmp_path):
    return task.decode_folder(tmp_path / "run", [task.output(n) for n in (60, 30, 12)], first=0)


def rates(run):
    return {line["checkpoint"]: line["fi_percent"] for line in history(run)}


def test_decode_files_are_scored_once_with_the_parent_first(run, profile, cli):
    assert "2  " in cli("watch", run, "--profile", profile.path, "--once")[1]
    first = history(run)
    assert rates(run) == {0: 50, 1: 25, 2: 10}
    assert first[2]["against_parent"]["fixed"] == 48
    assert cli("watch", run, "--once")[0] == 0
    assert history(run) == first


def test_a_live_run_is_followed_and_half_written_files_wait(run, task, profile):
    write(run / "log", ["[INFO:sockeye.training:fit] Training finished."])  # Before it resumed.
    whole = "".join(f"{line}\n" for line in task.output(6))
    (run / "decode.output.0.00003").write_text(whole[:-9])  # The right count, but cut in a line.
    options = {"profile": profile.path, "interval": 0.02}
    (
        watcher := threading.Thread(target=fluinad.watch, args=[run], kwargs=options, daemon=True)
    ).start()
    wait_for(lambda: (run / "tensorboard/fluinad").exists())
    assert list(rates(run)) == [0, 1, 2]
    (run / "decode.output.0.00003").write_text(whole)
    wait_for(lambda: rates(run).get(3) == 5)
    write(run / "decode.output.0.00003", task.output(0))  # Trained again after an interruption.
    wait_for(lambda: rates(run).get(3) == 0)
    for file in run.iterdir():  # Nothing more happens for an hour, as after a crash elsewhere.
        os.utime(file, (time.time() - 3600,) * 2)
    watcher.join(60)
    assert not watcher.is_alive()


@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_text("")])
def test_a_missing_or_empty_decode_is_a_gap_with_a_warning(run, profile, cli, damage):
    damage(run / "decode.output.0.00001")
    assert "checkpoint 1 is not scored" in cli("watch", run, "--profile", profile.path, "--once")[2]
    assert list(rates(run)) == [0, 2]


def test_a_cut_history_and_lost_segments_are_mended(run, profile, cli):
    fluinad.watch(run, profile=profile.path, once=True)
    file = run / "fluinad/history.jsonl"
    file.write_bytes(file.read_bytes()[:-200])
    assert "line 3 of" in cli("select", run)[2]
    (run / "fluinad/segments/00001.jsonl").unlink()
    fluinad.watch(run, once=True)
    assert rates(run) == {0: 50, 1: 25, 2: 10}
    assert len(read(run / "fluinad/segments/00001.jsonl")) == 120
    (cut,) = run.glob("fluinad/discarded/*/history.jsonl")
    assert cut.read_text().startswith('{"format":4,"checkpoint":2,')


def test_a_newer_history_is_left_alone(run, profile, refusal):
    newer = write(run / "fluinad/history.jsonl", ['{"format": 99, "checkpoint": 1}'])
    assert "newer fluinad-monitor" in refusal("watch", run, "--profile", profile.path, "--once")
    assert read(newer) == ['{"format": 99, "checkpoint": 1}']


def test_another_domains_thresholds_are_kept_only_on_request(task, profile, tmp_path, cli):
    sources, references = map(read, task.files("medical")[2:])
    write(tmp_path / "a/decode.source.0", sources)
    write(tmp_path / "a/decode.target", references)  # Sockeye 1's names.
    write(tmp_path / "a/decode.output.00001", references[::-1])
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    command = ["watch", "--once", "--profile", profile.path]
    assert "FI hides errors" in cli(*command, tmp_path / "a", "--no-recalibrate")[2]
    assert "FI hides errors" not in cli(*command, tmp_path / "b")[2]
    assert rates(tmp_path / "a")[1] < 20 < 70 < rates(tmp_path / "b")[1]


def test_what_cannot_be_watched_is_explained(run, tmp_path, profile, lenient, refusal):
    assert "no decode files" in refusal("watch", tmp_path, "--once")
    assert "--profile" in refusal("watch", run, "--once")
    fluinad.watch(run, profile=profile.path, once=True)
    assert "another profile" in refusal("watch", run, "--once", "--profile", lenient.path)


def test_further_references_follow_sockeyes_shuffled_sample(task, profile, tmp_path):
    marked = ["\ufeff" + task.references[0], *task.references[1:]]
    validation = write(tmp_path / "dev", marked)
    wrong, sample = task.output(wrong=120), [7, 0, 3, 90]
    for name, lines in {
        "source.0": task.sources,
        "target.0": marked,
        "output.0.00001": wrong,
    }.items():
        write(tmp_path / f"run/decode.{name}", [lines[row] for row in sample])
    arguments = [f"validation_source: {task.dev_src}", f"validation_target: {validation}"]
    write(tmp_path / "run/args.yaml", arguments)
    second = write(tmp_path / "second", wrong[:5] + task.references[5:])
    results = fluinad.watch(tmp_path / "run", profile=profile.path, references=second, once=True)
    assert results[1].inadequate_percent == 50


def test_other_further_references_do_not_join_the_history(run, task, profile, tmp_path, refusal):
    second, third = (write(tmp_path / f"ref{n}", task.output(n)) for n in (2, 3))
    before = fluinad.watch(run, profile=profile.path, references=second, once=True)
    assert "another --ref" in refusal("watch", run, "--once", "--ref", third)
    assert fluinad.watch(run, references=second, once=True) == before


@pytest.mark.parametrize("size", [119, 120])
def test_a_changed_dev_set_starts_a_new_history_without_the_old_decodes(run, task, profile, size):
    fluinad.watch(run, profile=profile.path, once=True)
    write(run / "decode.output.0.00003", task.output(0))  # Decoded before the change, not scored.
    os.utime(run / "decode.output.0.00003", (time.time() - 60,) * 2)
    for name, lines in (("source.0", task.sources), ("target.0", task.references)):
        write(run / f"decode.{name}", lines[::-1][:size])
    assert list(fluinad.watch(run, once=True)) == [0, 1, 2]
    write(run / "decode.output.0.00004", task.references[::-1][:size])
    for _ in range(2):
        fluinad.watch(run, once=True)
        assert rates(run) == {4: 0}
    assert [line["checkpoint"] for line in discarded(run)] == [0, 1, 2]


def test_stray_files_are_no_checkpoints_and_gaps_take_one_line(run, task, profile, cli):
    for name in ("0.20251224", "0.00002.bak", "0.99999"):
        write(run / f"decode.output.{name}", task.references)
    (run / "decode.output.0.00003").mkdir()
    write(run / "decode.output.0.00040", task.references)
    write(run / "metrics", [f"{n}\tperplexity-val=9" for n in range(1, 41)])
    err = cli("watch", run, "--profile", profile.path, "--once")[2]
    assert (list(rates(run)), err.count("is not scored")) == ([0, 1, 2, 40], 1)


def test_a_folder_in_the_place_of_a_file_is_no_traceback(run, profile):
    (run / "metrics").unlink()
    (run / "metrics").mkdir()
    fluinad.watch(run, profile=profile.path, once=True)
    assert fluinad.select(run).checkpoint == 2
    (run / "fluinad/run.json").mkdir()
    with pytest.raises(fluinad.FluinadError, match=r"run\.json: Is a directory"):
        fluinad.select(run)


def test_training_text_that_has_moved_can_be_named(run, task, refusal, cli):
    write(run / "args.yaml", ["source: /gone/train.src", "target: /gone/train.trg"])
    assert "/gone/train" in refusal("watch", run, "--once")
    assert (
        cli("watch", run, "--once", "--source", task.train_src, "--target", task.train_trg)[0] == 0
    )
    assert list(rates(run)) == [0, 1, 2]


@pytest.mark.parametrize("outputs_are_gone", [False, True])
def test_a_new_check_never_shows_as_a_rise(profile, task, tmp_path, monkeypatch, outputs_are_gone):
    stop = fluinad.StopPolicy(rules="risen", rate="critical", patience=1, warmup=0)

    def train(steps):
        with fluinad.Monitor(tmp_path, profile, task.references, stop=stop) as monitor:
            return [monitor.update(step, task.references).stop for step in steps]

    def find(verdicts):
        return [[finding("odd", ["x"], [])] * (n % 2) for n in range(len(verdicts.scores.output))]

    train([1, 2, 3])
    if outputs_are_gone:
        shutil.rmtree(tmp_path / "fluinad/segments")
    CHECKS.append(Check(["odd"], find))
    try:
        assert train([4, 5]) == [None, None]
    finally:
        CHECKS.pop()
    first = 4 if outputs_are_gone else 1
    assert curve(tmp_path, "critical_percent") == [(n, 50) for n in range(first, 6)]
    assert curve(tmp_path) == [(n, 0) for n in range(1, 6)]
