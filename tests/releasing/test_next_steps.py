"""Each next step is run as it stands, and is not offered again once it has been."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.evaluation.evaluation_set import EvaluationSet
from fluinad_monitor.evaluation.probing import ProbeRate
from fluinad_monitor.next_steps.commands import harden_step
from fluinad_monitor.run.evaluation_sets import output_file, store_set
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.trainers import scored_run
from tests import format_3, scripted
from tests.probes.test_probe import BPE, in_subwords
from tests.releasing.test_views import no_echo  # noqa: F401
from tests.toy_task import read, write


@pytest.fixture
def follow(cli):
    """Run the words of a next step, with no flag added but the one for JSON."""

    def run(command):
        assert command[0] == "fluinad"
        status, out, err = cli(*command[1:], "--format", "json")
        assert status in (0, 1), err
        return json.loads(out)

    return run


def failing(*kinds):
    """What the probes would show of a model that fails only those kinds."""
    return fluinad.Probed(kinds=dict.fromkeys(kinds, _RATE), off={}, signature="")


_RATE = ProbeRate(
    probes=20,
    failed=10,
    percent=50,
    low=30,
    high=70,
    fluent=0,
    vocabulary=0,
    unknown=[],
    outcomes="",
)


def monitored(folder, profile, task, *outputs):
    with fluinad.Monitor(folder, profile, task.references, sources=task.sources) as monitor:
        for step, lines in enumerate(outputs, 1):
            monitor.update(step, lines)
    return folder


def test_probe_leads_to_hardening_once_and_not_after_training_on_it(shop, follow):
    run = shop.adapt((0.9,), (1,), name="my run")
    theirs = write(Path("my run-hardened/notes"), ["mine"])
    (probed,) = fluinad.probe("my run", checkpoint=1, count=20)
    assert probed.kinds["joined"].percent > 50
    hardened = follow(probed.next_command)
    assert (hardened["weights"], hardened["source"]) == (
        "checkpoint 1",
        "my run-hardened-2/train.src",
    )
    assert (hardened["kinds"]["joined"] > 0, hardened["next_command"]) == (True, None)
    assert read(theirs) == ["mine"]

    (again,) = fluinad.probe(run, count=20)
    assert (again.next_command, hardened["source"] in again.next_step) == (None, True)

    second = shop.adapt((1,), name="second")
    for side in ("source", "target"):
        link = second / Path(hardened[side]).name
        link.unlink()
        link.symlink_to(Path(hardened[side]).absolute())
    (after,) = fluinad.probe(second, count=20)
    assert (after.next_command, "trained on hardened text" in after.next_step) == (None, True)


def test_hardening_is_offered_only_for_what_it_cures_and_can_make(shop, follow):
    run = shop.adapt((1,))

    def step(*kinds, segment=None):
        return harden_step(scored_run(run), run, failing(*kinds), segment, ModelOptions())

    assert step("capitals", "name", "number", "typo", "verbatim", "punctuation") is None
    assert step("fragment").command
    for side in ("train.src", "train.trg"):
        write(run / side, list(map(in_subwords, read(run / side))))
    assert (step("fragment"), bool(step("joined").command)) == (None, True)
    command = step("fragment", segment=fluinad.Command(BPE, 77)).command
    assert {BPE, "--command-timeout", "77"} <= set(command)
    (run / "train.src").unlink()
    assert step("joined") is None


def test_a_segmenter_for_the_source_alone_still_adds_whole_sentences(tmp_path):
    sources, targets = zip(*scripted.pairs(200), strict=True)
    source = write(tmp_path / "s", list(map(in_subwords, sources)))
    target = write(tmp_path / "t", [re.sub(r"(\w\w)(?=\w{3})", r"\1@@ ", t) for t in targets])
    assert "joined" in fluinad.harden(source, target, tmp_path / "out", segment=BPE).kinds
    with pytest.raises(fluinad.FluinadError, match="does not cut words"):
        fluinad.harden(target, source, tmp_path / "other", segment=BPE)


def test_a_stored_run_is_hardened_with_its_own_files_and_interpreter(tmp_path, monkeypatch, follow):
    monkeypatch.chdir(format_3.unpack(tmp_path))
    options = ModelOptions(python=sys.executable)
    step = harden_step(scored_run("sockeye"), "sockeye", failing("joined"), None, options)
    assert options.python in step.command
    done = follow(step.command)
    assert (done["weights"].startswith("the release"), done["pairs"]) == (True, 104)
    # Of this run's text there is only a sample, which was decoded from tokens.
    assert not harden_step(
        scored_run("huggingface"), "huggingface", failing("joined"), None, options
    )


def test_explain_leads_to_cleaning_but_not_of_text_that_clean_wrote(
    task, profile, tmp_path, follow, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    copied = [*task.sources[:20], *task.references[20:]]
    run = monitored(tmp_path / "run", profile, task, copied)
    pairs = zip(read(task.train_src), read(task.train_trg), strict=True)
    table = write(tmp_path / "our text.tsv", ["de\ten\tfr", *(f"{s}\t{t}\tx" for s, t in pairs)])
    text = fluinad.Bilingual(table, ("de", "en"))
    cleaned = follow(fluinad.explain(run, source=text).next_command)
    assert (cleaned["kept"] > 1000, cleaned["next_command"]) == (True, None)
    assert read(Path(cleaned["target"]))[0] in read(task.train_trg)
    assert fluinad.explain(run, source=text).next_command is None

    later = monitored(tmp_path / "later", profile, task, copied)
    explanation = fluinad.explain(later, source=cleaned["source"], target=cleaned["target"])
    assert (explanation.next_command, "source copied" in explanation.next_steps[0]) == (None, True)


def test_with_no_cause_explain_leads_to_one_sheet_of_the_same_weights(
    task, profile, tmp_path, follow
):
    run = monitored(tmp_path / "run", profile, task, task.references, task.references)
    sheet = follow(fluinad.explain(run, checkpoint=1).next_command)
    assert (sheet["checkpoint"], Path(sheet["file"]).is_file()) == (1, True)
    again = fluinad.explain(run, checkpoint=1)
    assert (again.next_command, sheet["file"] in again.next_steps[0]) == (None, True)


def test_a_loss_of_bleu_alone_is_forgetting_and_leads_to_one_release(shop, follow):
    parent = shop.weights(shop.folder / "parent.weights", 0.2)
    run = shop.folder / "run"
    sources, references = map(read, shop.old)
    old = EvaluationSet(name="old", sources=[[line] for line in sources], references=[references])
    shop.train("run", parent=parent)
    shutil.rmtree(run / "fluinad")
    store_set(old, Layout(run))
    for step, weights in enumerate((parent, shop.weights(run / "1.weights", 1, 0.3))):
        write(output_file(Layout(run), "old", step), shop.output(weights, "old"))
    shop.train("run", (1, 0.3), parent=parent)

    explanation = fluinad.explain(run)
    assert re.search("forgotten .* 'old': (BLEU|chrF) fell from 100.0", explanation.next_steps[0])
    assert "old" in follow(explanation.next_command)["forgetting"]
    assert "release" not in (fluinad.explain(run).next_command or ())


def test_added_numbers_lead_to_probes_of_the_same_weights(shop, follow):
    run = shop.adapt((1,))
    references = read(run / "dev.ref")
    write(run / "2.output", [f"{line} 7" for line in references[:20]] + references[20:])
    shop.weights(run / "2.weights", 0.8)
    fluinad.watch(run, once=True)
    assert follow(fluinad.explain(run, checkpoint=2).next_command)["checkpoint"] == 2


def test_compare_leads_to_its_report_with_every_flag(shop, follow, cli):
    run, theirs = shop.adapt((0.5,), (0.9,)), write(Path("comparison.html"), ["mine"])
    text = ["--src", shop.test[0], "--ref", shop.test[1], "--probes", 5, "--no-recalibrate"]
    command = ["compare", run, "--command", "cat", run, "--checkpoint", 1, "--rate", "critical"]
    first = follow(["fluinad", *command, *text, "--fail-if-worse"])
    assert first["gate"]["next_command"] == first["next_command"]
    second = follow(first["next_command"])
    assert (second["systems"], second["next_command"]) == (first["systems"], None)
    assert "stands for checkpoint 1" in Path("comparison-2.html").read_text("utf-8")
    assert read(theirs) == ["mine"]


def test_a_judge_that_no_flag_can_name_leaves_no_command(task):
    judge = fluinad.OwnJudge(lambda sources, outputs, references: [1.0] * len(outputs))
    (system,) = fluinad.compare(None, [task.dev_trg], ref=task.dev_trg, judge=judge)
    assert system.next_command is None


def test_a_sockeye_runs_source_factors_are_hardened_with_it(tmp_path, monkeypatch, follow):
    monkeypatch.chdir(format_3.unpack(tmp_path))
    lines = read(Path("data/new.train.src"))
    write(Path("factor"), [re.sub(r"\S+", "F", line) for line in lines])
    arguments = Path("sockeye/args.yaml")
    with_factor = arguments.read_text().replace("source_factors: []", "source_factors: [factor]", 1)
    arguments.write_text(with_factor)
    step = harden_step(scored_run("sockeye"), "sockeye", failing("joined"), None, ModelOptions())
    done = follow(step.command)
    (factor,) = done["source_factors"]
    assert read(Path(factor)) == [re.sub(r"\S+", "F", line) for line in read(Path(done["source"]))]
