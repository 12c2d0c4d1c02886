"""A verdict can be understood with no other text."""

import pytest

from fluinad_monitor.checks import CHECKS
from fluinad_monitor.decisions.differences import Difference
from fluinad_monitor.decisions.verdict import Verdict
from fluinad_monitor.decisions.wording import edit_in_words, measure_in_words
from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES
from fluinad_monitor.labels import error_rates, faults
from fluinad_monitor.probes import KINDS


def moved(measure, before, after, dev_set=MAIN):
    """The figures, as a gain would have them and as a loss would."""
    return {
        "gain": Difference(measure, dev_set, after, before, 0),
        "loss": Difference(measure, dev_set, before, after, 0),
    }


def lines_of(gains=(), losses=(), **keywords):
    gains, losses = [moved(*g)["gain"] for g in gains], [moved(*loss)["loss"] for loss in losses]
    verdict = Verdict(gains, losses, [], 250, {}, {}, {}, False, [])
    return verdict.lines("this model", "the parent", **keywords)


def test_the_first_line_has_the_broadest_measures_with_direction_and_figures():
    gains = [("number", 9, 1), ("chrF", 50, 70), ("critical", 22, 9), ("BLEU", 30, 53.7)]
    assert lines_of(gains)[0] == (
        "Compared with the parent, this model is better: BLEU rose from 30.0 to 53.7, and "
        "translations with a critical error fell from 22.0% to 9.0%."
    )


def test_a_mixed_verdict_opens_on_the_main_gain_and_the_largest_loss_with_its_dev_set():
    gains = [("BLEU", 10, 60, "news"), ("BLEU", 30, 40)]
    losses = [("number", 0, 3), ("joined", 0, 90, PROBES), ("BLEU", 35, 15, "general")]
    first, *others = lines_of(gains, losses)
    assert first.endswith(
        "BLEU rose from 30.0 to 40.0, but on the dev set 'general', BLEU fell from 35.0 to 15.0."
    )
    assert "on the same line rose from 0.0% to 90.0%" in " ".join(others)
    assert "Probes are test sentences" in others[-1]


def test_many_gains_are_counted_but_every_loss_is_named():
    kinds = [kind for check in CHECKS for kind in check.kinds]
    gains = lines_of([(kind, 20, 1) for kind in kinds], define_terms=False)
    assert len(gains) == 2
    assert f"{len(kinds) - 5} other measures improved" in gains[1]
    losses = " ".join(lines_of(losses=[(kind, 1, 20) for kind in kinds]))
    assert all(measure_in_words(kind) in losses for kind in kinds)


@pytest.mark.parametrize(("measure", "term"), [("BLEU", "BLEU measures"), ("critical", "A crit")])
def test_only_the_terms_that_were_used_are_explained(measure, term):
    explanation = lines_of(losses=[(measure, 10, 20)])[-1]
    assert explanation.startswith(term)
    assert explanation.count(". ") == 0


def test_every_measure_and_every_kind_of_probe_has_plain_words():
    measures = [label.title for label in (*error_rates(), *faults())]
    measures += [kind for check in CHECKS for kind in check.kinds]
    words = [*map(measure_in_words, measures), *(edit_in_words(kind.name) for kind in KINDS)]
    assert [phrase for phrase in words if "of the kind" in phrase] == []
    assert "'new'" in measure_in_words("new")
