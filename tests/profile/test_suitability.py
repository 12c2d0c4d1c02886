"""Thresholds suit the text that is scored, and are the same in every command."""

import json
import math

import pytest

import fluinad_monitor as fluinad
from tests.toy_task import history, read, write


@pytest.fixture(scope="module")
def domain(task, tmp_path_factory):
    """The general text in another word order, with a quarter of an output unrelated."""

    def reordered(lines):
        return [" ".join(words[1::2] + words[::2]) for words in map(str.split, lines)]

    folder = tmp_path_factory.mktemp("domain")
    output, references = reordered(task.output(wrong=30)), reordered(task.references)
    return write(folder / "hyp", output), write(folder / "ref", references)


def test_another_domain_gets_its_own_thresholds_unless_a_flag_says_not(profile, domain, cli):
    def scored(*flags):
        command = ["score", "--profile", profile.path, "--hyp", domain[0], "--ref", domain[1]]
        return json.loads(cli(*command, *flags, "--format", "json")[1])

    default, fixed = scored(), scored("--no-recalibrate")
    assert (default["recalibrated"], default["warnings"]) == (True, [])
    assert default["reference_fluent_percent"] == pytest.approx(90, abs=1)
    assert default["fi_percent"] == scored("--recalibrate")["fi_percent"] > 18
    assert (fixed["recalibrated"], fixed["fi_percent"]) == (False, 0)
    assert "FI hides errors" in fixed["warnings"][0]


def test_the_profiles_own_domain_keeps_its_thresholds(profile, task):
    for references in (task.references, task.references[:40], task.references[:1]):
        result = fluinad.Scorer(profile, references).score(references).result
        assert not result.recalibrated
        assert result.thresholds["word_lp_mid"] == profile.thresholds["fluency"]


def test_a_profile_of_formulaic_text_does_not_call_other_text_inadequate(task, tmp_path):
    known = read(task.train_trg)
    held_out = write(tmp_path / "dev", [f"{known[0][:-1]}{line}" for line in task.references])
    options = fluinad.FitOptions(thresholds={"fluency": -9})
    formulaic = fluinad.fit(task.train_trg, tmp_path / "p", held_out=held_out, options=options)
    output = [" ".join(line.split()[:-4][::-1]) for line in task.references]

    def inadequate(**flags):
        scorer = fluinad.Scorer(formulaic, task.references, **flags)
        return scorer.score(output).result.inadequate_percent

    assert inadequate() == inadequate(recalibrate=True) < inadequate(recalibrate=False) / 2


def test_formulaic_text_gets_a_stricter_test_of_adequacy_and_no_stricter_of_fluency(profile, task):
    known = read(task.train_trg)
    references = [f"{known[0][:-1]}{line}" for line in known[1:81]]
    result = fluinad.Scorer(profile, references).score(references[::-1]).result
    assert result.inadequate_percent > 90
    assert result.thresholds["word_lp_mid"] <= profile.thresholds["fluency"]


def test_a_run_score_and_compare_give_one_figure(profile, task, domain, tmp_path):
    hyp, ref = domain
    with fluinad.Monitor(
        tmp_path / "a", profile, task.references, dev_sets={"x": read(ref)}
    ) as run:
        further = run.update(1, task.references, dev_sets={"x": read(hyp)}).dev_sets["x"]
    write(tmp_path / "b/1.hyps", read(hyp))
    watched = fluinad.watch(
        tmp_path / "b",
        outputs=tmp_path / "b/{step}.hyps",
        references=ref,
        profile=profile.path,
        once=True,
    )[1]
    results = [
        watched,
        fluinad.score(profile, hyp, ref=ref),
        fluinad.score(tmp_path / "b/fluinad/profile", hyp, ref=ref),
        fluinad.compare(profile, [hyp], ref=ref)[0].result,
    ]
    for result in results:
        assert (result.fi_percent, result.signature) == (further.fi_percent, further.signature)


@pytest.mark.parametrize("recalibrate", [None, True, False])
def test_a_run_keeps_its_thresholds_when_the_flag_is_left_out(
    profile, domain, tmp_path, recalibrate
):
    hyp, ref = domain
    given = {"outputs": tmp_path / "{step}.hyps", "references": ref, "profile": profile.path}
    write(tmp_path / "1.hyps", read(hyp))
    fluinad.watch(tmp_path, once=True, recalibrate=recalibrate, **given)
    write(tmp_path / "2.hyps", read(hyp))
    fluinad.watch(tmp_path, once=True, **given)
    first, second = history(tmp_path)
    again = fluinad.score(tmp_path / "fluinad/profile", hyp, ref=ref)
    assert first["fi_percent"] == second["fi_percent"] == again.fi_percent
    assert (again.fi_percent == 0) == (recalibrate is False)


def test_fi_is_withheld_where_the_profile_lacks_the_words_and_a_run_goes_on(
    profile, task, tmp_path
):
    references, wrong = task.sources, task.sources[:30][::-1] + task.sources[30:]
    with fluinad.Monitor(tmp_path, profile, references) as monitor:
        result = monitor.update(1, wrong).result
        assert monitor.update(2, references).selected == 2
    assert math.isnan(result.fi_percent)
    assert math.isnan(result.fluent_percent)
    assert result.inadequate_percent > 15
    assert "cannot judge the fluency" in result.checks_off["fi"]
    assert history(tmp_path)[0]["fi_percent"] is None
    selection = fluinad.select(tmp_path)
    assert "lowest inadequate rate" in selection.explanation[0]
    assert "nan" not in " ".join(selection.explanation).split("%")[0]
    assert "nan%" not in fluinad.report(tmp_path, tmp_path / "page.html").read_text()
