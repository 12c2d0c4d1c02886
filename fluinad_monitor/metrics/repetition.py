"""How much of an output is said again, which a language model does not notice."""

import numpy as np

from fluinad_monitor.metrics.metric import Columns, Metric, Score, Segments
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.text.ragged import Array, Ragged, distinct, ratio


@feature
def _repeated_bigrams(sentences: Sentences) -> Array:
    """How many of each sentence's bigrams have already occurred in it."""
    tokens = sentences.tokens
    types, ids = np.unique(tokens.values, return_inverse=True)
    pairs = Ragged(np.roll(ids, 1) * len(types) + ids, tokens.lengths).where(tokens.positions > 0)
    repeats: Array = pairs.lengths - distinct([pairs]).lengths
    return repeats


def excess_repeats(segments: Segments) -> Array:
    """The output's repeated bigrams, beyond as many as a reference has."""
    repeats = _repeated_bigrams(segments.output)
    licensed = np.max([0 * repeats, *map(_repeated_bigrams, segments.references)], axis=0)
    excess: Array = np.maximum(repeats - licensed, 0)
    return excess


def _compute(segments: Segments) -> Columns:
    bigrams = np.maximum(segments.output.tokens.lengths - 1, 0)
    return {"repetition": ratio(excess_repeats(segments), bigrams)}


REPETITION = Metric([Score("repetition", higher_is_better=False)], _compute)
