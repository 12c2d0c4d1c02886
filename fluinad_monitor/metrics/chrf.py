"""chrF++ from 0 to 100, as sacrebleu defines it: character 6-grams, word bigrams and beta 2."""

from collections.abc import Sequence

import numpy as np

from fluinad_monitor.metrics.ngrams import clipped_matches, ngram_totals
from fluinad_monitor.text.ragged import Array, Ragged, ratio

CharactersAndWords = tuple[Ragged, Ragged]
_ORDERS = (6, 2)
_BETA = 2


def chrf_statistics(output: CharactersAndWords, references: Sequence[CharactersAndWords]) -> Array:
    """Output, reference and matching n-gram counts by segment and order, for the best reference."""
    candidates = np.stack([_statistics(output, reference) for reference in references])
    best: Array = candidates[chrf(candidates).argmax(axis=0), np.arange(len(output[0]))]
    return best


def _statistics(output: CharactersAndWords, reference: CharactersAndWords) -> Array:
    parts = []
    for ours, theirs, order in zip(output, reference, _ORDERS, strict=True):
        wanted = ngram_totals(theirs, order)
        written = ngram_totals(ours, order) * (wanted > 0)
        parts.append(np.stack([written, wanted, clipped_matches(ours, [theirs], order)], axis=-1))
    return np.concatenate(parts, axis=1)


def chrf(statistics: Array) -> Array:
    """The score of each segment's statistics, or of their sum."""
    written, wanted, matched = np.moveaxis(statistics, -1, 0)
    orders = ((written > 0) & (wanted > 0)).sum(axis=-1)
    precision = ratio(ratio(matched, written).sum(axis=-1), orders)
    recall = ratio(ratio(matched, wanted).sum(axis=-1), orders)
    return 100 * ratio((1 + _BETA**2) * precision * recall, _BETA**2 * precision + recall)
