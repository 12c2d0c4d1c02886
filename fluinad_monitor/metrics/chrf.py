"""chrF from 0 to 100, as sacrebleu defines it: character 6-grams and beta 2.

The metric here is chrF++, which adds word bigrams, on folded text: normalised and in lower case.
"""

import string
from collections.abc import Sequence

import numpy as np

from fluinad_monitor.metrics.metric import REFERENCE, CorpusScore, Metric, Score, Segments
from fluinad_monitor.metrics.ngrams import clipped_matches, ngram_totals
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.text.keys import code_points, token_keys
from fluinad_monitor.text.pipeline import UNKNOWN
from fluinad_monitor.text.ragged import Array, Ragged, ratio

CharactersAndWords = Sequence[Ragged]  # Plain chrF has only the characters.
_ORDERS = (6, 2)
_BETA = 2


def chrf_statistics(output: CharactersAndWords, references: Sequence[CharactersAndWords]) -> Array:
    """Count the n-grams that chrF needs: the output's, its best reference's, and the matches.

    The counts are by segment and n-gram order.
    """
    candidates = np.stack([_against(output, reference) for reference in references])
    best: Array = candidates[chrf(candidates).argmax(axis=0), np.arange(len(output[0]))]
    return best


def _against(output: CharactersAndWords, reference: CharactersAndWords) -> Array:
    parts = []
    for ours, theirs, order in zip(output, reference, _ORDERS, strict=False):
        wanted = ngram_totals(theirs, order)
        written = ngram_totals(ours, order) * (wanted > 0)
        parts.append(np.stack([written, wanted, clipped_matches(ours, [theirs], order)], axis=-1))
    return np.concatenate(parts, axis=1)


def chrf(statistics: Array) -> Array:
    """Compute chrF from each segment's statistics, or from their sum."""
    written, wanted, matched = np.moveaxis(statistics, -1, 0)
    orders = ((written > 0) & (wanted > 0)).sum(axis=-1)
    precision = ratio(ratio(matched, written).sum(axis=-1), orders)
    recall = ratio(ratio(matched, wanted).sum(axis=-1), orders)
    return 100 * ratio((1 + _BETA**2) * precision * recall, _BETA**2 * precision + recall)


def _split_mark(token: str) -> list[str]:
    """Split one mark off a token as chrF++ does: from its end, as in `pre-`, or else its start."""
    if len(token) == 1 or token == UNKNOWN or token.strip(string.punctuation) == token:
        return [token]
    return [token[:-1], token[-1]] if token[-1] in string.punctuation else [token[0], token[1:]]


@feature
def _words(sentences: Sentences) -> Ragged:
    return token_keys(sentences.interned.split(_split_mark), output=sentences.role == "output")


@feature
def _characters(sentences: Sentences) -> Ragged:
    return code_points(sentences.words, output=sentences.role == "output")


def _statistics(segments: Segments) -> Array:
    output, *references = (
        (_characters(side), _words(side)) for side in (segments.output, *segments.references)
    )
    return chrf_statistics(output, references)


CHRF = Metric(
    [Score("chrf", "chrF", (0, 100), calibrated=True)],
    lambda segments: {"chrf": chrf(segments.once(_statistics))},
    needs=[REFERENCE],
    references="together",
    corpus=CorpusScore("chrf_folded", _statistics, lambda summed: float(chrf(summed))),
)
