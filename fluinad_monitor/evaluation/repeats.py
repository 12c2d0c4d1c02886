"""Segments that come more than once. Forty copies of a sentence are one piece of evidence."""

from hashlib import blake2b

import numpy as np

from fluinad_monitor.metrics.metric import Columns
from fluinad_monitor.text.ragged import Array

REPEATED = "repeated"  # Among a record's flags, the segments that are copies of an earlier one.


def segment_key(source: str | None, reference: str | None, language: str | None) -> int:
    """Hash a segment's source, or else its reference, so that duplicate segments can be found.

    In a mixture of target languages, one source is a different segment in each.
    """
    text = f"{language}\n{source or reference}".casefold()
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), "little", signed=True)


def segment_keys(columns: Columns) -> Array:
    """Hash each segment of a batch with `segment_key`, so that duplicates have equal numbers."""
    absent = [None] * len(columns["line"])
    texts = (columns.get(name, absent) for name in ("source", "reference", "language"))
    return np.fromiter(map(segment_key, *texts), np.int64)


def is_repeat(keys: Array) -> Array:
    """Whether each segment is a copy of an earlier one.

    >>> is_repeat(np.array([7, 3, 7])).tolist()
    [False, False, True]
    """
    repeats = np.ones(len(keys), bool)
    repeats[np.unique(keys, return_index=True)[1]] = False
    return repeats


def mean_of_copies(keys: Array, values: Array) -> Array:
    """Average `values` over the duplicates of each distinct segment, which have equal `keys`.

    >>> mean_of_copies(np.array([7, 3, 7]), np.array([1, 1, 0])).tolist()
    [1.0, 0.5]
    """
    groups = np.unique(keys, return_inverse=True)[1]
    means: Array = np.bincount(groups, values) / np.bincount(groups)
    return means
