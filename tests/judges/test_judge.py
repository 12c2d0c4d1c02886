import json
import re
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from transformers import pipeline

import fluinad_monitor as fluinad
from fluinad_monitor.cli import fit
from fluinad_monitor.judges.judge import JUDGE, Judge
from fluinad_monitor.options import DEFAULT_JUDGE
from tests.sockeye_runs import Run, wait_for
from tests.toy_task import curve, history, read, write

MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
REFERENCE = "The patient's fever rose during the night."
OUTPUTS = ["During the night, the fever of the patient went up.", REFERENCE.replace("rose", "fell")]


@pytest.fixture(scope="module")
def judged(task, tmp_path_factory):
    held_out = write(tmp_path_factory.mktemp("judged") / "held", task.references[:12])
    options = fluinad.FitOptions(judge=MODEL, thresholds={"fluency": -9})
    return fluinad.fit(
        task.train_trg, held_out.with_name("profile"), held_out=held_out, options=options
    )


@pytest.fixture
def asked(monkeypatch):
    """The questions that reach the network. It answers only while `asked.open` is set."""

    class Questions(list):
        open = threading.Event()

    seen, answer = Questions(), Judge._log_odds
    seen.open.set()

    def spy(self, questions, reduced):
        seen.open.wait(120)
        seen.extend(question for question in questions if "tablets" not in question[0])
        return answer(self, questions, reduced)

    monkeypatch.setattr(Judge, "_log_odds", spy)
    yield seen
    seen.open.set()


def test_it_finds_a_changed_meaning_and_is_signed_with_its_revision(judged):
    scored = fluinad.Scorer(judged, [REFERENCE] * 2).score(OUTPUTS)
    reworded, changed = scored.segments
    assert (reworded["findings"], changed["critical"], changed["fi"]) == ([], True, False)
    assert [(f["kind"], f["words"]) for f in changed["findings"]] == [("meaning", ["fell", "rose"])]
    assert re.search(r"\|judge:nli-MiniLM2-L6-H768@[0-9a-f]{8}\|", scored.result.signature)

    classify = pipeline("text-classification", MODEL, top_k=None, device="cpu")
    pairs = [
        {"text": a, "text_pair": b} for a, b in [(REFERENCE, OUTPUTS[0]), (OUTPUTS[0], REFERENCE)]
    ]
    worse = min(
        x["score"] for answer in classify(pairs) for x in answer if x["label"] == "entailment"
    )
    assert reworded["judge_reference"] == pytest.approx(
        float(torch.tensor(worse).logit()), abs=0.25
    )


def test_it_asks_the_source_only_if_calibration_shows_that_it_can_read_it(task, judged, tmp_path):
    text = write(tmp_path / "text", read(task.train_trg)[:100])  # English stands in for a source.
    bilingual = fluinad.fit(
        text, tmp_path / "p", source=text, options=fluinad.FitOptions(judge=MODEL)
    )

    def meanings(profile, *references, source):
        scored = fluinad.Scorer(profile, *references, sources=[source]).score(OUTPUTS[1:])
        return scored.result.findings["meaning"]

    assert meanings(bilingual, source=REFERENCE) == 1
    assert meanings(bilingual, [REFERENCE], source=REFERENCE) == 1
    assert meanings(bilingual, [REFERENCE], source=OUTPUTS[1]) == 0  # The reference is at fault.
    assert meanings(judged, [REFERENCE], source=OUTPUTS[1]) == 1


def test_a_pair_that_is_too_long_is_counted_and_not_condemned(judged):
    long = f"{REFERENCE} " * 40
    result = fluinad.Scorer(judged, [long]).score([long.replace("rose", "fell")]).result
    assert result.findings["meaning"] == 0
    assert any("1 segments are too long for the judge" in warning for warning in result.warnings)


def test_no_pair_is_judged_twice_in_a_run_even_after_a_restart(judged, task, tmp_path, asked):
    for step, wrong in enumerate((4, 2, 4), 1):
        with fluinad.Monitor(tmp_path, judged.path, task.references[20:28]) as monitor:
            update = monitor.update(step, task.output(wrong, start=20)[20:28])
            assert update.result.findings["meaning"] == wrong
    assert len(asked) == len(set(asked)) == 2 * 4 + 6


def test_a_slow_judge_holds_up_no_update_and_loses_no_weights(judged, task, tmp_path, asked):
    select = fluinad.SelectPolicy(rate="critical", margin=100)
    references, saved = task.references[40:48], tmp_path / "last"
    with fluinad.Monitor(tmp_path, judged, references, select=select, judge_wait=0.05) as monitor:
        asked.open.clear()
        for step, wrong in enumerate((1, 4), 1):
            update = monitor.update(
                step, task.output(wrong, 40)[40:48], weights=write(saved, [step])
            )
            assert (update.result.fi_percent, update.result.critical_percent) == (
                12.5 * wrong,
                None,
            )
        with pytest.raises(fluinad.FluinadError, match="wait for the judge"):
            fluinad.select(tmp_path)
        asked.open.set()
    assert [(line["pending"], line["critical_percent"]) for line in history(tmp_path)] == [
        (False, 12.5),
        (False, 50),
    ]
    assert curve(tmp_path, "critical_percent") == [(1, 12.5), (2, 50)]
    assert read(fluinad.select(tmp_path).params) == ["1"]


