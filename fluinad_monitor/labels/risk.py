"""One number that ranks what a person should read first."""

import numpy as np

from fluinad_monitor.labels.label import Verdicts
from fluinad_monitor.text.ragged import Array

# The share of repeated bigrams in a sentence said twice, which is as bad as an unrelated one.
_SAID_TWICE = 0.5
# Each part is the first of its scores that is at hand. A model looks at the source if it can, as a
# second opinion that a bad reference spares.
_PARTS = (
    ("bvss_reference",),
    ("lexicon",),
    ("encoder_source", "encoder_reference"),
    ("judge_source", "judge_reference"),
)


def risk(verdicts: Verdicts) -> Array:
    """The mean of the similarities' shortfalls, plus a term for repetition.

    A profile's anchors put a shortfall at 0 for a right translation and at 1 for an unrelated
    sentence, whatever else is in the file.
    """
    scores, copied = verdicts.scores, verdicts["copied"]
    chosen = (next(filter(verdicts.has_scale_for, choices), None) for choices in _PARTS)
    shortfall = np.mean(
        [verdicts.shortfall(n) for n in list(filter(None, chosen)) or ["xam"]], axis=0
    )
    # A copy is a perfect match for its source, so no similarity can be relied on to catch it.
    shortfall[copied] = np.maximum(shortfall[copied], 1)
    total: Array = shortfall + scores["repetition"] / _SAID_TWICE
    return total
