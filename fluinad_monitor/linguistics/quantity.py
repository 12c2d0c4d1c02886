"""A number, date, time or amount, and the tests of whether two of them are the same."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import isclose

from fluinad_monitor.linguistics.units import UNITS, Unit

_WIDEST_RANGE = 20  # The largest ratio between the two ends of a range such as `3 to 4 million`.
_METRIC = {unit for unit in UNITS.values() if unit.is_metric}
_CONVERTED = {unit.measures for unit in UNITS.values() if not unit.is_metric}
_DEGREES = {UNITS["celsius"], UNITS["fahrenheit"]}


@dataclass
class Quantity:
    """A number, date, time or amount, with the values that it may stand for."""

    text: str
    keys: set[Hashable]  # What it says. Two quantities are equal if they share a key.
    firm: bool  # Whether a translation is bound to keep it.
    # What else it may mean. These match another quantity's keys, but not its loose meanings.
    loose: set[Hashable] = field(default_factory=set)
    units: frozenset[str] = frozenset()  # Names in UNITS, or the ISO codes of currencies.
    number: float | None = None  # By the likeliest reading of its separators.
    in_degrees: bool = False  # Whether it is in degrees, which may be Celsius or Fahrenheit.
    scale: float = 1  # That of a word such as `million` after its figure, which `number` includes.

    @property
    def is_month(self) -> bool:
        """Whether the quantity is a month of the year."""
        return self.has_key("months")

    def has_key(self, sort: str) -> bool:
        """Whether the quantity has a meaning of this sort, such as `time` or `length`."""
        return any(isinstance(key, tuple) and key[0] == sort for key in self.keys)

    def measures_as(self, other: "Quantity") -> bool:
        """Whether two quantities' units measure the same thing, such as length, time or money."""
        return not _measures(self).isdisjoint(_measures(other))

    def is_of_a_sort_with(self, other: "Quantity") -> bool:
        """Whether two unequal quantities are of one sort, and so not one amount in two forms."""
        if any(self.has_key(sort) != other.has_key(sort) for sort in ("months", "time")):
            return False
        if self.in_degrees or other.in_degrees:
            return bool(self.units & other.units)
        if (self.scale == 1) != (other.scale == 1):  # One's word for the scale may be unknown.
            figures = ((quantity.number or 0) / quantity.scale for quantity in (self, other))
            if isclose(*figures):
                return False
        if self.units and other.units:
            return bool(self.units & other.units)
        units = filter(None, map(UNITS.get, self.units | other.units))
        return all(unit.is_metric and unit.measures not in _CONVERTED for unit in units)

    def equals(self, other: "Quantity") -> bool:
        """Whether two quantities can say the same number, date, time or amount."""
        return not (
            self.keys.isdisjoint(other.keys)
            and self.keys.isdisjoint(other.loose)
            and self.loose.isdisjoint(other.keys)
        )

    def is_the_amount_of(self, other: "Quantity") -> bool:
        """Whether an equal quantity also has the same unit, or converts to the same amount."""
        return bool(self.units & other.units) or any(
            isinstance(key, tuple) for key in self.keys & other.keys
        )

    def may_convert_to(self, other: "Quantity") -> bool:
        """Whether the other quantity may be this one in another currency or system of units."""
        if not (self.number and other.number) or self.equals(other):
            return False
        ours, theirs = ({UNITS.get(name) for name in side.units} for side in (self, other))
        if None in ours & theirs and self.units.isdisjoint(other.units):
            return True
        # A unit may be left unsaid, or said in a word that we do not know.
        unsaid = _METRIC if ours or theirs else set()
        if not unsaid and (self.in_degrees or other.in_degrees):
            unsaid = _DEGREES
        return any(
            isclose(
                unit.amount(self.number), other_unit.amount(other.number), rel_tol=_rounding(unit)
            )
            for unit in ours or unsaid
            for other_unit in theirs or unsaid
            if unit
            and other_unit
            and unit.measures == other_unit.measures
            and unit.is_metric != other_unit.is_metric
        )


def _measures(quantity: Quantity) -> set[str]:
    names = (UNITS[name].measures if name in UNITS else "money" for name in quantity.units)
    return {"duration" if name == "months" else name for name in names}


def with_shared_scales(quantities: list[Quantity]) -> list[Quantity]:
    """Let the first number of a range share the second's scale, as in `3 to 4 million`."""
    shared = list(quantities)
    for place, (first, second) in enumerate(pairwise(quantities)):
        if first.scale == 1 < second.scale and first.number and second.number:
            scaled = round(first.number * second.scale, 6)
            if second.number / _WIDEST_RANGE <= scaled < second.number:
                shared[place] = replace(first, loose=first.loose | {scaled})
    return shared


def _rounding(unit: Unit) -> float:
    """The relative error that a converted amount may have. A temperature's is on kelvins."""
    return 0.004 if unit.zero else 0.2