def test_under_sockeye_it_works_beside_training_and_catches_up(judged, task, tmp_path):
    run = Run(task, tmp_path / "model", "--decode-and-evaluate", 60)
    log = run.monitored(3, "--profile", judged.path, "--rate", "critical")
    assert "the critical rate awaits the judge" in log
    assert None not in run.metrics("fi-val")
    assert [line["pending"] for line in history(run.folder)] == [False] * 3
    assert fluinad.select(run.folder).params.samefile(run.folder / "params.fi_best")


def test_a_folder_is_held_to_its_content_and_leaves_the_random_state_alone(judged, tmp_path):
    own = judged.loaded_models[JUDGE]
    for part in (own._network, own._tokenizer):
        part.save_pretrained(tmp_path / "model")
    state = torch.get_rng_state()
    judge = Judge(str(tmp_path / "model"), None, "cpu")
    judge.ask([(REFERENCE, "")])
    assert torch.equal(state, torch.get_rng_state())

    manifest = shutil.copytree(judged.path, tmp_path / "p") / "profile.json"
    stored = json.loads(manifest.read_text())
    stored["models"]["judge"] = {"name": judge.name, "revision": judge.revision}
    manifest.write_text(json.dumps(stored))
    assert f"judge:model@{judge.revision}" in fluinad.Profile.load(tmp_path / "p").signature
    config = tmp_path / "model/config.json"
    config.write_text(config.read_text().replace("neutral", "unsure"))
    with pytest.raises(fluinad.FluinadError, match="has changed"):
        fluinad.Profile.load(tmp_path / "p")
    config.write_text(config.read_text().replace("entailment", "positive"))
    with pytest.raises(fluinad.FluinadError, match="not an entailment model"):
        fluinad.Profile.load(tmp_path / "p")


@pytest.mark.parametrize("reduced", [False, True])
def test_it_leaves_the_gradients_of_a_trainer_in_mixed_precision_alone(judged, reduced):
    """A weight that a step uses twice is cast once, unless another thread empties the cache."""

    def gradient(meanwhile):
        torch.manual_seed(0)
        layer, inputs = torch.nn.Linear(16, 16), torch.randn(4, 16)
        with torch.autocast("cpu", torch.bfloat16), ThreadPoolExecutor(1) as thread:
            hidden = layer(inputs)
            thread.submit(meanwhile).result()
            loss = layer(hidden).float().square().sum()
        loss.backward()
        return layer.weight.grad.tolist()

    judge, questions = judged.loaded_models[JUDGE], [(REFERENCE, OUTPUTS[0])]
    assert gradient(lambda: judge._log_odds(questions, reduced)) == gradient(lambda: None)


def test_reduced_precision_is_used_only_if_it_keeps_the_answers(judged, monkeypatch):
    monkeypatch.setattr(Judge, "_is_faster_when_reduced", lambda self: True)
    reduced, questions = Judge(MODEL, None, "cpu"), [(REFERENCE, output) for output in OUTPUTS]
    assert reduced.reduced_precision
    exact = reduced._log_odds(questions, reduced=False)
    assert (
        exact != [answer[0] for answer in reduced.ask(questions)] == pytest.approx(exact, abs=0.25)
    )
    monkeypatch.setattr("fluinad_monitor.judges.judge._ROUNDING_LIMIT", 1e-9)
    assert not Judge(MODEL, None, "cpu").reduced_precision


@pytest.mark.parametrize(
    ("arguments", "judge"),
    [
        ("--judge", DEFAULT_JUDGE),
        ("--judge --seed 2", DEFAULT_JUDGE),
        ("--judge mine", "mine"),
        ("--config c", DEFAULT_JUDGE),
        ("", None),
    ],
)
def test_the_flag_alone_asks_for_the_default(tmp_path, monkeypatch, arguments, judge):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "c", ["judge: true"])
    words = ["--target", "x", "-o", "y", *arguments.split()]
    assert fit.command.make_context("fit", words).params["judge"] == judge


def test_a_missing_extra_names_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(fluinad.FluinadError, match=r"-m pip install .*transformers"):
        Judge(MODEL, None, "cpu")


def test_under_marian_it_goes_on_between_validations(judged, task, tmp_path, monkeypatch):
    module = sys.modules[fluinad.marian.__module__]
    monkeypatch.setattr(module, "_WAIT_AT_THE_END", 0)
    monkeypatch.setattr(module, "BRIEFLY", 0)
    ref = write(tmp_path / "ref", task.references[20:60])
    for step in (1, 2):
        output = write(tmp_path / f"valid.{step}.out", task.output(120)[20 * step :][:40])
        fluinad.marian(output, references=ref, profile=judged.path)
    assert [line["pending"] for line in history(tmp_path)][-1]
    wait_for(lambda: not any(line["pending"] for line in history(tmp_path)))
    assert all(line["critical_percent"] > 90 for line in history(tmp_path))
