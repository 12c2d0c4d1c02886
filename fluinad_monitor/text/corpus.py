"""Training text in bounded memory: a seeded sample of the lines, and that sample as numbers."""

import heapq
import random
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from fluinad_monitor.text.ragged import Ragged

T = TypeVar("T")


class Sample(Generic[T]):
    """A random sample of a stream of items, such as lines, kept within a total size.

    The sample is uniform. Each item has a weight, and the weights add up to at most `budget`.
    """

    def __init__(self, budget: int, seed: int) -> None:
        self._budget = budget
        self._random = random.Random(seed).random
        self._heap: list[tuple[float, int, int, T]] = []
        self._cutoff = self._ticket = 0.0
        self.weight = 0
        self.offered = 0

    def wants_next(self) -> bool:
        """Draw the next item's lot, and say whether to `add` it. An unwanted item costs no work."""
        self.offered += 1
        self._ticket = self._random()
        return self._ticket >= self._cutoff

    def add(self, item: T, weight: int = 1) -> None:
        """Add the item that `wants_next` accepted, and drop others to stay within the budget."""
        heapq.heappush(self._heap, (self._ticket, self.offered, weight, item))
        self.weight += weight
        while self.weight > self._budget:
            self._cutoff, _, dropped, _ = heapq.heappop(self._heap)
            self.weight -= dropped

    def offer(self, items: Iterable[T]) -> None:
        """Sample from a stream of items that each weigh 1."""
        for item in items:
            if self.wants_next():
                self.add(item)

    @property
    def complete(self) -> bool:
        """Whether the sample still holds every item that was offered."""
        return self._cutoff == 0

    def in_order(self) -> list[T]:
        """The sampled items, in the order in which they came."""
        return [entry[3] for entry in sorted(self._heap, key=lambda entry: entry[1])]

    def shuffled(self) -> list[T]:
        """The sampled items, in a random order that the seed fixes."""
        return [entry[3] for entry in sorted(self._heap)]


@dataclass(frozen=True)
class Corpus:
    """Tokenised text, stored as a list of distinct words and each sentence's word numbers."""

    words: list[str]
    sentences: Ragged

    @classmethod
    def of(cls, sentences: Iterable[list[str]]) -> "Corpus":
        """Number the words of tokenised sentences, in the order in which they first come."""
        index: defaultdict[str, int] = defaultdict(lambda: len(index))
        ids, lengths = array("i"), array("q")
        for tokens in sentences:
            ids.extend(map(index.__getitem__, tokens))
            lengths.append(len(tokens))
        return cls(list(index), Ragged(np.asarray(ids), np.asarray(lengths)))
