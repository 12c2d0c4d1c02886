"""Which segments a translator should read, and what their verdicts say of all the others."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np

from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.formats import Stored

RISKIEST, SAMPLE = "riskiest", "random sample"
FI, CRITICAL, UNFLAGGED = "FI", "critical", "none"
_LEAST_OF_A_STRATUM = 10
_DRAWS = 20_000


class Stratum(NamedTuple):
    """A group of translations that had the same chance of being sampled for human review."""

    part: str
    flag: str


@dataclass(frozen=True, kw_only=True)
class Review:
    """A dev set's error rate and the automatic flags' precision, estimated from a human review.

    The estimates are in percent, with 95% intervals.
    """

    segments: int
    reviewed: int
    errors: int  # Among the reviewed.
    flagged_percent: float
    error_percent: float
    error_low: float
    error_high: float
    precision_percent: float | None  # Of all flags.
    precision_low: float | None
    precision_high: float | None
    fi_precision_percent: float | None
    fi_precision_low: float | None
    fi_precision_high: float | None
    warnings: list[str]
    weights: str | None = None  # Whose translations were read, as in "checkpoint 8".

    def to_dict(self) -> Stored:
        """Give what `fluinad review --read FILE --format json` prints."""
        return asdict(self)


def _flag(segment: Segment) -> str:
    if segment.has("fi"):
        return FI
    return CRITICAL if segment.has("critical") else UNFLAGGED


def draw(
    segments: Sequence[Segment], riskiest: int, sample: int, seed: int
) -> tuple[list[tuple[Stratum, Segment]], Counter[Stratum]]:
    """Draw a stratified sample of translations for human review, and give each stratum's size.

    The sample is proportional, except that a small stratum gets enough to say something about it.
    """
    ranked = sorted(segments, key=lambda s: (_flag(s) == UNFLAGGED, -s.risk))
    top = [(Stratum(RISKIEST, _flag(segment)), segment) for segment in ranked[:riskiest]]
    rest = defaultdict(list)
    for segment in ranked[riskiest:]:
        rest[Stratum(SAMPLE, _flag(segment))].append(segment)
    rng, drawn, left = random.Random(seed), list[tuple[Stratum, Segment]](), len(ranked) - len(top)
    for stratum, members in sorted(rest.items(), key=lambda item: len(item[1])):
        share = round((sample - len(drawn)) * len(members) / left)
        size = min(len(members), max(share, min(_LEAST_OF_A_STRATUM, sample // len(rest)), 1))
        drawn += [(stratum, segment) for segment in rng.sample(members, size)]
        left -= len(members)
    rng.shuffle(drawn)  # So that a sheet that is left half done is still a sample.
    sizes = Counter(stratum for stratum, _ in top) + Counter({k: len(v) for k, v in rest.items()})
    return top + drawn, sizes


def estimate(verdicts: Sequence[tuple[Stratum, bool]], sizes: Mapping[Stratum, int]) -> Review:
    """Estimate a dev set's error rate and the automatic flags' precision from a reviewed sample.

    Each stratum's unread segments are taken to be like its read ones. The interval is from
    simulating their errors, with Jeffreys' prior on each stratum's rate.
    """
    read = Counter(stratum for stratum, _ in verdicts)
    wrong = Counter(stratum for stratum, is_wrong in verdicts if is_wrong)
    rng, expected, simulated = np.random.RandomState(1), {}, {}
    for stratum, size in sizes.items():
        hits, seen = wrong[stratum], read[stratum]
        expected[stratum] = size * (hits / seen if seen else 0.5)
        rates = rng.beta(hits + 0.5, seen - hits + 0.5, _DRAWS)
        simulated[stratum] = hits + rng.binomial(size - seen, rates)

    def share(name: str, *flags: str) -> Stored:
        strata = [stratum for stratum in sizes if stratum.flag in flags]
        figures: Sequence[float | None] = [None] * 3
        if any(read[stratum] for stratum in strata):
            total, middle = sum(sizes[s] for s in strata), sum(expected[s] for s in strata)
            low, high = np.percentile(sum(simulated[s] for s in strata), (2.5, 97.5))
            counts = middle, min(low, middle), max(high, middle)
            figures = [float(100 * count / total) for count in counts]
        return dict(zip((f"{name}_percent", f"{name}_low", f"{name}_high"), figures, strict=True))

    total = sum(sizes.values())
    return Review(
        segments=total,
        reviewed=len(verdicts),
        errors=wrong.total(),
        flagged_percent=100 * sum(n for s, n in sizes.items() if s.flag != UNFLAGGED) / total,
        **share("error", FI, CRITICAL, UNFLAGGED),
        **share("precision", FI, CRITICAL),
        **share("fi_precision", FI),
        warnings=[
            f"no row that was chosen as '{stratum.part}' with the flag '{stratum.flag}' has a "
            f"verdict, so those {size} segments could be anything, and the intervals are wide"
            for stratum, size in sizes.items()
            if not read[stratum]
        ],
    )
