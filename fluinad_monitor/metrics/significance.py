"""How sure a rate is, and whether two rates on the same segments differ."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from fluinad_monitor.text.ragged import Array

_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(hits: int, total: int) -> tuple[float, float]:
    """The 95% Wilson interval in percent, which stays honest near a rate of 0.

    >>> [round(bound, 1) for bound in wilson_interval(0, 500)]
    [0.0, 0.8]
    """
    centre = hits + _Z**2 / 2
    spread = _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4)
    low, high = (100 * (centre + sign * spread) / (total + _Z**2) for sign in (-1, 1))
    return (low if hits else 0.0), (high if hits < total else 100.0)


@dataclass(frozen=True)
class Change:
    """How FI moved between two translations of the same segments."""

    points: float  # The later percentage minus the earlier.
    fixed: int
    broken: int
    p_value: float  # McNemar's exact test, two-sided.

    @property
    def significant(self) -> bool:
        return self.p_value < 0.05


def paired_change(before: Array, after: Array) -> Change:
    from scipy.special import bdtr  # Slow to import, and plain scoring never needs it.

    fixed, broken = int((before & ~after).sum()), int((~before & after).sum())
    p_value = min(1.0, 2 * float(bdtr(min(fixed, broken), fixed + broken, 0.5)))
    return Change(100 * (broken - fixed) / len(before), fixed, broken, p_value)


def p_value_of_excess(differences: Array) -> float:
    """A one-sided sign-flip test that the segments' paired differences are above 0 on the whole.

    It uses the normal approximation. For two checkpoints' labels it is McNemar's z test.
    """
    spread = math.sqrt(differences @ differences)
    return NormalDist().cdf(-differences.sum() / spread) if spread > 1e-9 else 1.0
