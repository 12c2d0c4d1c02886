"""One number that ranks what a person should read first, and the likely kind of each error."""

from collections.abc import Mapping, Sequence

import numpy as np

from fluinad_monitor.metrics.analysis import Columns
from fluinad_monitor.text.ragged import Array

KINDS = ("source copied", "looping", "content dropped", "content added", "unrelated")
REFERENCE_PARTS = ("bvss_reference", "encoder_reference")
SOURCE_PARTS = ("xam", "encoder_source")
# The share of repeated bigrams in a sentence said twice, which is as bad as an unrelated one.
_SAID_TWICE = 0.5


def risk(scores: Columns, anchors: Mapping[str, Sequence[float]]) -> Array:
    """The mean of the similarities' shortfalls, plus a term for repetition.

    `anchors` holds each similarity's mean on right and on mismatched calibration pairs. They put a
    shortfall at 0 for a right translation and at 1 for an unrelated sentence, whatever else is in
    the file.
    """
    # The encoder looks at the source if it can, as a second opinion that a bad reference spares.
    encoder = "encoder_source" if "encoder_source" in scores else "encoder_reference"
    names = [name for name in ("bvss_reference", encoder) if name in scores] or ["xam"]
    shortfalls = []
    for name in names:
        right, mismatched = anchors[name]
        shortfalls.append((right - scores[name]) / max(right - mismatched, 0.01))
    # A copy is a perfect match for its source, so no similarity can be relied on to catch it.
    shortfall = np.mean(shortfalls, axis=0)
    shortfall[scores["copied"]] = np.maximum(shortfall[scores["copied"]], 1)
    total: Array = shortfall + scores["repetition"] / _SAID_TWICE
    return total


def kinds(scores: Columns, inadequate: Array, thresholds: Mapping[str, float]) -> Array:
    """The first of KINDS that fits each segment, or None where nothing is wrong."""
    dropped = added = np.zeros_like(inadequate)
    if "bvss" in scores:
        # One side is covered better than chance would have it, and better than the other side is.
        system, reference = scores["bvss_system"], scores["bvss_reference"]
        dropped = system > np.maximum(reference, thresholds["bvss_system"])
        added = reference > np.maximum(system, thresholds["bvss_reference"])
    dropped = dropped | (scores["length"] == 0)
    tests = [scores["copied"], scores["looping"], inadequate & dropped, inadequate & added]
    first_fit = np.select([*tests, inadequate], range(len(KINDS)), len(KINDS))
    return np.array([*KINDS, None], object).take(first_fit)
