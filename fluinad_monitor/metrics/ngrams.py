"""Clipped n-gram matches for a whole batch, which is most of the work of BLEU and chrF.

sacrebleu counts them one segment at a time. Here one sort brings equal n-grams of every order
together, which is what leaves time for the other metrics.
"""

import sys
from collections.abc import Sequence

import numpy as np

from fluinad_monitor.text.ragged import Array, Ragged


def ngram_totals(sentences: Ragged, order: int) -> Array:
    totals: Array = np.maximum(sentences.lengths[:, None] - np.arange(order), 0)
    return totals


def clipped_matches(output: Ragged, references: Sequence[Ragged], order: int) -> Array:
    """For each segment and order, the output's n-grams that a reference has as often."""
    matches = np.zeros((len(output), order), np.int64)
    if not len(output.values):
        return matches
    sides = [output, *references]
    symbols = _number_from_one(np.concatenate([side.values for side in sides]))
    rows = np.concatenate([side.rows for side in sides])
    remaining = np.concatenate([side.lengths[side.rows] - side.positions for side in sides])
    # Column n holds the symbol n places ahead, or 0 past the end of the sentence.
    columns = [np.roll(symbols, -n) * (remaining > n) for n in range(order)]

    by_ngram = np.argsort(_sort_keys(rows, columns))
    rows = rows[by_ngram]
    owner = np.repeat(np.arange(len(sides), dtype=np.int16), [len(s.values) for s in sides])
    seen = np.zeros((len(sides), len(rows) + 1), np.int32)
    np.cumsum(owner[by_ngram] == np.arange(len(sides))[:, None], axis=1, out=seen[:, 1:])
    is_bound = np.ones(len(rows) + 1, bool)
    is_bound[1:-1] = rows[1:] != rows[:-1]
    for n, column in enumerate(columns):
        column = column[by_ngram]
        is_bound[1:-1] |= column[1:] != column[:-1]
        bounds = np.flatnonzero(is_bound)
        counts = np.diff(seen.take(bounds, axis=1))
        clipped = np.minimum(counts[0], counts[1:].max(axis=0)) * (column[bounds[:-1]] > 0)
        matches[:, n] = np.bincount(rows[bounds[:-1]], clipped, len(output))
    return matches


def _number_from_one(values: Array) -> Array:
    if values.min() >= 0 and values.max() <= sys.maxunicode:  # Characters need no sorting.
        numbers: Array = np.cumsum(np.bincount(values) > 0, dtype=np.int32)[values]
        return numbers
    return np.unique(values, return_inverse=True)[1].astype(np.int32) + 1


def _sort_keys(rows: Array, columns: list[Array]) -> Array:
    """One integer for each position that sorts like (row, symbol, next symbol, ...)."""
    base = int(columns[0].max()) + 1
    keys = rows.astype(np.int64)
    for column in columns:
        if (int(keys.max()) + 1) * base >= 2**63:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * base + column
    return keys
