"""Word vectors from the training text alone.

Positive pointwise mutual information with nearby words is reduced by SVD. As in fastText, each
word then also takes on the meaning of its character n-grams, which draws a rare word towards its
inflections where its few contexts could not.
"""

import numpy as np
from scipy import sparse

from fluinad_monitor.models.lsi import truncated_svd
from fluinad_monitor.models.table import WordTable, quantize, unit_length
from fluinad_monitor.text.corpus import Corpus
from fluinad_monitor.text.ragged import Array, Ragged

MAX_WORDS = 100_000
DIMENSIONS = 200
WINDOW = 2
_CONTEXT_SMOOTHING = 0.75
_NGRAMS_PER_STEP = 200_000


def learn_vectors(corpus: Corpus, seed: int) -> WordTable:
    """Learn a vector for each of a corpus's commonest words."""
    kept = np.argsort(-np.bincount(corpus.sentences.values), kind="stable")[:MAX_WORDS]
    words = [corpus.words[i] for i in kept]
    counts = _cooccurrences(corpus.sentences, len(corpus.words))[kept][:, kept]
    u, singular_values = truncated_svd(_ppmi(counts), DIMENSIONS, seed)
    from_contexts = unit_length(u * np.sqrt(singular_values))
    return WordTable.of(
        words, quantize(from_contexts + unit_length(_from_spelling(words, from_contexts)))
    )


def _cooccurrences(sentences: Ragged, size: int) -> sparse.csr_matrix:
    counts = sparse.csr_matrix((size, size), dtype=np.float32)
    for gap in range(1, WINDOW + 1):
        same_sentence = sentences.positions[gap:] >= gap
        pairs = sentences.values[gap:][same_sentence], sentences.values[:-gap][same_sentence]
        counts += sparse.csr_matrix((np.ones(len(pairs[0]), np.float32), pairs), (size, size))
    return counts + counts.T


def _ppmi(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    totals = np.asarray(counts.sum(axis=1)).ravel()
    contexts = totals**_CONTEXT_SMOOTHING
    cells = counts.tocoo()
    odds = cells.data / totals[cells.row] * (contexts.sum() / contexts[cells.col])
    cells.data = np.maximum(np.log(odds), 0)
    cells.eliminate_zeros()
    return cells.tocsr()


def _from_spelling(words: list[str], vectors: Array) -> Array:
    """For each word, the sum over its 3- to 6-grams of the mean direction of words that hold it."""
    from sklearn.feature_extraction.text import CountVectorizer

    spelling = CountVectorizer(
        analyzer="char_wb", ngram_range=(3, 6), binary=True, dtype=np.float32
    )
    holds = spelling.fit_transform(words).tocsc()
    total = np.zeros_like(vectors)
    for start in range(0, holds.shape[1], _NGRAMS_PER_STEP):
        part = holds[:, start : start + _NGRAMS_PER_STEP]
        total += part @ unit_length(part.T @ vectors)
    return total
