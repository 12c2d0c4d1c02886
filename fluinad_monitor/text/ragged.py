"""Rows of different lengths in one flat array, so that a whole batch is one numpy operation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Ragged:
    """An array of rows of different lengths."""

    values: Array
    lengths: Array

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def starts(self) -> Array:
        """The index in `values` at which each row starts."""
        starts: Array = np.cumsum(self.lengths) - self.lengths
        return starts

    @cached_property
    def rows(self) -> Array:
        """The row of each value."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def positions(self) -> Array:
        """The place of each value within its row."""
        positions: Array = np.arange(len(self.values)) - self.starts[self.rows]
        return positions

    def __getitem__(self, rows: Array) -> "Ragged":
        lengths = self.lengths[rows]
        shift = np.repeat(self.starts[rows] - (np.cumsum(lengths) - lengths), lengths)
        return Ragged(self.values[np.arange(len(shift)) + shift], lengths)

    def slices(self) -> Iterator[slice]:
        """The slice of `values` that each row takes."""
        return map(slice, self.starts.tolist(), np.cumsum(self.lengths).tolist())

    def sums(self, values: Array) -> Array:
        """Each row's total of `values`, which is aligned with `self.values`."""
        return np.bincount(self.rows, weights=values, minlength=len(self))

    def sorted(self) -> "Ragged":
        """Sort each row in ascending order. Narrow row numbers make this quicker than lexsort."""
        by_value = np.argsort(self.values)
        rows = self.rows.astype(np.min_scalar_type(len(self)))[by_value]
        return Ragged(self.values[by_value[np.argsort(rows, kind="stable")]], self.lengths)

    def where(self, keep: Array) -> "Ragged":
        """Keep only the values that the flat mask `keep` selects."""
        return Ragged(self.values[keep], np.bincount(self.rows[keep], minlength=len(self)))


def joined(parts: Sequence[Ragged]) -> Ragged:
    """Concatenate several arrays of variable-length rows into one, keeping the rows' order."""
    values, lengths = zip(*((part.values, part.lengths) for part in parts), strict=True)
    return Ragged(np.concatenate(values), np.concatenate(lengths))


def repeats(whole: Ragged) -> Array:
    """Count, for each row of integers, the values that repeat an earlier one in that row.

    No value may be negative.

    >>> repeats(Ragged(np.array([7, 0, 7, 7, 7, 0]), np.array([4, 0, 2]))).tolist()
    [2, 0, 0]
    """
    base = int(whole.values.max(initial=0)) + 1
    cells = np.sort(whole.rows * base + whole.values)
    return np.bincount(cells[1:][cells[1:] == cells[:-1]] // base, minlength=len(whole))


def objects(items: Sequence[object]) -> Array:
    """Make an array with one cell for each item, even where the items are lists."""
    return np.fromiter(items, object, len(items))


def ratio(numerator: Array, denominator: Array) -> Array:
    """Divide two arrays, and give 0 wherever the denominator is 0."""
    zeros = np.zeros(np.shape(numerator))
    quotient: Array = np.divide(numerator, denominator, out=zeros, where=denominator != 0)
    return quotient
