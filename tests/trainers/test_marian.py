"""The number that Marian reads. `test_other_toolkits` runs Marian itself."""

import math

import numpy as np
import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.run import training_marks
from fluinad_monitor.run.trainer import Trainer
from fluinad_monitor.trainers import scored_run
from tests.toy_task import curve, discarded, history, write


@pytest.fixture
def validate(task, profile, tmp_path, cli):
    def run(name, lines, *more):
        texts = ["--ref", task.dev_trg, "--src", task.dev_src, "--profile", profile.path]
        status, out, err = cli("marian", *texts, *more, write(tmp_path / name, lines))
        assert status == 0
        return float(out), err

    return run


def test_a_better_checkpoint_prints_more_and_junk_or_a_failure_least(validate, task, tmp_path):
    outputs = [[""] * 120, task.sources, task.output(30), task.output(6), task.output(6)[:50]]
    blank, copied, bad, good, failed = (
        validate(f"valid.{100 * n}.out", lines)[0] for n, lines in enumerate(outputs, 1)
    )
    assert -math.inf == failed < blank == 0 < copied < 100 < bad < good
    assert good == pytest.approx(201 - 5, abs=0.02)
    assert curve(tmp_path) == [(100, 0), (200, 0), (300, 25), (400, 5)]
    assert fluinad.select(tmp_path).checkpoint == 400

    validate("valid.300.out", task.output(3))
    fluinad.watch(tmp_path, once=True)
    assert [line["checkpoint"] for line in history(tmp_path)] == [100, 200, 300]
    assert len(discarded(tmp_path)) == 2


def test_a_tie_goes_to_bleu_even_in_single_precision(validate, task):
    clumsy = [task.references[0].replace(" .", ""), *task.references[1:]]
    scores = [
        validate(f"{n}.out", lines)[0] for n, lines in enumerate([clumsy, task.references], 1)
    ]
    assert 200 < np.float32(scores[0]) < np.float32(scores[1])


def test_the_critical_rate_can_steer(validate, task):
    negated = [f"never {line}" for line in task.references[:12]] + task.references[12:]
    assert validate("a/1.out", negated)[0] == pytest.approx(201, abs=0.02)
    assert validate("b/1.out", negated, "--rate", "critical")[0] == pytest.approx(191, abs=0.02)


def test_marians_temporary_files_are_counted_and_need_a_folder(validate, task, tmp_path):
    score, warning = validate("marian.a1b2c3", task.references)
    assert (score, "--valid-translation-output" in warning) == (-math.inf, True)
    for name in ("marian.a1b2c3", "marian.765432"):
        validate(name, task.references, "--model-dir", tmp_path / "model")
    assert [line["checkpoint"] for line in history(tmp_path / "model")] == [1, 2]


@pytest.mark.parametrize(
    ("template", "name"),
    [
        ("newstest2014.out", "newstest2014.out"),
        (
            "validation-output-after-{U}-updates-{T}-tokens.txt",
            "validation-output-after-{}-updates-98765-tokens.txt",
        ),
    ],
)
def test_the_step_is_marians_own_whatever_the_files_name(validate, task, tmp_path, template, name):
    write(
        tmp_path / "model.npz.yml", [f"valid-translation-output: '{template}'", "valid-freq: 40u"]
    )
    for step in (40, 80):
        write(tmp_path / "model.npz.progress.yml", [f"batches: {step}"])
        validate(name.format(step), task.output(6))
    assert [line["checkpoint"] for line in history(tmp_path)] == [40, 80]


def test_other_validation_sets_start_a_new_history(validate, task, profile, tmp_path):
    validate("valid.1.out", task.references)
    src, ref = write(tmp_path / "s", task.sources[9:]), write(tmp_path / "r", task.references[9:])
    output = write(tmp_path / "valid.2.out", task.references[9:])
    assert fluinad.marian(output, references=ref, src=src, profile=profile.path) > 200
    assert [[line["checkpoint"] for line in f(tmp_path)] for f in (history, discarded)] == [
        [2],
        [1],
    ]


def test_junk_never_outranks_a_model_that_translates(validate, task):
    junk = [" ".join(line.split()[::-1]) for line in task.output(120)]
    scores = [
        validate(f"{n}.out", lines)[0]
        for n, lines in enumerate([junk, task.references, junk, task.output(90)], 1)
    ]
    assert max(scores[::2]) < min(scores[1::2])


def test_the_training_text_is_searched_once_and_again_if_it_changes(
    task, profile, tmp_path, monkeypatch
):
    searches, search = [], Trainer.seen_in_training
    monkeypatch.setattr(Trainer, "seen_in_training", lambda *a: searches.append(1) or search(*a))
    monkeypatch.setattr(training_marks, "_LEAST_BYTES_TO_STORE", 0)
    source = write(tmp_path / "train.src", task.sources[:7])
    texts = {"source": source, "target": write(tmp_path / "train.trg", task.references[:7])}
    texts |= {"src": task.dev_src, "references": task.dev_trg}
    for step, wrong in enumerate([30, 20, 10, 5]):
        output = write(tmp_path / f"model/valid.{step}.out", task.output(wrong))
        fluinad.marian(output, profile=profile.path, **texts)

    def marked():
        run = scored_run(tmp_path / "model")
        return sum(run.evaluation(run.history.get(3)).in_training[""])

    assert (marked(), len(searches)) == (7, 1)
    write(source, task.sources[:9])
    assert marked() == 9
