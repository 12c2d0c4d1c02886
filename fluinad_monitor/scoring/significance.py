"""How sure a rate is, and whether two rates on the same segments differ."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import count
from statistics import NormalDist

from fluinad_monitor.formats import Stored
from fluinad_monitor.labels import error_rates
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
    """How a rate moved between two translations of the same segments."""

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
    chance = min(1.0, 2 * float(bdtr(min(fixed, broken), fixed + broken, 0.5)))
    return Change(100 * (broken - fixed) / len(before), fixed, broken, chance)


def paired_changes(before: Mapping[str, Array], after: Mapping[str, Array]) -> dict[str, Change]:
    """The change in each label that both have flags for."""
    return {name: paired_change(before[name], after[name]) for name in after if name in before}


def significant_rises(changes: Mapping[str, Change], level: float) -> list[str]:
    """The rates that have risen, with at most that chance of naming any one wrongly.

    The level is shared as by Bonferroni, but only among the tests that have enough changed segments
    to reach their share at all (Tarone, 1990).

    >>> few = dict.fromkeys("bcd", Change(0, 1, 1, 1))
    >>> significant_rises({"a": Change(7, 0, 7, 2 * 0.5**7), **few}, 0.01)
    ['a']
    """
    least = [0.5 ** (change.fixed + change.broken) for change in changes.values()]
    share = level / next(k for k in count(1) if sum(p <= level / k for p in least) <= k)
    return [name for name, one in changes.items() if one.points > 0 and one.p_value / 2 <= share]


def changes_as_keys(key: str, changes: Mapping[str, Change]) -> Stored:
    """For JSON: FI's change under `key`, and any other label's under `LABEL_key`."""
    keys = {r.name: key if r.name == "fi" else f"{r.name}_{key}" for r in error_rates()}
    return {keys[name]: asdict(changes[name]) if name in changes else None for name in keys}


def p_value_of_excess(differences: Array) -> float:
    """A one-sided sign-flip test that the segments' paired differences are above 0 on the whole.

    It uses the normal approximation. For two checkpoints' labels it is McNemar's z test.
    """
    spread = math.sqrt(differences @ differences)
    return NormalDist().cdf(-differences.sum() / spread) if spread > 1e-9 else 1.0


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
