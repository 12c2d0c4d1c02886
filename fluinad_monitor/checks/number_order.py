"""Two numbers that have changed places, so that each counts what the other should."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from fluinad_monitor.checks.counterparts import counterparts
from fluinad_monitor.linguistics.quantity import Quantity
from fluinad_monitor.models.kind import Models
from fluinad_monitor.text.terms import words_in

_CLAUSE_BREAK = re.compile(r"[,;:.!?()。、]")
_MOST_NUMBERS = 8
_WORDS_AFTER = 3


class Placed(NamedTuple):
    """A number, date or amount, with the words just before and after it in its clause."""

    quantity: Quantity
    before: list[str]
    after: list[str]


def placed(text: str, quantities: Sequence[Quantity]) -> list[Placed]:
    """Pair each number, date or amount in a text with the words just before and after it.

    `quantities` are those of `text`, in its order.
    """
    gaps, place = [], 0
    for quantity in quantities:
        start = text.find(quantity.text, place)
        while start > 0 and text[start - 1 : start + 1].isalnum() and text[start - 1].isascii():
            start = text.find(quantity.text, start + 1)
        gaps.append(text[place:start] if start >= 0 else "")
        place = start + len(quantity.text) if start >= 0 else place
    clauses = [_CLAUSE_BREAK.split(gap) for gap in (*gaps, text[place:])]
    return [
        Placed(quantity, words_in(before[-1])[-1:], words_in(after[0])[:_WORDS_AFTER])
        for quantity, before, after in zip(quantities, clauses, clauses[1:], strict=False)
    ]


def _pairs(ours: Sequence[Placed], theirs: Sequence[Placed]) -> Iterator[tuple[int, int]]:
    """The places of each number, other than a year, that both sides have once."""
    for here, number in enumerate(ours):
        there = [
            place for place, other in enumerate(theirs) if number.quantity.equals(other.quantity)
        ]
        is_single = sum(number.quantity.equals(other.quantity) for other in ours) == 1
        if (
            is_single
            and len(there) == 1
            and number.quantity.number
            and not 1900 < number.quantity.number < 2100
        ):
            yield here, there[0]


def changed_places(
    models: Models, ours: Sequence[Placed], theirs: Sequence[Placed], *, is_source: bool
) -> tuple[list[Quantity], list[Quantity]] | None:
    """Find two numbers that an output has swapped, compared with its reference or source.

    Each of the two has the other's neighbouring words.
    A translation may well reorder its clauses, but then each number takes its words along.
    """
    if max(len(ours), len(theirs)) > _MOST_NUMBERS:
        return None

    def likeness(number: Placed, other: Placed) -> int:
        sides = ((number.before, other.before), (number.after, other.after))
        links = (
            counterparts(models, our_words, their_words, is_source=is_source).links
            for our_words, their_words in sides
            if our_words and their_words
        )
        return sum(int(matrix.any(axis=1).sum()) for matrix in links)

    # A number that has the very same neighbours on both sides has not moved.
    moved = [
        (here, there) for here, there in _pairs(ours, theirs) if ours[here][1:] != theirs[there][1:]
    ]
    for (first_here, first_there), (second_here, second_there) in combinations(moved, 2):
        first, second = ours[first_here], ours[second_here]
        their_first, their_second = theirs[first_there], theirs[second_there]
        units = first.quantity.units, second.quantity.units
        if (all(units) and units[0] != units[1]) or (is_source and first_there < second_there):
            continue
        in_place = likeness(first, their_first), likeness(second, their_second)
        if is_source and any(in_place):
            continue
        if (
            likeness(first, their_second) > in_place[0]
            and likeness(second, their_first) > in_place[1]
        ):
            return [first.quantity, second.quantity], [their_second.quantity, their_first.quantity]
    return None


def in_same_order(ours: Sequence[Placed], theirs: Sequence[Placed]) -> bool:
    """Whether two sentences share at least two numbers, and have them in the same order."""
    places = [there for _, there in _pairs(ours, theirs)]
    return len(places) > 1 and places == sorted(places)
