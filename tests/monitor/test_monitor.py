import os
import shutil
import signal

import pytest

import fluinad_monitor as fluinad
from tests.toy_task import curve, discarded, history, read, snapshot, write


def test_a_loop_gets_results_a_choice_and_a_stop_that_survive_restarts(task, profile, tmp_path):
    wrong = [50, 5, 4, 5, 40, 41, 40]
    stop = fluinad.StopPolicy(rules="risen", patience=2, warmup=0)
    updates = []
    for step, count in enumerate(wrong, 1):  # A new monitor each time, as after an interruption.
        with fluinad.Monitor(tmp_path, profile, task.references, stop=stop) as monitor:
            updates.append(monitor.update(100 * step, task.output(count)))
    assert [round(update.result.fi_percent * 1.2) for update in updates] == wrong
    assert [bool(update.stop) for update in updates] == [False] * 5 + [True] * 2
    assert history(tmp_path)[5]["stop"].startswith("risen")
    assert updates[-1].selected == fluinad.select(tmp_path).checkpoint == 300


def test_a_repeated_step_discards_later_ones_but_a_bad_call_discards_nothing(
    task, profile, tmp_path
):
    with fluinad.Monitor(tmp_path, profile, task.references) as monitor:
        for step in (1, 2, 3):
            monitor.update(step, task.output(9))
        with pytest.raises(fluinad.FluinadError, match="got 5 translations for 120"):
            monitor.update(1, task.references[:5])
        monitor.update(2, task.output(0))
    assert [(line["checkpoint"], line["fi_percent"]) for line in history(tmp_path)] == [
        (1, 7.5),
        (2, 0),
    ]
    assert [(line["checkpoint"], line["fi_percent"]) for line in discarded(tmp_path)] == [
        (2, 7.5),
        (3, 7.5),
    ]


def test_a_further_dev_set_gets_the_figures_of_score(task, profile, tmp_path):
    medical = read(task.files("medical")[3])
    with fluinad.Monitor(
        tmp_path, profile, task.references, dev_sets={"medical": medical}
    ) as monitor:
        update = monitor.update(1, task.references, dev_sets={"medical": medical})
    further, alone = update.dev_sets["medical"], fluinad.Scorer(profile, medical).score(medical)
    assert further.thresholds != update.result.thresholds
    assert further.thresholds == alone.result.thresholds
    assert further.fluent_percent == alone.result.fluent_percent > 80


def test_a_history_takes_one_monitor_and_one_measurement(task, profile, lenient, tmp_path):
    references, other = task.references, task.references[::-1]
    same = {"profile": profile, "references": [references, references], "dev_sets": {"x": other}}
    with fluinad.Monitor(tmp_path, **same) as monitor:
        monitor.update(1, references, dev_sets={"x": other})
        with pytest.raises(fluinad.FluinadError, match="another monitor"):
            fluinad.Monitor(tmp_path, **same)
    before = snapshot(tmp_path)
    for change, cause in [
        ({"profile": lenient}, "differ in thresholds"),
        ({"sources": task.sources}, "differ in src"),
        ({"references": references}, "differ in refs"),
        ({"references": [other, references]}, "references differ"),
        ({"references": [references, other]}, "references differ"),
        ({"dev_sets": {"x": references}}, "another dev set named x"),
    ]:
        with pytest.raises(fluinad.FluinadError, match=cause):
            fluinad.Monitor(tmp_path, **same | change, select=fluinad.SelectPolicy(margin=9))
    assert snapshot(tmp_path) == before
    fluinad.Monitor(tmp_path, **same).close()


def test_a_run_goes_on_without_its_segment_files(task, profile, tmp_path):
    stop = fluinad.StopPolicy(rules="risen", patience=2, warmup=0)
    for step, wrong in enumerate([5, 4, 40, 41], 1):
        shutil.rmtree(tmp_path / "fluinad/segments", ignore_errors=True)
        with fluinad.Monitor(tmp_path, profile, task.references, stop=stop) as monitor:
            update = monitor.update(step, task.output(wrong))
    assert update.stop.startswith("risen")
    assert [line["checkpoint"] for line in history(tmp_path)] == [n for n, _ in curve(tmp_path)]
    assert (len(history(tmp_path)), fluinad.select(tmp_path).checkpoint) == (4, 2)


