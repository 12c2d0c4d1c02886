"""A metric, a model, a label, a check, a kind of probe and a trainer, each added with one line."""

import json
import re
import sys
import time

import numpy as np
import pytest
from playwright.sync_api import expect

import fluinad_monitor as fluinad
from fluinad_monitor.checks import CHECKS
from fluinad_monitor.checks.check import Check, finding
from fluinad_monitor.labels import LABELS
from fluinad_monitor.metrics import METRICS
from fluinad_monitor.metrics.label import Label
from fluinad_monitor.metrics.metric import REFERENCE, Metric, Score
from fluinad_monitor.models import MODELS
from fluinad_monitor.models.kind import ModelKind
from fluinad_monitor.models.slow import SlowModel
from fluinad_monitor.probes import KINDS
from fluinad_monitor.probes.kind import Edit, Kind
from fluinad_monitor.run.backend import CopyingBackend
from fluinad_monitor.run.trainer import Trainer
from fluinad_monitor.trainers import TRAINERS
from fluinad_monitor.trainers.command import CommandTranslator
from tests import scripted
from tests.toy_task import curve, history, read, write


def fit_length(fitting):
    usual = float(fitting.text.corpus.sentences.lengths.mean())
    (fitting.folder / "length.json").write_text(json.dumps(usual))
    return usual, {}


USUAL_LENGTH = ModelKind(
    "length",
    "counting",
    fit_length,
    lambda folder, *_: json.loads((folder / "length.json").read_text()),
)
GAP = Metric(
    [Score("gap", "Length gap", (0, np.inf), higher_is_better=False, calibrated=True)],
    lambda s: {
        "gap": abs(s.output.tokens.lengths - s.reference.tokens.lengths) / s.models[USUAL_LENGTH]
    },
    needs=[REFERENCE, USUAL_LENGTH],
)
WORDY = Label("wordy", "wordy", lambda verdicts: verdicts.scores["gap"] > 1)


class QuillBackend(CopyingBackend):
    why_no_translator = None

    def load(self, folder):
        return CommandTranslator(f"{sys.executable} {scripted.__file__}")


class Quill(Trainer):
    name = "Quill"

    def recognises_folder(self):
        return (self.layout.model_dir / "quill.src").exists()

    def outputs(self):
        files = self.layout.model_dir.glob("*.hyps")
        return dict(sorted((int(file.stem), file) for file in files))

    def decoded_text(self):
        return self.layout.model_dir / "quill.src", self.layout.model_dir / "quill.ref"

    def weights_path(self, step):
        return self.layout.model_dir / f"step-{step}"

    def training_text(self):
        return None

    def parent_weights(self):
        return None

    def backend(self, options):
        return QuillBackend()

    def best_step(self):
        return 100


@pytest.fixture
def additions():
    lines = [(MODELS, USUAL_LENGTH), (METRICS, GAP), (LABELS, WORDY), (TRAINERS, Quill)]
    for listed, addition in lines:
        listed.append(addition)
    yield
    for listed, addition in lines:
        listed.remove(addition)


def test_each_reaches_the_history_tensorboard_and_the_report(additions, task, tmp_path, page, cli):
    run, profile = tmp_path / "run", task.fit(tmp_path / "profile")
    assert (profile.thresholds["gap"], "|length:" in profile.signature) == (0, True)
    write(run / "quill.src", task.sources)
    write(run / "quill.ref", task.references)
    for step, wordy in {0: 60, 100: 30, 200: 6}.items():
        padded = [f"{line} {' '.join(map(str, range(20)))}" for line in task.references[:wordy]]
        write(run / f"{step}.hyps", padded + task.references[wordy:])
        write(run / f"step-{step}/weights", [step])
    assert "wordy %" in cli("watch", run, "--once", "--profile", profile.path)[1]

    last = history(run)[-1]
    assert last["wordy_low"] < last["wordy_percent"] == 5 < last["wordy_high"]
    assert last["wordy_against_parent"]["fixed"] == 54
    usual = json.loads((profile.path / "length.json").read_text())
    assert last["means"]["gap"] == pytest.approx(0.05 * 20 / usual)
    assert curve(run, "wordy_percent") == [(0, 50), (100, 25), (200, 5)]
    assert curve(run, "more/gap")[-1] == (200, pytest.approx(last["means"]["gap"]))

    (run / "step-200/weights").unlink()
    selection = fluinad.select(run, fluinad.SelectPolicy(rate="wordy"))
    assert (read(selection.params / "weights"), selection.against_sockeye_best.fixed) == (
        ["200"],
        24,
    )

    page.goto(fluinad.report(run, tmp_path / "report.html").as_uri())
    expect(page.locator("#summary")).to_contain_text("Quill's best is checkpoint 100")
    expect(page.locator("#figures")).to_contain_text("Wordy by checkpoint")
    expect(page.locator("#numbers thead")).to_have_text(re.compile("wordy %.*Length gap"))
    page.select_option("#rate", "wordy")
    expect(page.locator("#count")).to_contain_text("1 to 6 of 6")


class Oracle(SlowModel):
    def questions(self, output, references, source):
        return [(output,)]

    def answer(self, questions):
        time.sleep(0.3)
        yield {question: [question[0].count("goat")] for question in questions}


def test_a_slow_model_is_asked_in_the_slow_lane(task, tmp_path):
    kind = ModelKind("oracle", "", lambda _: (Oracle("1"), {}), lambda *_: Oracle("1"))

    def find(verdicts):
        questions = [(output,) for output in verdicts.scores.output.text]
        return [
            [finding("goat", ["goat"], [])] * n
            for (n,) in verdicts.scores.models[kind].ask(questions)
        ]

    CHECKS.append(Check(["goat"], find, model=kind))
    try:
        profile = task.fit(tmp_path / "profile").path
        with fluinad.Monitor(tmp_path, profile, task.references, judge_wait=0) as monitor:
            assert monitor.update(1, task.references).result.critical_percent is None
    finally:
        CHECKS.pop()
    assert (
        history(tmp_path)[0]["findings"]["goat"]
        == sum("goat" in line for line in task.references)
        > 0
    )


def test_a_kind_of_probe_reaches_probe_and_harden_with_any_trainer(additions, tmp_path):
    def edit(pairs, context, random):
        return Edit(*(f"{side[:-1]}!!" for side in pairs[0]), "shouted")

    files = [tmp_path / "quill.src", tmp_path / "quill.ref"]
    corpus = [tmp_path / "train.src", tmp_path / "train.trg"]
    for seed, paths in enumerate((files, corpus)):
        list(map(write, paths, zip(*scripted.pairs(100, seed), strict=True)))
    KINDS.append(
        Kind(
            name="shout",
            edit=edit,
            fault=lambda trial: "loud" * ("!" in trial.output),
            needs="",
            weight=1,
        )
    )
    try:
        assert fluinad.harden(*corpus, tmp_path / "out", model=tmp_path).kinds == {"shout": 30}
    finally:
        KINDS.pop()
