"""A judge that gives scores: its mean, its test in the verdict, and selecting by it."""

import json
import shutil
import sys

import pytest

import fluinad_monitor as fluinad
from tests.toy_task import curve, write

POLITE = "please"
MODULE = f"judge = lambda s, outputs, r: [0.9 if '{POLITE}' in one else 0.7 for one in outputs]"


def likes_politeness(sources, outputs, references):
    return [0.9 if POLITE in output else 0.7 for output in outputs]


def polite(task, count):
    """The references, with a word added that costs BLEU."""
    return [f"{POLITE} {line}" if n < count else line for n, line in enumerate(task.references)]


def gate(task, tmp_path, counts, judge):
    files = [write(tmp_path / f"system{count}", polite(task, count)) for count in counts]
    return fluinad.gate(fluinad.compare(None, files, ref=task.dev_trg, judge=judge))


def test_the_mean_leaves_out_the_segments_without_a_score():
    lines = ["a goat .", "a calf .", "a hen ."]
    scored = fluinad.Scorer(None, lines, judge=lambda *_: [0.6, None, 1]).score(lines)
    assert [segment["judge_score"] for segment in scored.segments] == [0.6, None, 1]
    assert scored.result.judge_score == pytest.approx(0.8)


@pytest.mark.parametrize("verdicts", [[[], []], [["goat"], []], [0.9, []]])
def test_lists_of_errors_have_no_mean(verdicts):
    lines = ["a goat .", "a calf ."]
    scorer = fluinad.Scorer(None, lines, judge=lambda *_: verdicts)
    assert scorer.score(lines).result.judge_score is None


def test_where_the_judge_and_bleu_disagree_the_judge_decides(task, tmp_path):
    assert list(gate(task, tmp_path, (0, 60), None).verdicts.values()) == ["worse"]
    better = gate(task, tmp_path, (0, 60), likes_politeness)
    assert list(better.verdicts.values()) == ["better"]
    (lines,) = better.reasons.values()
    assert "mean score rose from 0.700 to 0.800" in lines[0]
    assert any("BLEU and chrF does not count" in line for line in lines)
    worse = gate(task, tmp_path, (60, 0), likes_politeness)
    assert list(worse.verdicts.values()) == ["worse"]
    assert [failure.test for failure in worse.failures] == ["judge"]


def test_a_judge_that_sees_no_difference_leaves_it_to_bleu(task, tmp_path):
    indifferent = gate(task, tmp_path, (0, 60), lambda s, outputs, r: [0.8] * len(outputs))
    assert "BLEU" in [failure.test for failure in indifferent.failures]


@pytest.fixture
def judged_run(profile, task, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    write(tmp_path / "manners.py", [MODULE])
    run = task.decode_folder(tmp_path / "run", [polite(task, n) for n in (0, 30, 6)])
    options = fluinad.FitOptions(judge="manners:judge")
    fluinad.watch(run, profile=profile.path, once=True, options=options)
    return run


def test_a_run_has_the_curve_and_can_select_by_it(judged_run, cli):
    assert [round(value, 3) for _, value in curve(judged_run, "judge_score")] == [0.7, 0.75, 0.71]
    chosen = json.loads(cli("select", judged_run, "--rate", "judge", "--format", "json")[1])
    assert (chosen["checkpoint"], chosen["judge_score"]) == (2, pytest.approx(0.75))


def test_a_runs_judge_is_remembered_for_that_folder_and_not_in_it(judged_run, tmp_path):
    from fluinad_monitor.run.remembered_judge import remembered_judge
    from fluinad_monitor.trainers import scored_run

    assert remembered_judge(scored_run(judged_run)) == fluinad.OwnJudge("manners:judge")
    copy = shutil.copytree(judged_run, tmp_path / "copy", symlinks=True)
    assert remembered_judge(scored_run(copy)) is None


def test_the_judges_rate_needs_a_judge_and_stops_no_run(profile, task, tmp_path, cli, refusal):
    run = task.decode_folder(tmp_path / "run", [task.references])
    stop = fluinad.StopPolicy(rules="risen", rate="judge")
    with pytest.raises(fluinad.FluinadError, match="--rate fi or critical"):
        fluinad.Monitor(tmp_path / "other", profile, task.references, stop=stop)
    cli("watch", run, "--once", "--profile", profile.path)
    assert "needs a run with a --judge" in refusal("select", run, "--rate", "judge")
