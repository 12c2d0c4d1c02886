"""Sentences as numbers, so that what is asked of a word is asked once for a whole batch."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from fluinad_monitor.text.ragged import Array, Ragged, joined, objects

T = TypeVar("T")
_WORDS_TO_REMEMBER = 2**17


def remembered(ask: Callable[[str], T]) -> Callable[[str], T]:
    """A bounded cache by word. `lru_cache` spends more on its order than on finding the answer."""

    class Answers(dict[str, T]):
        def __missing__(self, word: str) -> T:
            if len(self) >= _WORDS_TO_REMEMBER:
                self.clear()
            return self.setdefault(word, ask(word))

    return Answers().__getitem__


@dataclass(frozen=True)
class Interned:
    """
    >>> Interned.of([["a-b", "c"], [], ["a-b"]]).split(lambda word: word.split("-")).lists()
    [['a', 'b', 'c'], [], ['a', 'b']]
    """

    types: list[str]
    ids: Ragged

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "Interned":
        rows, index = list(sentences), defaultdict[str, int](count().__next__)
        ids = np.fromiter(map(index.__getitem__, chain.from_iterable(rows)), np.int64)
        return cls(list(index), Ragged(ids, np.fromiter(map(len, rows), np.int64)))

    def __getitem__(self, rows: Array) -> "Interned":
        return Interned(self.types, self.ids[rows])

    def each(self, ask: Callable[[str], object], dtype: DTypeLike) -> Array:
        """The answer for every word of every sentence, in one flat array."""
        answers: Array = np.fromiter(map(ask, self.types), dtype, len(self.types))[self.ids.values]
        return answers

    def where(self, keep: Array) -> "Interned":
        return Interned(self.types, self.ids.where(keep))

    def split(self, pieces: Callable[[str], Sequence[str]]) -> "Interned":
        """Each word gives way to its pieces."""
        table = Interned.of(map(pieces, self.types))
        each = table.ids[self.ids.values]
        return Interned(table.types, Ragged(each.values, self.ids.sums(each.lengths).astype(int)))

    def replacing(self, rows: Sequence[int], other: "Interned") -> "Interned":
        order = np.arange(len(self.ids))
        order[list(rows)] = len(self.ids) + np.arange(len(rows))
        theirs = Ragged(other.ids.values + len(self.types), other.ids.lengths)
        return Interned(self.types + other.types, joined([self.ids, theirs])[order])

    def lists(self) -> list[list[str]]:
        words = objects(self.types)[self.ids.values].tolist()
        return [words[part] for part in self.ids.slices()]
