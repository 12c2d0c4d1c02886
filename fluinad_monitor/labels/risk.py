"""One number that ranks what a person should read first."""

import numpy as np

from fluinad_monitor.labels.label import Verdicts
from fluinad_monitor.text.ragged import Array

# The share of repeated bigrams in a sentence said twice, which is as bad as an unrelated one.
_SAID_TWICE = 0.5


def risk(verdicts: Verdicts) -> Array:
    """The mean of the similarities' shortfalls, plus a term for repetition.

    A profile's anchors put a shortfall at 0 for a right translation and at 1 for an unrelated
    sentence, whatever else is in the file.
    """
    scores, copied = verdicts.scores, verdicts["copied"]
    # The encoder looks at the source if it can, as a second opinion that a bad reference spares.
    encoder = "encoder_source" if "encoder_source" in scores else "encoder_reference"
    names = [name for name in ("bvss_reference", encoder) if name in scores] or ["xam"]
    shortfalls = []
    for name in names:
        right, mismatched = verdicts.standard.anchors[name]
        shortfalls.append((right - scores[name]) / max(right - mismatched, 0.01))
    # A copy is a perfect match for its source, so no similarity can be relied on to catch it.
    shortfall = np.mean(shortfalls, axis=0)
    shortfall[copied] = np.maximum(shortfall[copied], 1)
    total: Array = shortfall + scores["repetition"] / _SAID_TWICE
    return total
