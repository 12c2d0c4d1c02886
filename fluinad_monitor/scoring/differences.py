"""The paired tests behind a verdict: where two models differ by more than chance.

Each kind of error has a test of its own, so that no gain elsewhere hides it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fluinad_monitor.labels import error_rates, faults
from fluinad_monitor.scoring.evaluation_set import MAIN, PROBES
from fluinad_monitor.scoring.probing import Probed, paired_outcomes, probe_changes
from fluinad_monitor.scoring.result import Result, figure_of, rate_of
from fluinad_monitor.scoring.segment import Segment
from fluinad_monitor.scoring.significance import p_value_of_excess, paired_change, significant_rises
from fluinad_monitor.text.ragged import Array

SCORES = {"BLEU": "bleu", "chrF": "chrf"}
# How an evaluation set's chance of a false alarm is shared. BLEU and chrF mostly err together,
# and an exact test uses less than its share, so the parts may add up to a little over 1.
SCORE_SHARE, RATE_SHARE = 0.36, 0.16
_EXAMPLES = 3

Pair = tuple[Array, Array]  # For each segment, before and after.


@dataclass(frozen=True)
class Evaluation:
    """A model's results and segments, by the name of the evaluation set."""

    results: Mapping[str, Result]
    segments: Mapping[str, Sequence[Segment]]  # A set whose segments are lost has none.
    probes: Probed | None = None
    flags: Mapping[str, Array] = field(default_factory=dict)  # The main set's, for that case.


@dataclass(frozen=True)
class Difference:
    """A measure on which one model is significantly worse than another."""

    measure: str  # An error rate, BLEU, chrF, or one kind of critical error or of probe.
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
    def unit(self) -> str:
        return "" if self.measure in SCORES else "%"


class Paired:
    """Two models' translations of one evaluation set, as each measure sees them."""

    def __init__(self, before: Evaluation, after: Evaluation, name: str) -> None:
        self.name, self.results = name, (before.results[name], after.results[name])
        self.segments = before.segments.get(name, ()), after.segments.get(name, ())
        self.size, self.has_segments = self.results[0].segments, all(self.segments)
        self.rates: dict[str, Pair] = {}
        for label in error_rates():
            if not all(rate_of(result, label.name) for result in self.results):
                continue
            if self.has_segments:
                self.rates[label.title] = self._column(label.name)
            elif name == MAIN and label.name in before.flags and label.name in after.flags:
                self.rates[label.title] = before.flags[label.name], after.flags[label.name]
        has_scores = self.has_segments and self.results[0].bleu is not None
        self.scores = {t: self._column(key, float) for t, key in SCORES.items() if has_scores}
        self.kinds = self._kinds() if self.has_segments else {}

    def _column(self, key: str, kind: type = bool) -> Pair:
        old, new = ([s.row.get(key, 0) for s in side] for side in self.segments)
        return np.array(old, kind), np.array(new, kind)

    def _kinds(self) -> dict[str, Pair]:
        """What is too long to be checked is one too, or length would be a way around the checks."""
        old, new = (np.array([not s.output for s in side]) for side in self.segments)
        kinds = {"blank": (old, new)} | {one.title: self._column(one.name) for one in faults()}
        for title, key in (("unjudged", "unjudged"), ("too long to check", "too_long")):
            if all(key in side[0].row for side in self.segments):
                kinds[title] = self._column(key)
        for kind in self.results[0].findings.keys() & self.results[1].findings:
            old, new = (np.array([_has(s, kind) for s in side]) for side in self.segments)
            kinds[kind] = old, new
        return dict(sorted(kinds.items()))

    def losses(self, level: float, *, backwards: bool = False) -> Iterator[Difference]:
        """Where the second model is worse, or the first."""
        old, new = (1, 0) if backwards else (0, 1)
        is_sound = self._soundness()
        # The best examples are those that the better model had most plainly right.
        was_right = 1 / (1 + np.maximum(self._column("risk", float)[old], 0)) if self.kinds else 1
        for tests in (*({title: pair} for title, pair in self.rates.items()), self.kinds):
            # One error in the place of another is neither a gain nor a loss.
            moved = {n: (p[old] & is_sound[new], p[new] & is_sound[old]) for n, p in tests.items()}
            changes = {name: paired_change(*pair) for name, pair in moved.items()}
            for name in significant_rises(changes, RATE_SHARE * level):
                better, worse = (100 * float(tests[name][side].mean()) for side in (old, new))
                if worse > better:
                    chance, rows = changes[name].p_value / 2, _most(moved[name][1] * was_right)
                    yield Difference(name, self.name, better, worse, chance, rows)
        for title, pair in self.scores.items():
            better, worse = (figure_of(self.results[n], SCORES[title]) or 0 for n in (old, new))
            chance = p_value_of_excess(drops := pair[old] - pair[new])
            if worse < better and chance <= SCORE_SHARE * level:
                yield Difference(title, self.name, better, worse, chance, _most(drops))

    def _soundness(self) -> list[Array]:
        wrong = [*self.rates.values(), *([self._column("inadequate")] if self.kinds else [])]
        return [~np.any([pair[side] for pair in wrong], axis=0) for side in (0, 1)]


def _has(segment: Segment, finding: str) -> bool:
    """The checks have little to say about junk."""
    return finding in segment.kinds and not segment.has("inadequate") and bool(segment.output)


def _most(harm: Array) -> list[int]:
    return [int(row) for row in np.argsort(-harm, kind="stable")[:_EXAMPLES] if harm[row] > 0]


def probe_losses(before: Probed, after: Probed, level: float) -> Iterator[Difference]:
    changes = probe_changes(before, after)
    for kind in significant_rises(changes, level):
        better, worse = (100 * float(one.mean()) for one in paired_outcomes(before, after, kind))
        yield Difference(kind, PROBES, better, worse, changes[kind].p_value / 2)
