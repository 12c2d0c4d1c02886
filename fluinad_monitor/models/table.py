"""A vector for each word, memory-mapped so that only the vectors in use are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from fluinad_monitor.text.keys import word_key
from fluinad_monitor.text.lookup import Hashed
from fluinad_monitor.text.ragged import Array, Ragged, ratio


@dataclass(frozen=True)
class WordTable:
    """A table of word vectors."""

    index: Array  # Sorted word keys, and under them the row of each.
    matrix: Array

    @classmethod
    def of(cls, words: Sequence[str], matrix: Array) -> "WordTable":
        """Make a table in which `words[i]` has row `i` of the matrix."""
        return cls.of_rows({word: row for row, word in enumerate(words)}, matrix)

    @classmethod
    def of_rows(cls, rows: dict[str, int], matrix: Array) -> "WordTable":
        """Make a table from each word's row number in the matrix."""
        keys = np.fromiter(map(word_key, rows), np.int64)
        index = np.stack([keys, np.fromiter(rows.values(), np.int64)])
        return cls(np.ascontiguousarray(index[:, np.argsort(keys)]), matrix)

    @classmethod
    def load(cls, folder: Path, name: str) -> "WordTable":
        """Open a table that `save` wrote, memory-mapped."""
        index, matrix = (
            np.asarray(np.load(folder / f"{name}{part}.npy", mmap_mode="r"))
            for part in (".index", "")
        )
        return cls(index, matrix)

    def save(self, folder: Path, name: str) -> "WordTable":
        """Write the table, and return it memory-mapped, so that this one can be freed."""
        np.save(folder / f"{name}.index.npy", self.index)
        np.save(folder / f"{name}.npy", self.matrix)
        return self.load(folder, name)

    @cached_property
    def _hashed(self) -> Hashed:
        return Hashed(self.index[0])

    def rows(self, keys: Array) -> Array:
        """The row of each key, or -1."""
        places = self._hashed.find(keys)
        places[places >= 0] = self.index[1, places[places >= 0]]
        return places

    def gather(self, keys: Array) -> tuple[Array, Array]:
        """The vectors of the distinct keys, zero for an unknown one, and each key's place there."""
        types, places = np.unique(keys, return_inverse=True)
        rows = self.rows(types)
        if not len(self.matrix):
            return np.zeros((len(types), self.matrix.shape[1]), np.float32), places
        vectors = self.matrix.take(rows, axis=0).astype(np.float32, copy=False)
        vectors[rows < 0] = 0
        return vectors, places

    def sums(self, sentences: Ragged) -> Array:
        """The sum of each sentence's word vectors."""
        if self.matrix.dtype == np.float32 and len(self.matrix):  # It can be used where it lies.
            vectors, places = self.matrix, self.rows(sentences.values)
        else:
            vectors, places = self.gather(sentences.values)
        cells = (places >= 0).astype(np.float32), np.maximum(places, 0)
        bounds = np.append(sentences.starts, len(places))
        counts = sparse.csr_matrix((*cells, bounds), shape=(len(sentences), len(vectors)))
        return np.asarray(counts @ vectors)


# Word vectors are stored as integers of this length. Every partial sum of a dot product is then an
# integer under 2**24, which float32 holds exactly, so no score depends on the BLAS or on batching.
VECTOR_LENGTH = 4000


def unit_length(vectors: Array) -> Array:
    """Scale each row to a length of 1. A zero vector stays as it is."""
    scaled: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return scaled


def quantize(vectors: Array) -> Array:
    """Scale each row to `VECTOR_LENGTH`, and round it to 16-bit integers."""
    integers: Array = np.rint(unit_length(vectors) * VECTOR_LENGTH).astype(np.int16)
    return integers


def cosine(left: Array, right: Array) -> Array:
    """The cosine of each row of `left` with that row of `right`, or 0 for a zero vector."""

    def dot(a: Array, b: Array) -> Array:
        return np.asarray((a * b).sum(axis=1), np.float64)

    return np.clip(ratio(dot(left, right), np.sqrt(dot(left, left) * dot(right, right))), -1, 1)
