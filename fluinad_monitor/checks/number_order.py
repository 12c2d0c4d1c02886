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
    """A quantity, with the words of its clause that stand around it."""

    quantity: Quantity
    before: list[str]
    after: list[str]


def placed(text: str, quantities: Sequence[Quantity]) -> list[Placed]:
    """`quantities` are those of the normalised `text`, in its order."""
    gaps, place = [], 0
    for quantity in quantities:
        found = text.find(quantity.text, place)
        while found > 0 and text[found - 1 : found + 1].isalnum() and text[found - 1].isascii():
            found = text.find(quantity.text, found + 1)
        gaps.append(text[place:found] if found >= 0 else "")
        place = found + len(quantity.text) if found >= 0 else place
    clauses = [_CLAUSE_BREAK.split(gap) for gap in (*gaps, text[place:])]
    return [
        Placed(quantity, words_in(before[-1])[-1:], words_in(after[0])[:_WORDS_AFTER])
        for quantity, before, after in zip(quantities, clauses, clauses[1:], strict=False)
    ]


def _pairs(ours: Sequence[Placed], theirs: Sequence[Placed]) -> Iterator[tuple[int, int]]:
    """The places of each number, other than a year, that both sides have once."""
    for here, one in enumerate(ours):
        there = [n for n, other in enumerate(theirs) if one.quantity.equals(other.quantity)]
        is_single = sum(one.quantity.equals(other.quantity) for other in ours) == 1
        if (
            is_single
            and len(there) == 1
            and one.quantity.number
            and not 1900 < one.quantity.number < 2100
        ):
            yield here, there[0]


def changed_places(
    models: Models, ours: Sequence[Placed], theirs: Sequence[Placed], *, is_source: bool
) -> tuple[list[Quantity], list[Quantity]] | None:
    """Two numbers of the output whose neighbours are each other's on the other side.

    A translation may well reorder its clauses, but then each number takes its words along.
    """
    if max(len(ours), len(theirs)) > _MOST_NUMBERS:
        return None

    def likeness(one: Placed, other: Placed) -> int:
        sides = ((one.before, other.before), (one.after, other.after))
        links = (counterparts(models, a, b, is_source=is_source).links for a, b in sides if a and b)
        return sum(int(some.any(axis=1).sum()) for some in links)

    # A number that has the very same neighbours on both sides has not moved.
    moved = [
        (here, there) for here, there in _pairs(ours, theirs) if ours[here][1:] != theirs[there][1:]
    ]
    for (a, a_there), (b, b_there) in combinations(moved, 2):
        one, two = ours[a], ours[b]
        if (one.quantity.units and two.quantity.units) and one.quantity.units != two.quantity.units:
            continue
        if is_source and (
            a_there < b_there or likeness(one, theirs[a_there]) or likeness(two, theirs[b_there])
        ):
            continue
        if likeness(one, theirs[b_there]) > likeness(one, theirs[a_there]) and likeness(
            two, theirs[a_there]
        ) > likeness(two, theirs[b_there]):
            return [one.quantity, two.quantity], [
                theirs[b_there].quantity,
                theirs[a_there].quantity,
            ]
    return None


def in_same_order(ours: Sequence[Placed], theirs: Sequence[Placed]) -> bool:
    places = [there for _, there in _pairs(ours, theirs)]
    return len(places) > 1 and places == sorted(places)
