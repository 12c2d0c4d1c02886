"""`--judge comet`, with the real library and a tiny checkpoint of random weights."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import fluinad_monitor as fluinad
from tests.toy_task import curve, read_jsonl, write

ROOT = Path(__file__).parents[2]
PYTHON = os.environ.get("COMET_PYTHON", str(ROOT / ".venv-comet/bin/python"))


@pytest.fixture(scope="module")
def tiny(task, tmp_path_factory):
    """The model's folder, some outputs, and the scores that COMET itself gives them."""
    folder, outputs = tmp_path_factory.mktemp("comet") / "tiny", task.output(30)
    rows = zip(task.sources, outputs, task.references, strict=True)
    samples = [dict(zip(("src", "mt", "ref"), row, strict=True)) for row in rows]
    file = write(folder.parent / "samples.json", [json.dumps(samples)])
    command = [PYTHON, ROOT / "tests/tiny_comet.py", folder, file]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder, outputs, json.loads(done.stdout.splitlines()[-1])


@pytest.mark.toolkits
def test_the_scores_are_comets_own(tiny, task, tmp_path, cli):
    folder, outputs, expected = tiny
    texts = [
        "--hyp",
        write(tmp_path / "hyp", outputs),
        "--ref",
        task.dev_trg,
        "--src",
        task.dev_src,
    ]
    judge = ["--judge", "comet", "--judge-model", folder, "--judge-python", PYTHON]
    status, out, _ = cli("score", *texts, *judge, "--segments", tmp_path / "s", "--format", "json")
    scores = [segment["judge_score"] for segment in read_jsonl(tmp_path / "s")]
    assert (status, len(set(scores)) > 30) == (0, True)
    assert scores == pytest.approx(expected, abs=1e-5)
    result = json.loads(out)
    assert result["judge_score"] == pytest.approx(sum(expected) / len(expected), abs=1e-5)
    assert (result["findings"]["meaning"], "|own_judge:comet tiny|" in result["signature"]) == (
        0,
        True,
    )


@pytest.mark.toolkits
def test_a_run_gets_its_curve(tiny, profile, task, tmp_path):
    folder, outputs, expected = tiny
    judge = fluinad.OwnJudge("comet", str(folder), python=PYTHON)
    judging = fluinad.Profile.load(profile.path, judge=judge)
    with fluinad.Monitor(tmp_path, judging, task.references, sources=task.sources) as monitor:
        monitor.update(1, outputs)
    mean = pytest.approx(sum(expected) / len(expected), abs=1e-5)
    assert curve(tmp_path, "judge_score") == [(1, mean)]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--judge", "comet", "--judge-python", "no/such/python"], "not a program"),
        (["--judge", "comet", "--judge-model", "."], "not a COMET model"),
        (["--judge", "comet"], "give --src"),
        (["--judge-python", sys.executable], "add --judge comet"),
    ],
)
def test_a_mistake_is_named(task, refusal, flags, cause):
    assert cause in refusal("score", "--hyp", task.dev_trg, "--ref", task.dev_trg, *flags)


@pytest.mark.slow
def test_an_interpreter_without_comet_is_named(task, refusal):
    texts = ["--hyp", task.dev_trg, "--ref", task.dev_trg, "--src", task.dev_src]
    assert "name its python with --judge-python" in refusal("score", *texts, "--judge", "comet")
