import json
import random
import re
import shlex
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import sacrebleu
import yaml

import fluinad_monitor as fluinad
from fluinad_monitor.evaluation.system import System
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
    assert failed(task.references, clumsy) == ["BLEU", "chrF"]
    assert failed(clumsy, task.output(wrong=12)) == ["FI", "critical", "inadequate", "terms kept"]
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

    assert (
        sum(fluinad.gate([sample(), sample()]).verdicts["system"] != "same" for _ in range(100))
        <= 6
    )


def test_the_bleu_test_agrees_with_trying_every_swap_in_sacrebleu(system, task):
    rng, rows = random.Random(3), range(14)
    before, after = (
        spoilt(task, lambda x, _, p=loss: " ".join(w for w in x.split() if rng.random() > p), rows)
        for loss in (0.05, 0.25)
    )
    drops = [
        np.subtract(
            *(sacrebleu.sentence_bleu(x[n], [task.references[n]]).score for x in (before, after))
        )
        for n in rows
    ]
    exact = np.mean(np.array(list(product((1, -1), repeat=14))) @ drops >= sum(drops) - 1e-9)
    failures = fluinad.gate([system(before), system(after)]).failures
    (failure,) = (one for one in failures if one.test == "BLEU")
    assert exact <= failure.p_value == pytest.approx(exact, abs=0.005)
    assert failure.after == pytest.approx(sacrebleu.corpus_bleu(after, [task.references]).score)


def test_the_four_verdicts_and_each_turned_around(system, task):
    def verdicts(*outputs):
        both = (outputs, outputs[::-1])
        return [fluinad.gate(list(map(system, pair))).verdicts["system"] for pair in both]

    negated = spoilt(task, FAULTS["negation"], range(60, 75))
    assert verdicts(task.output(wrong=30), task.references) == ["better", "worse"]
    assert verdicts(task.output(wrong=40), negated) == ["mixed", "mixed"]
    assert verdicts(task.output(wrong=3), task.output(wrong=4, start=9)) == ["same", "same"]
    mixed = fluinad.gate([system(task.output(wrong=40)), system(negated)])
    assert not mixed.passed
    assert ", but translations with an added or lost negation rose" in mixed.reasons["system"][0]


def test_same_names_the_loss_that_it_could_miss_and_a_larger_one_is_found(system, task):
    gate = fluinad.gate([system(task.references)] * 2)
    said = re.search(
        r"missed a rise of up to ([\d.]+) .*about ([\d,]+) seg",
        gate.reasons["system"][1],
    )
    assert int(said[2].replace(",", "")) > 120
    for factor, word in ((1, "worse"), (0.4, "same")):
        broken = range(round(factor * 1.2 * float(said[1])))
        systems = system(task.references), system(spoilt(task, FAULTS["negation"], broken))
        assert fluinad.gate(systems).verdicts == {"system": word}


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
    assert re.search("FAIL: outputs/candidate.txt .* critical error rose from 4.2% to 25.0%", out)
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
    assert "no known toolkit can translate" in refusal(*command, tmp_path, "--src", task.dev_src)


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
