"""How sure a rate is, and whether two rates on the same segments differ."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from itertools import count
from statistics import NormalDist
from typing import TypeVar

import numpy as np

from fluinad_monitor.evaluation.repeats import REPEATED, mean_of_copies
from fluinad_monitor.formats import Stored
from fluinad_monitor.labels import error_rates
from fluinad_monitor.text.ragged import Array

Key = TypeVar("Key")
_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(hits: float, total: int) -> tuple[float, float]:
    """The 95% Wilson interval in percent, which stays honest near a rate of 0.

    >>> [round(bound, 1) for bound in wilson_interval(0, 500)]
    [0.0, 0.8]
    """
    centre = hits + _Z**2 / 2
    spread = _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4)
    low, high = (100 * (centre + sign * spread) / (total + _Z**2) for sign in (-1, 1))
    return (low if hits else 0.0), (high if hits < total else 100.0)


def interval_of_rate(flags: Array, keys: Array) -> tuple[float, float]:
    """The 95% interval of a rate, in which the copies of a segment count as one.

    The rate itself counts every line, so the interval is widened to include it.
    """
    distinct = mean_of_copies(keys, flags)
    low, high = wilson_interval(float(distinct.sum()), len(distinct))
    percent = 100 * int(flags.sum()) / len(flags)
    return min(low, percent), max(high, percent)


@dataclass(frozen=True)
class Change:
    """The change in an error rate between two translations of one test set, with its p-value.

    An error that gives way to another kind of error is neither fixed nor broken, and a segment
    that comes several times counts once.
    """

    points: float  # The later percentage minus the earlier.
    fixed: int  # The segments that had this error, and now have no error.
    broken: int  # The segments that had no error, and now have this one.
    p_value: float  # McNemar's exact test, two-sided.

    @property
    def significant(self) -> bool:
        """Whether the change is significant at the 5% level."""
        return self.p_value < 0.05


def paired_change(before: Array, after: Array) -> Change:
    """Compare two sets of error flags on the same segments, by McNemar's exact test."""
    from scipy.special import bdtr  # Slow to import, and plain scoring never needs it.

    fixed, broken = int((before & ~after).sum()), int((~before & after).sum())
    chance = min(1.0, 2 * float(bdtr(min(fixed, broken), fixed + broken, 0.5)))
    return Change(100 * (broken - fixed) / len(before), fixed, broken, chance)


def paired_changes(before: Mapping[str, Array], after: Mapping[str, Array]) -> dict[str, Change]:
    """Test the change in each error rate between two translations of the same segments."""
    shared = [name for name in after if name in before and name != REPEATED]
    was_sound, is_sound = (~np.any([side[n] for n in shared], axis=0) for side in (before, after))
    counted = ~np.any([side[REPEATED] for side in (before, after) if REPEATED in side], axis=0)
    changes = {}
    for name in (label.name for label in error_rates() if label.name in shared):
        fixed, broken = before[name] & is_sound & counted, after[name] & was_sound & counted
        points = 100 * (int(after[name].sum()) - int(before[name].sum())) / len(fixed)
        changes[name] = replace(paired_change(fixed, broken), points=points)
    return changes


def significant_rises(changes: Mapping[Key, Change], level: float) -> list[Key]:
    """Name the error rates that rose significantly at `level`, corrected for multiple tests.

    The level is shared as by Bonferroni, but only among the tests that have enough changed segments
    to reach their share at all (Tarone, 1990).

    >>> few = dict.fromkeys("bcd", Change(0, 1, 1, 1))
    >>> significant_rises({"a": Change(7, 0, 7, 2 * 0.5**7), **few}, 0.01)
    ['a']
    """
    least = [0.5 ** (change.fixed + change.broken) for change in changes.values()]
    share = level / next(k for k in count(1) if sum(p <= level / k for p in least) <= k)
    return [
        name
        for name, change in changes.items()
        if change.points > 0 and change.p_value / 2 <= share
    ]


def changes_as_keys(key: str, changes: Mapping[str, Change]) -> Stored:
    """Turn the change in each error rate into an entry of a dict, for JSON output.

    The change in the fluently inadequate rate goes under `key`. That in any other rate goes under
    the rate's name and `key`, as in `critical_KEY`.
    """
    keys = {r.name: key if r.name == "fi" else f"{r.name}_{key}" for r in error_rates()}
    return {keys[name]: asdict(changes[name]) if name in changes else None for name in keys}


def p_value_of_excess(differences: Array) -> float:
    """A one-sided sign-flip test that the segments' paired differences are above 0 on the whole.

    It uses the normal approximation. For two checkpoints' labels it is McNemar's z test.
    """
    spread = math.sqrt(differences @ differences)
    return NormalDist().cdf(-differences.sum() / spread) if spread > 1e-9 else 1.0


def p_value(p: float) -> str:
    """A p-value as text, such as `p = 0.03` or `p < 0.001`."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
