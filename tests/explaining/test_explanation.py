import json
import logging
import random
import shutil

import numpy as np
import pytest
from scipy.stats import fisher_exact

import fluinad_monitor as fluinad
from fluinad_monitor.data.pairs import words_of
from fluinad_monitor.explaining import advice
from fluinad_monitor.explaining.training_scan import Nearest
from tests.toy_task import history, read, write


def monitored(folder, profile, task, *outputs, sources=None, first=1):
    with fluinad.Monitor(folder, profile, task.references, sources=sources or task.sources) as run:
        for step, lines in enumerate(outputs, first):
            run.update(step, lines)
    return folder


def test_unseen_words_are_found_to_cost_and_are_named(profile, task, tmp_path, cli):
    sources = [f"xylophon {line}" for line in task.sources[:20]] + task.sources[20:]
    run = monitored(tmp_path / "run", profile, task, task.output(17, start=5), sources=sources)
    found = fluinad.explain(run, source=task.train_src, target=task.train_trg)
    groups = {row["group"]: (row["segments"], row["critical_percent"]) for row in found.by_words}
    assert groups == {"an unseen word": (20, 75), "only common words": (100, 2)}
    assert found.costly_words[0] == {
        "word": "xylophon",
        "segments": 20,
        "failed": 15,
        "in_training": 0,
    }
    assert sum(row["segments"] for row in found.by_length) == 120
    assert sum(row["segments"] * row["critical_percent"] for row in found.by_length) == (
        pytest.approx(1700)
    )
    assert sum(found.kinds.values()) >= found.flagged == 17
    assert found.bad_pairs_percent < 5
    assert "75% of the time, against 2%" in found.next_steps[0]
    command = ["explain", run, "--source", task.train_src, "--target", task.train_trg]
    assert json.loads(cli(*command, "--format", "json")[1]) == found.to_dict()
    assert "Next step: Add training pairs" in cli(*command)[1]


def test_the_pairs_behind_an_output_are_found_and_noise_calls_for_cleaning(profile, task, tmp_path):
    sources, targets = read(task.train_src), read(task.train_trg)
    targets[200:500] = targets[500:200:-1]
    boilerplate = "please <b>subscribe</b> to our weekly newsletter for more stories ."
    targets[6] = boilerplate
    sources[8], targets[8] = task.sources[1], f"never {task.references[1]} again and again"
    files = {"source": write(tmp_path / "s", sources), "target": write(tmp_path / "t", targets)}
    output = [boilerplate, f"never {task.references[1]} again", *task.references[2:]]
    run = monitored(tmp_path / "run", profile, task, output)
    unexplained = fluinad.report(run, tmp_path / "page.html").read_text()
    assert "source length" in unexplained
    assert "fluinad explain" in unexplained

    found = fluinad.explain(run, **files)
    behind = {origin["line"]: origin["pairs"][0] for origin in found.origins}
    assert {line: pair["line"] for line, pair in behind.items()} == {1: 7, 2: 9}
    assert behind[1]["why"] == "the output recites this target, and the pair looks misaligned"
    assert found.bad_pairs_percent == pytest.approx(20, abs=5)
    assert "fluinad clean" in found.next_steps[0]
    page = fluinad.report(run, tmp_path / "page.html").read_text()
    assert "line 7: the output recites" in page
    assert "please &lt;b&gt;subscribe" in page

    monitored(run, profile, task, task.references)
    assert "recites this target" not in fluinad.report(run, tmp_path / "page.html").read_text()


def test_a_pair_that_the_training_text_repeats_is_shown_once(profile, task, tmp_path):
    sources, targets = read(task.train_src), read(task.train_trg)
    sources[:3], targets[:3] = [task.sources[0]] * 3, [f"never {task.references[0]} again"] * 3
    run = monitored(tmp_path / "run", profile, task, [targets[0], *task.references[1:]])
    files = {"source": write(tmp_path / "s", sources), "target": write(tmp_path / "t", targets)}
    (origin,) = fluinad.explain(run, **files).origins
    assert [pair["target"] for pair in origin["pairs"]].count(targets[0]) == 1


