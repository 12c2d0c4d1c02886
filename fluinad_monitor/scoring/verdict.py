"""The one verdict on a candidate against a baseline, and the words that everything shows it in."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

from fluinad_monitor.scoring.differences import (
    RATE_SHARE,
    SCORE_SHARE,
    Difference,
    Evaluation,
    Paired,
    probe_losses,
)
from fluinad_monitor.scoring.evaluation_set import MAIN, PROBES

BETTER, WORSE, MIXED, SAME = "better", "worse", "mixed", "same"
LEVEL = 0.05  # How often equal models may be told apart, over all tests and candidates together.
_FURTHER_WEIGHT = 0.3  # The share of that for the probes and each further set, beside the main's 1.
_POWER = 0.8
_TO_SETTLE = 1.0  # In points of an error rate, or of BLEU.


@dataclass(frozen=True)
class Blindness:
    """The losses that the main set's tests would have found only four times in five."""

    points: dict[str, float]  # By measure.
    finer: float  # A smaller loss, in points of each,
    segments: int  # and the segments that would show it.


@dataclass(frozen=True)
class Verdict:
    """How a candidate stands against a baseline."""

    gains: list[Difference]
    losses: list[Difference]
    segments: int
    blindness: Blindness | None  # None if nothing could be tested.
    is_identical: bool  # Whether every translation is the same.
    untested: list[str]  # The evaluation sets whose segments are lost.

    @property
    def word(self) -> str:
        if self.losses:
            return MIXED if self.gains else WORSE
        return BETTER if self.gains else SAME

    def tells_apart(self, measure: str) -> bool:
        return any(one.name == measure for one in (*self.gains, *self.losses))

    def lines(self, candidate: str, baseline: str) -> list[str]:
        """The verdict in a sentence, and then its grounds."""
        gains, losses = (listed(d.group for d in side) for side in (self.gains, self.losses))
        said = {
            BETTER: f"better, on {gains}",
            WORSE: f"worse, on {losses}",
            MIXED: f"mixed: better on {gains}, but worse on {losses}",
            SAME: f"the same, as far as {self.segments:,} segments can tell",
        }
        lines = [f"Against {baseline}, {candidate} is {said[self.word]}."]
        for word, side in (("Better", self.gains), ("Worse", self.losses)):
            for dev_set in dict.fromkeys(one.dev_set for one in side):
                moves = (_move(one, side is self.gains) for one in side if one.dev_set == dev_set)
                where = {MAIN: "", PROBES: " on failed probes"}.get(dev_set, f" on {dev_set}")
                lines.append(f"{word}{where}: {'; '.join(moves)}.")
        if self.word == SAME and self.blindness:
            lines.append("Every translation is identical. " * self.is_identical + self._missed())
        if self.untested:
            sets = listed(name or "the dev set" for name in self.untested)
            lines.append(f"Segment files of {sets} are gone, so not all could be tested.")
        return lines

    def _missed(self) -> str:
        blind = self.blindness
        assert blind
        sizes = (
            f"{size:.1f} BLEU" if name == "BLEU" else f"{size:.1f} points of {name} errors"
            for name, size in blind.points.items()
        )
        return (
            f"The test could have missed a loss of {' or '.join(sizes)}. About "
            f"{blind.segments:,} segments would settle it to within {blind.finer:g}."
        )


def listed(names: Iterable[str]) -> str:
    """
    >>> listed("abac")
    'a, b and c'
    """
    *others, last = list(dict.fromkeys(names)) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def _move(one: Difference, is_gain: bool) -> str:
    before, after = (one.worse, one.better) if is_gain else (one.better, one.worse)
    return f"{one.measure} {before:.1f}{one.unit} to {after:.1f}{one.unit}"


def verdict_on(candidate: Evaluation, baseline: Evaluation, *, among: int = 1) -> Verdict:
    """`among` is how many candidates are judged against this baseline, and share the level."""
    sets = [Paired(baseline, candidate, n) for n in candidate.results if n in baseline.results]
    before, after = baseline.probes, candidate.probes
    further = len(sets) - 1 + bool(before and after and before.kinds)
    level = LEVEL / 2 / among / (1 + _FURTHER_WEIGHT * further)
    gains, losses = list[Difference](), list[Difference]()
    for paired in sets:
        own = level if paired.name == MAIN else _FURTHER_WEIGHT * level
        gains += paired.losses(own, backwards=True)
        losses += paired.losses(own)
    if before and after:
        gains += probe_losses(after, before, _FURTHER_WEIGHT * level)
        losses += probe_losses(before, after, _FURTHER_WEIGHT * level)
    main = next(paired for paired in sets if paired.name == MAIN)
    untested = [paired.name for paired in sets if not paired.has_segments]
    outputs = ([[s.output for s in one.segments[side]] for one in sets] for side in (0, 1))
    is_identical = not untested and next(outputs) == next(outputs)
    return Verdict(gains, losses, main.size, _blindness(main, level), is_identical, untested)


def _blindness(paired: Paired, level: float) -> Blindness | None:
    """By the normal approximation, from how much the two models' segments differ."""
    if not paired.rates:
        return None
    size, (rate, (old, new)) = paired.size, [*paired.rates.items()][-1]
    # A rise of x points adds as many changed segments, and so to its own variance.
    z, changed = _distance(RATE_SHARE * level), float((old != new).mean())
    rise = (z**2 + math.sqrt(z**4 + 4 * z**2 * changed * size)) / (2 * size)
    points = {rate: min(100 * rise, 100)}
    if "BLEU" in paired.scores:
        drops = paired.scores["BLEU"][0] - paired.scores["BLEU"][1]
        if spread := math.sqrt(drops @ drops):
            points["BLEU"] = _distance(SCORE_SHARE * level) * spread / size
    finer = _TO_SETTLE
    while finer >= max(points.values()):
        finer /= 2
    needed: Sequence[float] = (
        z**2 * (changed + finer / 100) / (finer / 100) ** 2,
        size * (points.get("BLEU", 0) / finer) ** 2,
    )
    return Blindness(points, finer, int(float(f"{max(needed):.2g}")))


def _distance(level: float) -> float:
    """In standard errors, of a difference that a test at this level finds four times in five."""
    return NormalDist().inv_cdf(1 - level) + NormalDist().inv_cdf(_POWER)
