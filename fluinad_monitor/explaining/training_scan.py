"""One pass over training text, for what it holds of a dev set's words and sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fluinad_monitor.data.pairs import words_of
from fluinad_monitor.progress import counting
from fluinad_monitor.readers.lines import TrainerFile
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.run.trainer import Texts
from fluinad_monitor.text.corpus import Sample
from fluinad_monitor.text.interned import Interned
from fluinad_monitor.text.pipeline import tidy
from fluinad_monitor.text.ragged import Array

NEAR = 0.5
_NEIGHBOURS = 5
_PAIRS_A_STEP = 5_000
_SAMPLE_PAIRS = 30_000


class TrainingPair(NamedTuple):
    """A source and target sentence of the training text, with their file and line number."""

    file: str  # The source side's.
    line: int
    source: str
    target: str


class Nearest:
    """Finds the training sentences most like each query sentence, by weighted word overlap.

    The measure is Dice's coefficient.

    A word weighs more the fewer `background` sentences have it, and most if none has.
    """

    def __init__(self, queries: Sequence[str], background: Sequence[str]) -> None:
        words = words_of([*queries, *background])
        self._index = {word: place for place, word in enumerate(words.types)}
        held = _holds(words)[len(queries) :].getnnz(axis=0)
        self._weights = np.log((len(background) + 2) / (np.append(held, 0) + 1))
        self._queries, self._sizes = self._weighted(words[np.arange(len(queries))])
        self.found: list[list[tuple[float, TrainingPair]]] = [[] for _ in queries]

    def _weighted(self, sentences: Interned) -> tuple[sparse.csr_matrix, Array]:
        """Which known words each sentence holds, and the weight of all its words."""
        places = np.array([self._index.get(word, -1) for word in sentences.types], int)
        holds, known = _holds(sentences), np.flatnonzero(places >= 0)
        shape = len(places), len(self._index)
        renumber = sparse.csr_matrix((np.ones(len(known)), (known, places[known])), shape)
        return holds @ renumber, holds @ self._weights[places]

    def similarity(self, sentences: Interned) -> Array:
        """Compare each query with each sentence: a row for a query, and a column for a sentence."""
        holds, sizes = self._weighted(sentences)
        shared = (self._queries @ sparse.diags(self._weights[:-1]) @ holds.T).toarray()
        dice: Array = 2 * shared / np.maximum(self._sizes[:, None] + sizes, 1e-9)
        return dice

    def offer(self, sentences: Interned, pairs: Sequence[TrainingPair]) -> None:
        """Keep those of these training pairs that are among the nearest to any query so far."""
        for query, row in enumerate(self.similarity(sentences)):
            near = np.flatnonzero(row >= NEAR)
            new = [(float(row[n]), pairs[n]) for n in near[np.argsort(-row[near])[:_NEIGHBOURS]]]
            self.found[query] = nlargest(_NEIGHBOURS, self.found[query] + new, lambda hit: hit[0])


def _holds(sentences: Interned) -> sparse.csr_matrix:
    ids, shape = sentences.ids, (len(sentences.ids), len(sentences.types))
    cells = np.ones(len(ids.values), bool), (ids.rows, ids.values)
    return sparse.csr_matrix(cells, shape).astype(float)


@dataclass(frozen=True)
class Scan:
    """The training text's number of pairs, its counts of dev set words, and a sample of pairs."""

    pairs: int
    counts: Counter[str]  # Of the dev sources' words.
    sample: list[TrainingPair]  # Of the first corpus, in random order.


def scan(
    corpora: Sequence[Texts], reader: Reader, words: set[str], sources: Nearest, targets: Nearest
) -> Scan:
    """Read the training text once, to count `words`, sample pairs and find similar sentences.

    The searches `sources` and `targets` collect those sentences.

    The memory that this takes depends on the dev set alone.
    """
    counts, sample, total = Counter[str](), Sample[TrainingPair](_SAMPLE_PAIRS, seed=1), 0
    for texts in corpora:
        pairs = iter(counting(_pairs(texts, reader), "Reading the training text"))
        while step := list(islice(pairs, _PAIRS_A_STEP)):
            total += len(step)
            for pair in step if texts is corpora[0] else ():
                if sample.wants_next():
                    sample.add(pair)
            theirs = words_of([pair.source for pair in step])
            seen = zip(theirs.types, np.bincount(theirs.ids.values).tolist(), strict=False)
            counts.update({word: count for word, count in seen if word in words})
            sources.offer(theirs, step)
            targets.offer(words_of([pair.target for pair in step]), step)
    return Scan(total, counts, sample.shuffled())


def _pairs(texts: Texts, reader: Reader) -> Iterator[TrainingPair]:
    for line, row in enumerate(reader.files(list(map(TrainerFile, texts))), 1):
        yield TrainingPair(str(texts[0]), line, *map(tidy, row))
