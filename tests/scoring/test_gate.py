import json
import random
import shlex
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import sacrebleu
import yaml

import fluinad_monitor as fluinad
from fluinad_monitor.metrics.bleu import corpus_bleu
from fluinad_monitor.scoring.public import System
from fluinad_monitor.scoring.significance import p_value_of_drop
from tests.toy_task import read, write

FAULTS = {
    "blank": lambda line, source: "",
    "source copied": lambda line, source: source,
    "negation": lambda line, source: f"never {line}",
    "number": lambda line, source: line.replace(" .", " 37 times ."),
}


@pytest.fixture(scope="module")
def system(profile, task):
    scorer = fluinad.Scorer(profile, task.references, sources=task.sources)
    return lambda lines: System("system", None, scorer.score(lines))


def spoilt(task, fault, rows, lines=None):
    pairs = enumerate(zip(lines or task.references, task.sources, strict=True))
    return [fault(*pair) if row in rows else pair[0] for row, pair in pairs]


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_fails_the_gate_though_fi_and_critical_are_lower(system, task, kind):
    present = system(task.output(wrong=40))
    candidate = system(spoilt(task, FAULTS[kind], range(60, 75)))
    assert candidate.result.fi_percent < present.result.fi_percent
    assert candidate.result.critical_percent < present.result.critical_percent
    (failure,) = fluinad.gate([present, candidate]).failures
    assert (failure.test, failure.before, failure.after) == (kind, 0, 12.5)
    assert failure.p_value == pytest.approx(2**-15)
    assert len(failure.broken) == 3
    assert all(s["before"] == s["reference"] != s["output"] for s in failure.broken)


def test_each_measure_can_fail_alone_and_equal_or_better_passes(system, task):
    def failed(*outputs):
        return [failure.test for failure in fluinad.gate(list(map(system, outputs))).failures]

    clumsy = spoilt(task, lambda line, _: line.replace("the ", "", 1), range(60))
    assert failed(task.references, clumsy) == ["BLEU"]
    assert failed(clumsy, task.output(wrong=12)) == ["FI", "critical", "inadequate"]
    assert failed(clumsy, clumsy, task.references) == []
    assert failed(task.output(wrong=20), task.output(wrong=22, start=10)) == []
    assert failed(["a a a a"] * 120, spoilt(task, FAULTS["negation"], range(15))) == []


def test_equal_systems_seldom_fail(system, task):
    rng, wrong = random.Random(1), task.output(wrong=120)

    def sample():
        faults = [*FAULTS.values(), lambda line, _: line.replace("the ", "")]
        return system(
            [
                rng.choice([bad, *(fault(good, source) for fault in faults), *[good] * 6])
                for good, bad, source in zip(task.references, wrong, task.sources, strict=True)
            ]
        )

    assert sum(not fluinad.gate([sample(), sample()]).passed for _ in range(60)) <= 5


def test_the_bleu_test_agrees_with_trying_every_swap_in_sacrebleu(profile, task):
    references, rng = task.references[:8], random.Random(3)
    before, after = (
        [" ".join(w for w in line.split() if rng.random() > loss) for line in references]
        for loss in (0.1, 0.2)
    )

    def drop(swaps):
        pairs = [p[::-1] if swap else p for swap, *p in zip(swaps, before, after, strict=True)]
        sides = zip(*pairs, strict=True)
        return np.subtract(*(sacrebleu.corpus_bleu(side, [references]).score for side in sides))

    exact = np.mean([drop(swaps) >= drop([0] * 8) - 1e-9 for swaps in product((0, 1), repeat=8)])
    scorer = fluinad.Scorer(profile, references)
    statistics = (scorer.score(lines)._set.statistics["bleu"] for lines in (before, after))
    assert 0.01 < exact < 0.5
    assert p_value_of_drop(*statistics, corpus_bleu) == pytest.approx(exact, abs=0.01)


def test_the_ci_example_exits_1_only_for_a_worse_candidate(task, tmp_path, monkeypatch, cli):
    workflow = yaml.safe_load((Path(__file__).parents[2] / "examples/release_gate.yml").read_text())
    commands = (shlex.split(step.get("run", "-")) for step in workflow["jobs"]["gate"]["steps"])
    fit, gate = (words[1:] for words in commands if words[0] == "fluinad")
    monkeypatch.chdir(tmp_path)
    names = ("train.src", "train.trg", "test.src", "test.trg")
    for name, file in zip(names, task.files("general"), strict=True):
        write(Path("data", name), read(file))
    write(Path("outputs/released.txt"), task.output(wrong=5))
    write(Path("outputs/candidate.txt"), task.output(wrong=3))
    assert cli(*fit)[0] == 0
    status, out, _ = cli(*gate)
    assert (status, out.splitlines()[-1][:5]) == (0, "PASS:")

    write(Path("outputs/candidate.txt"), spoilt(task, FAULTS["negation"], range(20, 50)))
    status, out, _ = cli(*gate)
    assert status == 1
    assert "FAIL: outputs/candidate.txt is worse on critical: 4.2% became 25.0%" in out
    assert "negation: “never” added" in out
    assert Path("gate.html").exists()
    status, out, _ = cli(*gate, "--format", "json")
    assert (status, json.loads(out)["gate"]["passed"]) == (1, False)
    assert cli(*(word for word in gate if word != "--fail-if-worse"))[0] == 0


def test_what_cannot_be_gated_is_a_mistake_and_no_failed_gate(profile, task, tmp_path, refusal):
    command = ["compare", "--fail-if-worse", "--ref", task.dev_trg, task.dev_trg]
    command += ["--profile", profile.path]
    assert "and then a candidate" in refusal(*command)
    assert "give --src" in refusal(*command, tmp_path)
    assert "no known trainer can translate" in refusal(*command, tmp_path, "--src", task.dev_src)


@pytest.mark.parametrize("kind", ["looping", "inadequate"])
def test_mended_numbers_do_not_pay_for_another_fault(system, task, kind):
    faults = {
        "looping": lambda line, _: f"{line} {line} {line}",
        "inadequate": lambda *_: "zip zap",
    }
    present = system(spoilt(task, FAULTS["number"], range(30)))
    candidate = system(spoilt(task, faults[kind], range(60, 75)))
    assert candidate.result.critical_percent < present.result.critical_percent
    assert kind in [failure.test for failure in fluinad.gate([present, candidate]).failures]
