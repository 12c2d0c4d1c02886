"""Clipped n-gram matches for a whole batch, which is most of the work of BLEU and chrF.

sacrebleu counts them one segment at a time. Here one sort brings equal n-grams of every order
together, which is what leaves time for the other metrics.
"""

import sys
from collections.abc import Sequence

import numpy as np

from fluinad_monitor.text.ragged import Array, Ragged

_SYMBOLS_IN_CACHE = 2**14


def ngram_totals(sentences: Ragged, order: int) -> Array:
    """Count each sentence's n-grams, with a column for each order from 1 to `order`."""
    totals: Array = np.maximum(sentences.lengths[:, None] - np.arange(order), 0)
    return totals


def clipped_matches(output: Ragged, references: Sequence[Ragged], order: int) -> Array:
    """Count the output's n-grams that a reference has too, by segment and order.

    As in BLEU, an n-gram counts at most as often as one reference has it.
    """
    pieces = 1 + len(output.values) // _SYMBOLS_IN_CACHE
    parts = np.array_split(np.arange(len(output)), pieces)
    return np.concatenate(
        [_matches(output[rows], [side[rows] for side in references], order) for rows in parts]
    )


def _matches(output: Ragged, references: Sequence[Ragged], order: int) -> Array:
    matches = np.zeros((len(output), order), np.int64)
    if not len(output.values):
        return matches
    sides = [output, *references]
    symbols = _number_from_one(np.concatenate([side.values for side in sides]))
    lengths = np.concatenate([side.lengths for side in sides])
    ends = np.cumsum(lengths)
    owner = np.repeat(np.arange(len(sides)), [len(side.values) for side in sides])
    symbol_bits, owner_bits = int(symbols.max()).bit_length(), len(references).bit_length()
    row_ends = np.cumsum(sum(side.lengths for side in sides))

    # A key packs a position's row and as many of its next symbols as fit, with 0 past the end.
    keys, done = np.repeat(np.tile(np.arange(len(output)), len(sides)), lengths), 0
    while done < order:
        if done:
            keys = np.unique(keys, return_inverse=True)[1]
        room = (63 - int(keys.max()).bit_length() - owner_bits) // symbol_bits
        orders = range(done, min(done + room, order))
        done = orders.stop
        for n in orders:
            ahead = np.roll(symbols, -n)
            for back in range(1, n + 1):
                ahead[ends[lengths >= back] - back] = 0
            keys <<= symbol_bits
            keys |= ahead
        ordered = np.sort(keys << owner_bits | owner)
        seen = np.zeros((len(sides), len(keys) + 1), np.int32)
        owners = ordered & ((1 << owner_bits) - 1)
        np.cumsum(owners == np.arange(len(sides))[:, None], axis=1, out=seen[:, 1:])
        ordered >>= owner_bits
        for n in reversed(orders):
            matches[:, n] = _shared(ordered, seen, row_ends, (1 << symbol_bits) - 1)
            ordered >>= symbol_bits
    return matches


def _shared(ngrams: Array, seen: Array, row_ends: Array, last_symbol: int) -> Array:
    """Each row's clipped count, from its sorted n-grams and each side's running count of them."""
    same = np.zeros(len(ngrams) + 1, bool)
    np.equal(ngrams[1:], ngrams[:-1], out=same[1:-1])
    # Only an n-gram that is there more than once can match.
    first, last = np.flatnonzero(same[1:] != same[:-1]).reshape(-1, 2).T
    counts = seen.take(last + 1, axis=1) - seen.take(first, axis=1)
    clipped = np.minimum(counts[0], counts[1:].max(axis=0)) * (ngrams[first] & last_symbol > 0)
    running = np.append(0, np.cumsum(clipped))
    return np.diff(running[np.searchsorted(first, row_ends)], prepend=0)


def _number_from_one(values: Array) -> Array:
    """Give equal values equal small numbers, from 1 up, so that several fit in one key."""
    if values.min() >= 0 and values.max() <= sys.maxunicode:  # Characters need no sorting.
        numbers: Array = np.cumsum(np.bincount(values) > 0, dtype=np.int32)[values]
        return numbers
    return np.unique(values, return_inverse=True)[1].astype(np.int32) + 1
