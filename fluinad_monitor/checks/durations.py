"""Telling that two amounts are one duration in two units, as `14 days` and `two weeks` are.

Where both units are in the word lists, the quantities are simply equal. But CLDR lists a unit only
in its basic case, and `a year` has no number at all. This module is for those.
"""

from collections.abc import Iterable
from itertools import product
from math import isclose

from fluinad_monitor.checks.number_order import Placed
from fluinad_monitor.linguistics.quantity import Quantity
from fluinad_monitor.models.languages import Language
from fluinad_monitor.text.dictionary import lemma

# Each unit of time, with the next larger one and how many of the first make the second.
_STEPS = {
    "second": ("minute", 60),
    "minute": ("hour", 60),
    "hour": ("day", 24),
    "day": ("week", 7),
    "month": ("year", 12),
}


def is_same_duration(
    first: Placed, first_language: Language, second: Placed, second_language: Language
) -> bool:
    """Whether two different numbers give one duration, in neighbouring units of time.

    One of the two units may be a word that is not known, as in `14-tägig`.
    """
    sides = [(first, first_language), (second, second_language)]
    sides.sort(key=lambda side: side[0].quantity.number or 0)
    low, high = (amount.quantity.number or 0 for amount, _ in sides)
    steps = [
        (smaller, larger)
        for smaller, (larger, factor) in _STEPS.items()
        if low > 0 and isclose(low * factor, high)
    ]
    if not steps:  # Nearly always, which spares loading a dictionary.
        return False
    low_units, high_units = (_units_of(amount, language) for amount, language in sides)
    if not (low_units or high_units):
        return False
    return any(
        larger in (low_units or {larger}) and smaller in (high_units or {smaller})
        for smaller, larger in steps
    )


def _units_of(amount: Placed, language: Language) -> frozenset[str]:
    """The units of an amount, if need be by the dictionary form of the word after its number."""
    if amount.quantity.units or not amount.after:
        return amount.quantity.units
    listed = lemma(amount.after[0], language.code)
    return language.quantities.units_named(listed.lower()) if listed else frozenset()


def is_one_larger_unit(amount: Quantity, words: Iterable[str], language: Language) -> bool:
    """Whether any of `words` is a unit of time that equals the amount: `year` for `12 months`."""
    larger_units = [
        _STEPS[unit][0] for unit in amount.units & _STEPS.keys() if amount.number == _STEPS[unit][1]
    ]
    return any(
        unit in language.quantities.units_named(word) for unit, word in product(larger_units, words)
    )
