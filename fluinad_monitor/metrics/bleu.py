"""BLEU from 0 to 100, by sacrebleu's formula, over statistics that add up across segments.

The metric here is that of the FI rule, on folded text: normalised and in lower case.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from sacrebleu.metrics import bleu

from fluinad_monitor.metrics.metric import (
    REFERENCE,
    CorpusScore,
    Metric,
    Prominence,
    Score,
    Segments,
)
from fluinad_monitor.metrics.ngrams import clipped_matches, ngram_totals
from fluinad_monitor.text.ragged import Array, Ragged

_ORDER = 4


def bleu_statistics(output: Ragged, references: Sequence[Ragged]) -> Array:
    """Count what BLEU needs, with a row for each segment.

    A row has the output's length, the closest reference length, and the matches and totals by
    order.
    """
    lengths = np.sort([reference.lengths for reference in references], axis=0)
    closest = lengths[np.abs(lengths - output.lengths).argmin(axis=0), np.arange(len(output))]
    matches = clipped_matches(output, references, _ORDER)
    return np.column_stack([output.lengths, closest, matches, ngram_totals(output, _ORDER)])


def sentence_bleu(statistics: Array) -> Array:
    """Each segment's BLEU as `sacrebleu.sentence_bleu` gives it, from `bleu_statistics`.

    That is with exponential smoothing and effective order.
    """
    return np.array([_bleu(tuple(row), True) for row in statistics.tolist()])


def corpus_bleu(summed: Array) -> float:
    """The BLEU of a whole test set, from the sum of its segments' statistics."""
    return _bleu(tuple(summed.tolist()), False)


@lru_cache(2**15)
def _bleu(row: tuple[int, ...], effective_order: bool) -> float:
    matches, totals = list(row[2 : 2 + _ORDER]), list(row[2 + _ORDER :])
    result = bleu.BLEU.compute_bleu(matches, totals, row[0], row[1], "exp", None, effective_order)
    return min(result.score, 100.0)


def _statistics(segments: Segments) -> Array:
    return bleu_statistics(segments.output.tokens, [side.tokens for side in segments.references])


BLEU = Metric(
    [Score("bleu", "BLEU", (0, 100), prominence=Prominence.HEADLINE, calibrated=True)],
    lambda segments: {"bleu": sentence_bleu(segments.once(_statistics))},
    needs=[REFERENCE],
    references="together",
    corpus=CorpusScore("bleu_folded", _statistics, corpus_bleu),
)