def test_reopening_reads_only_the_segments_behind_the_choice(task, profile, tmp_path, monkeypatch):
    stop = fluinad.StopPolicy(rules=["risen", "plateau"], patience=1, warmup=0)
    with fluinad.Monitor(tmp_path, profile, task.references, stop=stop) as monitor:
        for step in range(6):
            monitor.update(step, task.output(step))
    opened, read_bytes = [], type(tmp_path).read_bytes
    monkeypatch.setattr(type(tmp_path), "read_bytes", lambda p: opened.append(p) or read_bytes(p))
    with fluinad.Monitor(tmp_path, profile, task.references, stop=stop) as monitor:
        monitor.update(6, task.output(6))
        monitor.update(7, task.output(0))
    read_again = sorted(path.name for path in opened if path.parent.name == "segments")
    assert read_again == ["00000.jsonl", "00001.jsonl"]
    assert len(curve(tmp_path)) == 8


def test_step_0_rewinds_a_run_only_if_the_run_then_starts_over(task, profile, tmp_path):
    def rates():
        return {line["checkpoint"]: round(1.2 * line["fi_percent"]) for line in history(tmp_path)}

    with fluinad.Monitor(tmp_path, profile, task.references) as monitor:
        for step, wrong in [(0, 50), (10, 9), (20, 8), (0, 8), (30, 7)]:
            monitor.update(step, task.output(wrong))
        assert rates() == {0: 50, 10: 9, 20: 8, 30: 7}
        for step, wrong in [(0, 40), (10, 1)]:
            monitor.update(step, task.output(wrong))
    assert rates() == {0: 40, 10: 1}
    assert len(discarded(tmp_path)) == 4


@pytest.mark.parametrize("step", [1.5, -1, float("nan"), float("inf"), "2", None, 2**70])
def test_a_step_is_a_whole_number(task, profile, tmp_path, step):
    with fluinad.Monitor(tmp_path, profile, task.references) as monitor:
        monitor.update(2.0, task.references)
        with pytest.raises(fluinad.FluinadError, match="whole number"):
            monitor.update(step, task.references)
    assert [line["checkpoint"] for line in history(tmp_path)] == [2]


def test_it_keeps_its_folder_through_chdir_and_nothing_after_close(
    task, profile, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with fluinad.Monitor("run", profile, task.references) as monitor:
        monkeypatch.chdir(task.folder)
        monitor.update(1, task.references)
    with pytest.raises(fluinad.FluinadError, match="closed"):
        monitor.update(2, task.references)
    assert len(history(tmp_path / "run")) == 1


def test_a_forked_child_neither_keeps_the_lock_nor_writes(task, profile, tmp_path):
    monitor, (reader, writer) = fluinad.Monitor(tmp_path, profile, task.references), os.pipe()
    if not (child := os.fork()):
        try:
            monitor.update(1, task.references)
        finally:
            os.write(writer, b"x")
            signal.pause()
    try:
        os.read(reader, 1)
        with pytest.raises(fluinad.FluinadError, match="another monitor"):
            fluinad.Monitor(tmp_path, profile, task.references)
        monitor.close()
        fluinad.Monitor(tmp_path, profile, task.references).close()
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    assert not (tmp_path / "fluinad/history.jsonl").exists()


@pytest.mark.parametrize("inner", ["", "model/shard.bin"], ids=["file", "folder"])
def test_it_keeps_the_weights_that_selection_may_want(task, profile, tmp_path, inner):
    saved, select = tmp_path / "last.pt", fluinad.SelectPolicy(keep=2, margin=100)
    with fluinad.Monitor(tmp_path / "run", profile, task.references, select=select) as monitor:
        with pytest.raises(fluinad.FluinadError, match="no weights at"):
            monitor.update(1, task.references, weights=saved)
        for step, wrong in enumerate([30, 5, 9, 20, 25], 1):
            write(saved / inner, [step])  # Over the last, in place.
            monitor.update(step, task.output(wrong), weights=saved)
    top = fluinad.select(tmp_path / "run", top=2).top
    assert {step: read(path / inner) for step, path in top.items()} == {2: ["2"], 3: ["3"]}
    assert len(os.listdir(tmp_path / "run/fluinad/weights")) == 2
    assert (tmp_path / "run/params.fi_best").samefile(top[2])
    write(top[2] / inner, [7])
    assert fluinad.select(tmp_path / "run").checkpoint == 3
