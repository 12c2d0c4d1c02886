"""Parting a run's text into what weights are chosen on, and what confirms the choice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.scoring.evaluation_set import MAIN, EvaluationSet
from fluinad_monitor.storage import digest
from fluinad_monitor.text.lines import row_key

_LEAST_SEGMENTS = 2


@dataclass(frozen=True)
class Parted:
    """No source is on both sides."""

    to_choose_on: dict[str, list[int]]  # Places in each of the run's sets.
    to_confirm_on: dict[str, EvaluationSet]
    is_halved: bool  # Whether the main set had to give up half.


def parted(sets: Mapping[str, EvaluationSet], offered: EvaluationSet, most: int) -> Parted:
    """Up to `most` segments of `offered` confirm, and half of each further set.

    The main set is halved too, unless `offered` has enough text besides.
    """
    main = sets[MAIN]
    is_halved = len(_outside(offered, main, range(len(main)))) < min(len(offered), len(main)) / 2
    chosen = {name: _half(one) for name, one in sets.items()}
    if not is_halved:
        chosen[MAIN] = list(range(len(main)))
    confirming = {}
    for name, own in sets.items():
        text = offered if name == MAIN else own
        rows = _outside(text, own, chosen[name])
        if min(len(rows), len(chosen[name])) < _LEAST_SEGMENTS:
            raise FluinadError(f"{name or 'the dev set'} is too small to hold any of it back")
        keys = _keys(text)
        confirming[name] = text.part(sorted(sorted(rows, key=keys.__getitem__)[:most]))
    return Parted(chosen, confirming, is_halved)


def _keys(text: EvaluationSet) -> list[str]:
    """Their order is as good as random, and the same at every call."""
    return [digest(row_key([source])) for source in text.sentences or ()]


def _half(text: EvaluationSet) -> list[int]:
    keys = _keys(text)
    taken = set(sorted(set(keys))[::2])
    return [row for row, key in enumerate(keys) if key in taken]


def _outside(text: EvaluationSet, other: EvaluationSet, rows: Sequence[int]) -> list[int]:
    keys = _keys(other)
    seen = {keys[row] for row in rows}
    return [row for row, key in enumerate(_keys(text)) if key not in seen]
