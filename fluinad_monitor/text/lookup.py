"""Finding many 64-bit keys at once."""

import numpy as np

from fluinad_monitor.text.ragged import Array

_SCATTER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, for Fibonacci hashing.


class Hashed:
    """A hash table that finds the positions of many 64-bit keys in a sorted array at once.

    It is several times quicker than a binary search.
    A slot holds the place of one key. Its bits are inverted if other keys fall there too, and only
    those are searched for.

    >>> Hashed(np.array([2, 5, 9])).find(np.array([9, 3, 2, 10])).tolist()
    [2, -1, 0, -1]
    """

    def __init__(self, known: Array) -> None:
        self._known, self._bits = known, len(known).bit_length() + 1
        slots, places = self._slots(known), np.arange(len(known), dtype=np.int32)
        self._table = np.zeros(2**self._bits, np.int32)
        self._table[slots] = places
        crowded = slots[self._table[slots] != places]
        self._table[crowded] = ~self._table[crowded]

    def _slots(self, keys: Array) -> Array:
        return (keys.view(np.uint64) * _SCATTER >> np.uint64(64 - self._bits)).view(np.int64)

    def find(self, wanted: Array) -> Array:
        """The index of each wanted key in the sorted array, or -1 where it is missing."""
        known = self._known
        if not len(known):
            return np.full(len(wanted), -1)
        held = self._table.take(self._slots(wanted))
        places = np.maximum(held, ~held).astype(np.int64)
        rest = np.flatnonzero((held < 0) & (known.take(places) != wanted))
        places[rest] = np.minimum(np.searchsorted(known, wanted[rest]), len(known) - 1)
        return np.where(known.take(places) == wanted, places, -1)
