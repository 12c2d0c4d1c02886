"""Sentences as arrays of word numbers, so that a function of a word runs only once for it."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from fluinad_monitor.text.ragged import Array, Ragged, joined, objects

T = TypeVar("T")
_WORDS_TO_REMEMBER = 2**17
_GROWING = threading.RLock()  # Threads may share a profile, and so its vocabulary.


def remembered(ask: Callable[[str], T]) -> Callable[[str], T]:
    """Wrap a function of one word in a bounded cache.

    `lru_cache` would spend more time on keeping its order than on finding the answer.
    """

    class Answers(dict[str, T]):
        """A cache of what a function gave for each word."""

        def __missing__(self, word: str) -> T:
            if len(self) >= _WORDS_TO_REMEMBER:
                self.clear()
            return self.setdefault(word, ask(word))

    return Answers().__getitem__


class Vocabulary:
    """A table that numbers each distinct word, and caches what is computed about the word.

    Batches of sentences can share a vocabulary.
    """

    def __init__(self) -> None:
        self.words = self._room = objects([])
        self._numbers = defaultdict[str, int](count().__next__)
        self._answers: dict[object, Array] = {}
        self._pieces: dict[object, Interned] = {}

    @property
    def is_full(self) -> bool:
        """Whether the vocabulary has grown so large that its owner should start a new one."""
        return len(self.words) >= _WORDS_TO_REMEMBER

    def intern(self, sentences: Iterable[Sequence[str]]) -> "Interned":
        """Turn sentences into word numbers, and give each new word the next number."""
        rows, numbers = list(sentences), self._numbers
        with _GROWING:
            ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(rows)), np.int64)
            new = list(islice(reversed(numbers), len(numbers) - len(self.words)))
            if new:
                self._add(new[::-1])
        return Interned(self, Ragged(ids, np.fromiter(map(len, rows), np.int64)))

    def _add(self, words: list[str]) -> None:
        start, stop = len(self.words), len(self.words) + len(words)
        if stop > len(self._room):
            self._room = np.concatenate([self.words, np.empty(stop, object)])
        self._room[start:stop] = objects(words)
        self.words = self._room[:stop]

    def answers(self, ask: Callable[[str], object], dtype: DTypeLike) -> Array:
        """Apply `ask` to every word of the vocabulary, only once for each.

        The answers are cached under `ask` itself, so pass the same function object each time.
        """
        known = self._answers.get(ask, np.empty(0, dtype))
        new = self.words[len(known) :]
        if len(new):
            known = self._answers[ask] = np.append(known, np.fromiter(map(ask, new), dtype))
        return known

    def pieces(self, split: Callable[[str], Sequence[str]]) -> "Interned":
        """Apply `split` to every word, and give a row of pieces for each, in a new vocabulary."""
        with _GROWING:
            known = self._pieces.get(split) or Interned.of([])
            more = known.vocabulary.intern(map(split, self.words[len(known.ids) :]))
            table = self._pieces[split] = Interned(known.vocabulary, joined([known.ids, more.ids]))
        return table


@dataclass(frozen=True)
class Interned:
    """A batch of sentences in which each word is replaced by its number in a vocabulary.

    >>> Interned.of([["a-b", "c"], [], ["a-b"]]).split(lambda word: word.split("-")).lists()
    [['a', 'b', 'c'], [], ['a', 'b']]
    """

    vocabulary: Vocabulary
    ids: Ragged

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "Interned":
        """Number the words of these sentences in a new vocabulary."""
        return Vocabulary().intern(sentences)

    @property
    def types(self) -> Array:
        """The word of each number. A shared vocabulary has other sentences' words too."""
        return self.vocabulary.words

    @property
    def distinct(self) -> set[str]:
        """The different words of these sentences."""
        return set(self.types[np.unique(self.ids.values)])

    def __getitem__(self, rows: Array) -> "Interned":
        return Interned(self.vocabulary, self.ids[rows])

    def each(self, ask: Callable[[str], object], dtype: DTypeLike) -> Array:
        """Apply `ask` to every word of every sentence, and give the answers in one flat array."""
        return self.vocabulary.answers(ask, dtype).take(self.ids.values)

    def rows_with(self, ask: Callable[[str], bool]) -> Array:
        """The indices of the sentences that have a word for which `ask` is true."""
        return np.flatnonzero(self.where(self.each(ask, bool)).ids.lengths)

    def where(self, keep: Array) -> "Interned":
        """Keep only the words that the flat mask `keep` selects."""
        return Interned(self.vocabulary, self.ids.where(keep))

    def split(self, pieces: Callable[[str], Sequence[str]]) -> "Interned":
        """Replace each word with the pieces that the function `pieces` cuts it into."""
        of_words = self.vocabulary.pieces(pieces)[self.ids.values]
        lengths = self.ids.sums(of_words.ids.lengths).astype(int)
        return Interned(of_words.vocabulary, Ragged(of_words.ids.values, lengths))

    def replacing(self, rows: Sequence[int], sentences: Iterable[Sequence[str]]) -> "Interned":
        """Make a copy of the batch with other sentences in the given rows."""
        order = np.arange(len(self.ids))
        order[list(rows)] = len(self.ids) + np.arange(len(rows))
        whole = joined([self.ids, self.vocabulary.intern(sentences).ids])
        return Interned(self.vocabulary, whole[order])

    def lists(self) -> list[list[str]]:
        """Each sentence as a list of words."""
        words = self.types.take(self.ids.values).tolist()
        return [words[part] for part in self.ids.slices()]
