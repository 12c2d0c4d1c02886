"""The critical rate has all that FI has."""

import json

import pytest

import fluinad_monitor as fluinad
from tests.toy_task import curve, history, read, write


def denied(task, count):
    """The references, with a `not` slipped into the first few."""
    return [f"not {line}" if row < count else line for row, line in enumerate(task.references)]


def test_it_is_any_of_inadequate_looping_copied_or_a_finding_fluent_or_not(profile, task):
    lines = denied(task, 1)
    lines[1:4] = "", " ".join([lines[2]] * 3), task.sources[3]
    scored = fluinad.Scorer(profile, task.references, sources=task.sources).score(lines)
    assert [segment["line"] for segment in scored.segments if segment["critical"]] == [1, 2, 3, 4]
    result = scored.result
    assert (result.fi_percent, result.findings["negation"]) == (0, 1)
    assert result.critical_low < result.critical_percent == 100 * 4 / 120 < result.critical_high


def test_the_target_language_is_detected_and_signed(profile, task, tmp_path):
    assert "|languages:en|" in profile.signature
    german = [f"Der Arzt hat gestern {n} Patienten in der Klinik untersucht." for n in range(60)]
    assert "|languages:de|" in fluinad.fit(write(tmp_path / "de", german), tmp_path / "p").signature
    mixed = write(tmp_path / "mixed", german[:15] + read(task.train_trg)[:15])
    assert "|languages:de+en|" in fluinad.fit(mixed, tmp_path / "p").signature


def test_stopping_and_selection_follow_the_rate_that_they_are_given(profile, task, tmp_path, cli):
    outputs = [task.output(4), denied(task, 30), denied(task, 31)]
    stop = fluinad.StopPolicy(rules="risen", patience=2, warmup=0, rate="critical")
    with fluinad.Monitor(tmp_path, profile, task.references, stop=stop) as monitor:
        updates = [monitor.update(step, lines) for step, lines in enumerate([[""] * 120, *outputs])]
    assert updates[3].stop.startswith("risen: the critical rate, now 25.8%")
    assert curve(tmp_path, "critical_percent")[::2] == [(0, 100), (2, 25)]
    assert history(tmp_path)[2]["critical_against_parent"]["fixed"] == 90
    for rate, checkpoint in (("fi", 2), ("critical", 1)):
        out = cli("select", tmp_path, "--rate", rate, "--margin", 9, "--format", "json")[1]
        assert json.loads(out)["checkpoint"] == checkpoint


def test_watch_keeps_its_rate_and_a_glossary_cannot_join_later(
    profile, task, tmp_path, cli, refusal
):
    run = task.decode_folder(tmp_path / "run", [task.output(1), denied(task, 9)])
    cli("watch", run, "--once", "--profile", profile.path, "--rate", "critical")
    assert fluinad.select(run).checkpoint == 1
    assert "one of fi, critical" in refusal("watch", run, "--once", "--rate", "bleu")
    terms = task.fit(tmp_path / "p", fluinad.FitOptions(glossary=write(tmp_path / "t", ["a,b"])))
    assert "differ in glossary" in refusal("watch", run, "--once", "--profile", terms.path)


def test_a_comparison_tests_it_too(profile, task, tmp_path, cli):
    hyps = [write(tmp_path / f"system{n}", denied(task, n)) for n in (2, 20)]
    command = ["compare", "--profile", profile.path, "--ref", task.dev_trg, *hyps]
    for rate, broken in (("fi", 0), ("critical", 18)):
        _, worse = json.loads(cli(*command, "--format", "json", "--rate", rate)[1])["systems"]
        assert (worse["against_first"]["broken"], worse["critical_against_first"]["broken"]) == (
            broken,
            18,
        )
    assert "and the references have none" in cli(*command)[1]


@pytest.mark.parametrize("fault", ["{0} {0}", "{0} zorp blick"])
def test_the_strict_fluency_test_rejects_loops_and_invented_words(task, profile, tmp_path, fault):
    strict = task.fit(tmp_path / "p", fluinad.FitOptions(fluency="strict"))
    lines = [fault.format(line[:-2]) + " ." for line in task.references]
    usual, stricter = (
        fluinad.Scorer(p, task.references).score(lines).result for p in (profile, strict)
    )
    assert usual.fluent_percent > 10 > 3 > stricter.fluent_percent
    assert stricter.reference_fluent_percent > 75
    assert "fluency:strict" in stricter.signature
