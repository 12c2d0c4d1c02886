"""Two failures that a language model does not notice: loops, and a source copied through."""

import numpy as np

from fluinad_monitor.metrics.ngrams import clipped_matches
from fluinad_monitor.text.keys import is_word
from fluinad_monitor.text.ragged import Array, Ragged, distinct, ratio

LOOP_SHARE = 0.25
LOOP_REPEATS = 2
COPY_SHARE = 0.8


def repeated_bigrams(tokens: Ragged) -> Array:
    """How many of each sentence's bigrams have already occurred in it."""
    types, ids = np.unique(tokens.values, return_inverse=True)
    pairs = Ragged(np.roll(ids, 1) * len(types) + ids, tokens.lengths).where(tokens.positions > 0)
    repeats: Array = pairs.lengths - distinct([pairs]).lengths
    return repeats


def repetition(repeats: Array, licensed: Array, lengths: Array) -> dict[str, Array]:
    """The share of bigrams that repeat beyond what the reference licenses, and whether it loops."""
    excess = np.maximum(repeats - licensed, 0)
    share = ratio(excess, np.maximum(lengths - 1, 0))
    return {"repetition": share, "looping": (share >= LOOP_SHARE) & (excess >= LOOP_REPEATS)}


def copies(tokens: Ragged, source: Ragged) -> Array:
    """Whether nearly all of each sentence's words come straight from its source."""
    words = tokens.where(is_word(tokens.values))
    return ratio(clipped_matches(words, [source], 1)[:, 0], words.lengths) > COPY_SHARE
