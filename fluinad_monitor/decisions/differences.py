"""The paired tests behind a verdict: where two models differ by more than chance."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fluinad_monitor.decisions.pairing import SCORES, Pair, Paired
from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES
from fluinad_monitor.evaluation.probing import Probed, paired_outcomes, probe_changes
from fluinad_monitor.evaluation.significance import p_value_of_excess, significant_rises
from fluinad_monitor.text.ragged import Array

_EXAMPLES = 3


@dataclass(frozen=True)
class Levels:
    """The one-sided p-values at which the tests of one evaluation set find a difference."""

    score: float  # For BLEU, and for chrF. The two mostly err together.
    rate: float  # For each error rate.
    kinds: float  # For all kinds of error together.

    def times(self, factor: float) -> "Levels":
        return Levels(factor * self.score, factor * self.rate, factor * self.kinds)


@dataclass(frozen=True)
class Difference:
    """A measure on which one model is significantly worse than another."""

    measure: str  # An error rate, BLEU, chrF, or one kind of error or of probe.
    dev_set: str
    better: float  # A percentage of the segments, or the score.
    worse: float
    p_value: float  # One-sided.
    examples: Sequence[int] = ()  # The places of the plainest cases among the segments.

    @property
    def name(self) -> str:
        if self.dev_set == PROBES:
            return f"{self.measure} probes"
        return f"{self.measure} ({self.dev_set})" if self.dev_set else self.measure

    @property
    def group(self) -> str:
        """A further dev set's measures go by its name."""
        return self.name if self.dev_set in (MAIN, PROBES) else self.dev_set

    @property
    def points(self) -> float:
        return abs(self.worse - self.better)

    @property
    def unit(self) -> str:
        return "" if self.measure in SCORES else "%"


def losses_of(paired: Paired, side: int, levels: Levels) -> list[Difference]:
    """The measures on which one model is worse than the other. Side 0 is the earlier model."""
    if not paired.size:
        return []
    losses: list[Difference] = []
    for title, flags in paired.rates.items():
        losses += _rises(paired, {title: flags}, side, levels.rate)
    losses += _rises(paired, paired.kinds, side, levels.kinds)
    losses += _falls(paired, side, levels.score)
    return losses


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
        distinct = paired.once_each(drops)
        # No flipping of signs can give less than this, whatever the approximation says.
        chance = max(p_value_of_excess(distinct), 0.5 ** np.count_nonzero(distinct))
        if chance > level:
            continue
        scores = paired.corpus_scores(title)
        if scores[side] < scores[1 - side]:
            yield Difference(
                title, paired.name, scores[1 - side], scores[side], chance, _greatest(drops)
            )


def _plainest(paired: Paired, broken: Array, side: int) -> list[int]:
    """The best examples are those that the better model had most plainly right."""
    if not paired.has_segments:
        return _greatest(broken.astype(float))
    risk = paired.column("risk", float)[1 - side]
    return _greatest(broken / (1 + np.maximum(risk, 0)))


def _greatest(harm: Array) -> list[int]:
    return [int(row) for row in np.argsort(-harm, kind="stable")[:_EXAMPLES] if harm[row] > 0]


def probe_losses(before: Probed, after: Probed, level: float) -> Iterator[Difference]:
    changes = probe_changes(before, after)
    for kind in significant_rises(changes, level):
        better, worse = (100 * float(one.mean()) for one in paired_outcomes(before, after, kind))
        yield Difference(kind, PROBES, better, worse, changes[kind].p_value / 2)
