"""Bag-of-Vectors Sentence Similarity: Martindale et al. (2019), equations 9 to 11."""

import numpy as np

from fluinad_monitor.metrics.metric import REFERENCE, Columns, Metric, Prominence, Score, Segments
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.table import VECTOR_LENGTH, WordTable
from fluinad_monitor.models.vectors import VECTORS
from fluinad_monitor.text.keys import word_key
from fluinad_monitor.text.ragged import Array, Ragged, distinct, ratio

# Sentences of similar length share a batch. Padding is similar to nothing, so it adds no weight.
_SIZE_STEP = 8
_PADDING = word_key("<padding without a vector>")
_ROWS_IN_CACHE = 8
_CELLS_PER_STEP = 2**19


def information(vectors: WordTable, *bags: Ragged) -> Array:
    """I(X) of each row's pooled words: single-linkage clusters, integrated over the cut height.

    That is 1 plus the weight of the minimum spanning tree over the distinct words, at distance
    1 - cosine with the cosine clipped to [0, 1]. A word without a vector is at distance 1 from all.
    """
    words = distinct(bags)
    table, places = vectors.gather(np.append(words.values, _PADDING))
    result = words.lengths.astype(np.float64)
    padded = -(-words.lengths // _SIZE_STEP) * _SIZE_STEP
    for size in np.unique(padded[words.lengths > 1]):
        alike = np.flatnonzero((padded == size) & (words.lengths > 1))
        for rows in np.array_split(alike, -(-len(alike) // max(1, _CELLS_PER_STEP // size**2))):
            is_word = np.arange(size) < words.lengths[rows, None]
            cells = np.where(is_word, words.starts[rows, None] + np.arange(size), -1)
            products = _dot_products(table, places[cells])
            np.clip(products, 0, VECTOR_LENGTH**2, out=products)
            result[rows] -= _heaviest_tree(products) / VECTOR_LENGTH**2
    return result


def _dot_products(table: Array, places: Array) -> Array:
    products = np.empty((*places.shape, places.shape[1]), np.float32)
    for start in range(0, len(places), _ROWS_IN_CACHE):
        part = slice(start, start + _ROWS_IN_CACHE)
        points = table.take(places[part], axis=0)
        # For an array and its own transpose, the BLAS takes a slower way.
        np.matmul(points, points.copy().transpose(0, 2, 1), out=products[part])
    return products


def _heaviest_tree(similarity: Array) -> Array:
    """The weight of each matrix's maximum spanning tree, by Prim's algorithm on all at once."""
    count, size, _ = similarity.shape
    # Adding 1 keeps a word that resembles nothing ahead of those already in the tree.
    edges = (similarity + 1).reshape(count * size, size)
    outside = np.ones((count, size), np.float32)
    nearest = np.zeros((count, size), np.float32)
    newest = firsts = np.arange(count) * size
    weight = np.zeros(count)
    for _ in range(size - 1):
        outside.put(newest, 0)
        np.maximum(nearest, edges.take(newest, axis=0), out=nearest)
        nearest *= outside
        newest = firsts + nearest.argmax(axis=1)
        weight += nearest.take(newest)
    return weight - (size - 1)


def bvss(system: Array, reference: Array, union: Array) -> dict[str, Array]:
    """The three similarities from I(S), I(R) and I(S and R pooled), each from 0 to 1.

    >>> scores = bvss(np.array([2.0]), np.array([4.0]), np.array([4.0]))
    >>> [float(score[0]) for score in scores.values()]
    [0.5, 0.5, 1.0]
    """
    shared: Array = system + reference - union
    wholes = {"bvss": union, "bvss_reference": reference, "bvss_system": system}
    # A new word can bridge two clusters, so that pooling loses information and a ratio passes 1.
    return {name: np.clip(ratio(shared, whole), 0, 1) for name, whole in wholes.items()}


@feature
def _own_information(sentences: Sentences) -> Array:
    return information(sentences.models[VECTORS], sentences.tokens)


def _compute(segments: Segments) -> Columns:
    output, reference = segments.output, segments.reference
    union = information(segments.models[VECTORS], output.tokens, reference.tokens)
    return bvss(_own_information(output), _own_information(reference), union)


BVSS = Metric(
    [
        Score("bvss", "BVSS", prominence=Prominence.SUMMARY, calibrated=True),
        Score("bvss_reference", "BVSS-reference", calibrated=True),
        Score("bvss_system", "BVSS-system", calibrated=True),
    ],
    _compute,
    needs=[REFERENCE, VECTORS],
)
