"""A number, date, time or amount, and when two of them are the same."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from math import isclose

from fluinad_monitor.linguistics.units import UNITS, Unit

_METRIC = {unit for unit in UNITS.values() if unit.is_metric}
_DEGREES = {UNITS["celsius"], UNITS["fahrenheit"]}


@dataclass
class Quantity:
    """A number, date, time or amount, with the values that it may stand for."""

    text: str
    keys: set[Hashable]  # What it says. Two quantities are the same if they share one.
    firm: bool  # Whether a translation is bound to keep it.
    loose: set[Hashable] = field(default_factory=set)  # What else the other's keys may say.
    units: frozenset[str] = frozenset()  # Names in UNITS, or the ISO codes of currencies.
    number: float | None = None  # By the likeliest reading of its separators.
    in_degrees: bool = False  # Of a scale that is not named.

    @property
    def is_month(self) -> bool:
        return any(isinstance(key, tuple) and key[0] == "months" for key in self.keys)

    def equals(self, other: "Quantity") -> bool:
        return not (
            self.keys.isdisjoint(other.keys)
            and self.keys.isdisjoint(other.loose)
            and self.loose.isdisjoint(other.keys)
        )

    def is_the_amount_of(self, other: "Quantity") -> bool:
        """Whether an equal number is in the same unit, or converts to the same amount."""
        return bool(self.units & other.units) or any(
            isinstance(k, tuple) for k in self.keys & other.keys
        )

    def may_convert_to(self, other: "Quantity") -> bool:
        """Whether it is about the other's amount in another currency or system of units."""
        if not (self.number and other.number) or self.equals(other):
            return False
        ours, theirs = ({UNITS.get(name) for name in one.units} for one in (self, other))
        if None in ours & theirs and self.units.isdisjoint(other.units):
            return True
        # A unit may be left unsaid, or said in a word that we do not know.
        unsaid = _METRIC if ours or theirs else set()
        if not unsaid and (self.in_degrees or other.in_degrees):
            unsaid = _DEGREES
        return any(
            isclose(one.amount(self.number), two.amount(other.number), rel_tol=_rounding(one))
            for one in ours or unsaid
            for two in theirs or unsaid
            if one and two and one.measures == two.measures and one.is_metric != two.is_metric
        )


def _rounding(unit: Unit) -> float:
    return 0.004 if unit.zero else 0.2
