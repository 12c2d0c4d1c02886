"""The paired tests behind a verdict: where two models differ by more than chance."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fluinad_monitor.decisions.pairing import HINTS, JUDGE, SCORES, TERMS_KEPT, Pair, Paired
from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES
from fluinad_monitor.evaluation.probing import Probed, paired_outcomes, probe_changes
from fluinad_monitor.evaluation.significance import p_value_of_excess, significant_rises
from fluinad_monitor.text.ragged import Array

_EXAMPLES = 3


@dataclass(frozen=True)
class Levels:
    """The one-sided p-value thresholds for comparing two models' scores and errors on one set."""

    score: float  # For BLEU, for chrF and for a judge's score. They mostly err together.
    rate: float  # For each error rate.
    kinds: float  # For all kinds of error together.

    def times(self, factor: float) -> "Levels":
        """Scale all three levels by one factor."""
        return Levels(factor * self.score, factor * self.rate, factor * self.kinds)


@dataclass(frozen=True)
class Difference:
    """A measure on which one model is significantly worse than another."""

    measure: str  # An error rate, a score, the terms kept, or one kind of error or of probe.
    dev_set: str
    better: float  # A percentage of the segments, or the score.
    worse: float
    p_value: float  # One-sided.
    examples: Sequence[int] = ()  # The places of the plainest cases among the segments.

    @property
    def name(self) -> str:
        """The measure's name, with its dev set or the word "probes", as the gate reports it."""
        if self.dev_set == PROBES:
            return f"{self.measure} probes"
        return f"{self.measure} ({self.dev_set})" if self.dev_set else self.measure

    @property
    def group(self) -> str:
        """The name that `--accept` takes: the measure's, or for a further dev set that set's."""
        return self.name if self.dev_set in (MAIN, PROBES) else self.dev_set

    @property
    def points(self) -> float:
        """The size of the difference. A point of a judge's score is a hundredth."""
        return abs(self.worse - self.better) * (100 if self.measure == JUDGE else 1)


def figure_text(measure: str, value: float) -> str:
    """Format a score or an error rate for display, as in "32.1" for BLEU or "4.2%" for a rate."""
    if measure == JUDGE:
        return f"{value:.3f}"
    return f"{value:.1f}" if measure in SCORES else f"{value:.1f}%"


def losses_of(paired: Paired, side: int, levels: Levels) -> list[Difference]:
    """List the scores and error rates in which one of two models is significantly worse.

    `side` picks that model: 0 is the earlier one, and 1 the later.
    """
    if not paired.size:
        return []
    losses: list[Difference] = []
    for title, flags in paired.rates.items():
        losses += _rises(paired, {title: flags}, side, levels.rate)
    losses += _rises(paired, paired.kinds, side, levels.kinds)
    losses += _falls(paired, side, levels.score)
    losses += _fall_in_terms(paired, side, levels.rate)
    losses += _fall_by_judge(paired, side, levels.score)
    return losses


def rises_in_hints(paired: Paired, known: Sequence[Difference], level: float) -> list[Difference]:
    """List the error kinds in which the later model is worse only if uncertain errors count too.

    Those are the checks' hints.

    A fall in hints is no gain, since a model may only have become more literal.
    """
    measures = {loss.measure + HINTS for loss in known}
    hints = {title: flags for title, flags in paired.hints.items() if title not in measures}
    return list(_rises(paired, hints, 1, level)) if paired.size else []


def overruled(paired: Paired, differences: Sequence[Difference], side: int) -> list[Difference]:
    """List one model's BLEU and chrF losses to ignore because a neural judge rates it higher.

    `side` picks that model: 0 is the earlier one, and 1 the later.
    """
    scores = paired.judge_scores()
    if not scores or paired.mean(scores[side]) <= paired.mean(scores[1 - side]):
        return []
    return [difference for difference in differences if difference.measure in SCORES]


def _rises(
    paired: Paired, errors: Mapping[str, Pair], side: int, level: float
) -> Iterator[Difference]:
    changes = {title: paired.change(flags, side) for title, flags in errors.items()}
    for title in significant_rises(changes, level):
        percentages = paired.percentages(errors[title])
        better, worse = percentages[1 - side], percentages[side]
        if worse > better:
            examples = _plainest(paired, paired.broken(errors[title], side), side)
            yield Difference(
                title, paired.name, better, worse, changes[title].p_value / 2, examples
            )


def _falls(paired: Paired, side: int, level: float) -> Iterator[Difference]:
    for title, sentence_scores in paired.scores.items():
        drops = sentence_scores[1 - side] - sentence_scores[side]
        chance = _chance_of(paired, drops)
        if chance > level:
            continue
        scores = paired.corpus_scores(title)
        if scores[side] < scores[1 - side]:
            yield Difference(
                title, paired.name, scores[1 - side], scores[side], chance, _greatest(drops)
            )


def _fall_in_terms(paired: Paired, side: int, level: float) -> Iterator[Difference]:
    missed = paired.missed_terms()
    if not missed:
        return
    drops = missed[side] - missed[1 - side]
    chance, kept = _chance_of(paired, drops), paired.terms_kept()
    if chance <= level and kept[side] < kept[1 - side]:
        yield Difference(
            TERMS_KEPT, paired.name, kept[1 - side], kept[side], chance, _greatest(drops)
        )


def _fall_by_judge(paired: Paired, side: int, level: float) -> Iterator[Difference]:
    scores = paired.judge_scores()
    if not scores:
        return
    drops = np.nan_to_num(scores[1 - side] - scores[side])
    chance = _chance_of(paired, drops)
    if chance <= level:
        better, worse = paired.mean(scores[1 - side]), paired.mean(scores[side])
        yield Difference(JUDGE, paired.name, better, worse, chance, _greatest(drops))


def _chance_of(paired: Paired, drops: Array) -> float:
    """The one-sided p-value of the segments' drops."""
    distinct = paired.once_each(drops)
    # No flipping of signs can give less than this, whatever the approximation says.
    return max(p_value_of_excess(distinct), 0.5 ** int(np.count_nonzero(distinct)))


def _plainest(paired: Paired, broken: Array, side: int) -> list[int]:
    """The best examples are those that the better model had most plainly right."""
    if not paired.has_segments:
        return _greatest(broken.astype(float))
    risk = paired.column("risk", float)[1 - side]
    return _greatest(broken / (1 + np.maximum(risk, 0)))


def _greatest(harm: Array) -> list[int]:
    return [int(row) for row in np.argsort(-harm, kind="stable")[:_EXAMPLES] if harm[row] > 0]


def probe_losses(before: Probed, after: Probed, level: float) -> Iterator[Difference]:
    """Yield the kinds of probe that the later model fails significantly more often."""
    changes = probe_changes(before, after)
    for kind in significant_rises(changes, level):
        better, worse = (
            100 * float(failed.mean()) for failed in paired_outcomes(before, after, kind)
        )
        yield Difference(kind, PROBES, better, worse, changes[kind].p_value / 2)