def test_the_quoted_pairs_stay_on_this_machine(profile, task, tmp_path, monkeypatch):
    sources, targets = read(task.train_src), read(task.train_trg)
    recited = "please subscribe to our weekly newsletter for more stories"
    sources[8], targets[8] = f"{sources[8]} privately", f"{recited} in secret"
    files = {"source": write(tmp_path / "s", sources), "target": write(tmp_path / "t", targets)}
    output = [task.references[0], recited, *task.references[2:]]
    run = monitored(tmp_path / "run", profile, task, output)
    fluinad.explain(run, **files)
    stored = (run / "fluinad/explanation.json").read_text()
    assert "privately" not in stored
    assert "in secret" not in stored
    fluinad.explain(run)  # Without the text, it must not replace what was traced.
    assert "in secret" in fluinad.report(run, tmp_path / "page.html").read_text()

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "another machine"))
    page = fluinad.report(run, tmp_path / "page.html").read_text()
    assert "in secret" not in page
    assert "line 9" in page
    assert "--source and --target" in page


def test_chance_is_not_explained(profile, task, tmp_path):
    wrong, rng = task.output(wrong=120), random.Random(1)
    pairs = list(zip(wrong, task.references, strict=True))
    outputs = [[pair[rng.random() > 0.2] for pair in pairs] for _ in range(10)]
    run = monitored(tmp_path / "run", profile, task, *outputs)
    steps = [fluinad.explain(run, checkpoint=step).next_steps for step in range(1, 11)]
    assert sum(step[0].startswith("No cause stands out") for step in steps) >= 9


def test_the_test_of_a_group_is_fishers():
    rng, agreed = np.random.RandomState(1), set()
    for _ in range(100):
        group = rng.rand(80) < 0.3
        flags = rng.rand(80) < np.where(group, 0.5, 0.25)
        table = [[(g & f).sum() for f in (flags, ~flags)] for g in (group, ~group)]
        is_real = fisher_exact(table, "greater").pvalue < 0.01
        assert bool(advice._excess(flags, group)) == is_real
        agreed.add(is_real)
    assert len(agreed) == 2


def test_similarity_is_weighted_dice():
    nearest = Nearest(["a b b c"], ["a b", "a", "a d"])
    weight = {"a": np.log(5 / 4), "b": np.log(5 / 2), "c": np.log(5), "z": np.log(5)}
    dice = 2 * (weight["a"] + weight["c"]) / (2 * weight["a"] + weight["b"] + 3 * weight["c"])
    similarity = nearest.similarity(words_of(["C, z a a", "", "c b a"]))
    assert similarity[0] == pytest.approx([dice, 0, 1])


def test_what_cannot_be_explained_is_said(profile, task, tmp_path, refusal, cli):
    run = monitored(tmp_path / "run", profile, task, task.output(5))
    assert "give --source and --target" in cli("explain", run)[2]
    assert "go together" in refusal("explain", run, "--source", task.train_src)
    assert "runs from 1 to 1" in refusal("explain", run, "--checkpoint", 7)
    shutil.rmtree(run / "fluinad/segments")
    assert "is gone or damaged" in refusal("explain", run)


@pytest.mark.parametrize(
    ("fault", "warning"),
    [
        (lambda source: "", "the output is blank in 30 of 120 segments"),
        (lambda source: source, "the output copies the source in 30 of 120 segments"),
        (lambda source: "i do not know", "comes back for 30 different sources: 'i do not know'"),
    ],
)
def test_a_collapse_is_a_warning_each_time_it_begins(
    profile, task, tmp_path, caplog, fault, warning
):
    bad, good = [*map(fault, task.sources[:30]), *task.references[30:]], task.references
    with caplog.at_level(logging.INFO):
        run = monitored(tmp_path / "run", profile, task, ["a"] * 120, good, bad, bad, good, bad)
    said = [
        (r.levelname, r.message.split()[2])
        for r in caplog.records
        if r.message.startswith("at check")
    ]
    assert said == [("INFO", "1"), ("WARNING", "3"), ("WARNING", "6")]
    stored = [any(warning in text for text in line["warnings"]) for line in history(run)]
    assert stored == [False, False, True, True, False, True]


def test_a_reference_that_recurs_is_no_collapse(profile, task, tmp_path):
    references = [task.references[0]] * 40 + task.references[40:]
    with fluinad.Monitor(tmp_path / "run", profile, references, sources=task.sources) as run:
        assert not run.update(1, references).result.warnings
