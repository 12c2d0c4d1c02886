"""The fluency scores of Martindale et al. (2019), equations 1 to 6, and SLOR. Higher is better."""

import math

import numpy as np

from fluinad_monitor.metrics.metric import Columns, Metric, Score, Segments
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.language_model import LANGUAGE_MODEL
from fluinad_monitor.text.keys import is_word
from fluinad_monitor.text.ragged import Array, Ragged, ratio

FLUENCY_SCORES = (
    "mean_lp",
    "norm_lp",
    "word_lp_min_1",
    "word_lp_min_2",
    "word_lp_25",
    "word_lp_50",
    "word_lp_mean",
    "word_lp_mid",
    "slor",
)


def fluency_scores(ngram: Ragged, unigram: Array) -> dict[str, Array]:
    """Compute each sentence's fluency scores from its words' log10 probabilities.

    The WordLP scores are means over ranges of the sorted values of -log p5(w) / log p1(w).
    NormLP is negated, so that it points the same way as the others.

    >>> scores = fluency_scores(Ragged(np.array([-1., -3.]), np.array([2])), np.array([-2., -3.]))
    >>> float(scores["mean_lp"][0]), float(scores["word_lp_mid"][0]), float(scores["slor"][0])
    (-2.0, -0.75, 0.5)
    """
    n = ngram.lengths
    unigram = np.minimum(unigram, -1e-6)
    total, unigram_total = ngram.sums(ngram.values), ngram.sums(unigram)
    word_lp = -ngram.values / unigram
    word_lp = Ragged(word_lp, n).sorted().values

    def mean_of_ranks(first: Array, stop: Array) -> Array:
        inside = (ngram.positions >= first[ngram.rows]) & (ngram.positions < stop[ngram.rows])
        mean: Array = ngram.sums(word_lp * inside) / (stop - first)
        return mean

    lowest = np.zeros_like(n)
    return {
        "mean_lp": total / n,  # Mean LP, equation 1.
        "norm_lp": -total / unigram_total,  # Norm LP, equation 2, negated.
        "word_lp_min_1": word_lp[ngram.starts],  # Word LPmin_n, equation 3.
        "word_lp_min_2": word_lp[ngram.starts + (n > 1)],
        "word_lp_25": mean_of_ranks(lowest, (n + 3) // 4),  # Word LP_n%, equation 4.
        "word_lp_50": mean_of_ranks(lowest, (n + 1) // 2),
        "word_lp_mean": mean_of_ranks(lowest, n),  # Word LP_mean, equation 5.
        "word_lp_mid": mean_of_ranks(n // 4, n - n // 4),  # Word LP_mid, equation 6.
        "slor": (total - unigram_total) / n,  # The syntactic log-odds ratio.
    }


@feature
def fluency_of(sentences: Sentences) -> Array:
    """Score each sentence's fluency with the n-gram language model, and count unknown words."""
    scored = sentences.models[LANGUAGE_MODEL].score(sentences.interned, sentences.words)
    tokens, words = sentences.tokens, is_word(sentences.tokens.values)
    columns = fluency_scores(scored.ngram, scored.unigram)
    columns |= {"words": tokens.sums(words), "unknown_words": tokens.sums(words & scored.unknown)}
    columns["unknown_share"] = ratio(columns["unknown_words"], columns["words"])
    records = np.empty(len(sentences), [(name, float) for name in columns])
    for name, column in columns.items():
        records[name] = column
    return records


def _compute(segments: Segments) -> Columns:
    records = fluency_of(segments.output)
    scores = {name: records[name] for name in (*FLUENCY_SCORES, "unknown_share")}
    return scores | {"length": segments.output.tokens.lengths}


FLUENCY = Metric(
    [
        *(Score(name, bounds=(-math.inf, math.inf)) for name in FLUENCY_SCORES),
        Score("unknown_share", higher_is_better=False),
        Score("length", bounds=(0, math.inf)),
    ],
    _compute,
    needs=[LANGUAGE_MODEL],
)
