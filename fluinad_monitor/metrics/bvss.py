"""Bag-of-Vectors Sentence Similarity: Martindale et al. (2019), equations 9 to 11."""

import numpy as np

from fluinad_monitor.metrics.metric import REFERENCE, Columns, Metric, Prominence, Score, Segments
from fluinad_monitor.models.table import VECTOR_LENGTH, WordTable
from fluinad_monitor.models.vectors import VECTORS
from fluinad_monitor.text.ragged import Array, Ragged, ratio

_SIZE_STEP = 4  # Pairs of similar length share a batch.
_ROWS_IN_CACHE = 8
_CELLS_PER_STEP = 2**19


def information(vectors: WordTable, system: Ragged, reference: Ragged) -> Array:
    """Measure how varied in meaning the words of each output, its reference, and both are.

    This is I(X) of Martindale et al. (2019), for the output S, the reference R, and S ∪ R.
    I(X) is 1 plus the weight of the minimum spanning tree over the distinct words, at distance
    1 - cosine with the cosine clipped to [0, 1]. A word without a vector is at distance 1 from all.
    """
    table, places = vectors.gather(np.concatenate([system.values, reference.values]))
    words, is_in = _pooled(system, reference, places)
    result = np.stack([words.sums(member) for member in is_in]).astype(float)
    padded = -(-words.lengths // _SIZE_STEP) * _SIZE_STEP
    for size in np.unique(padded[words.lengths > 1]):
        alike = np.flatnonzero((padded == size) & (words.lengths > 1))
        for rows in np.array_split(alike, -(-len(alike) // max(1, _CELLS_PER_STEP // size**2))):
            is_word = np.arange(size) < words.lengths[rows, None]
            cells = np.where(is_word, words.starts[rows, None] + np.arange(size), 0)
            products = _dot_products(table, words.values[cells])
            trees = _heaviest_trees(products, is_in[:, cells] & is_word)
            result[:, rows] -= trees / VECTOR_LENGTH**2
    return result


def _pooled(system: Ragged, reference: Ragged, numbers: Array) -> tuple[Ragged, Array]:
    """Each pair's distinct words by `numbers`, and whether each is in S, in R and in either."""
    base = numbers.max(initial=0) + 1
    cells = np.concatenate([system.rows, reference.rows]) * base + numbers
    cells, sides = np.divmod(np.sort(2 * cells + (np.arange(len(cells)) >= len(system.values))), 2)
    is_first, is_last = np.diff(cells, prepend=-1) != 0, np.diff(cells, append=-1) != 0
    rows, words = np.divmod(cells[is_first], base)
    is_in = np.stack([sides[is_first] == 0, sides[is_last] == 1, np.ones(len(words), bool)])
    return Ragged(words, np.bincount(rows, minlength=len(system))), is_in


def _dot_products(table: Array, places: Array) -> Array:
    products = np.empty((*places.shape, places.shape[1]), np.float32)
    for start in range(0, len(places), _ROWS_IN_CACHE):
        part = slice(start, start + _ROWS_IN_CACHE)
        points = table.take(places[part], axis=0)
        # For an array and its own transpose, the BLAS takes a slower way.
        np.matmul(points, points.copy().transpose(0, 2, 1), out=products[part])
    return products


def _heaviest_trees(similarity: Array, members: Array) -> Array:
    """The weight of the maximum spanning tree of each set of `members` of each matrix.

    This is Prim's algorithm on all at once. A word's `ceiling` clips its similarities, and is
    negative once it is in the tree, so that even a word that resembles nothing comes before it.
    """
    sets, count, size = members.shape
    edges, members = similarity.reshape(count * size, size), members.reshape(sets * count, size)
    ceiling = np.where(members, np.float32(VECTOR_LENGTH**2), np.float32(-1))
    nearest = np.zeros_like(ceiling)
    cells, matrices = np.arange(sets * count) * size, np.tile(np.arange(count) * size, sets)
    newest, weights = members.argmax(axis=1), []
    for _ in range(size - 1):
        ceiling.put(cells + newest, -1)
        np.maximum(nearest, edges.take(matrices + newest, axis=0), out=nearest)
        np.minimum(nearest, ceiling, out=nearest)
        newest = nearest.argmax(axis=1)
        weights.append(nearest.take(cells + newest))
    totals: Array = np.maximum(weights, 0).sum(axis=0, dtype=np.float64)
    return totals.reshape(sets, count)


def bvss(system: Array, reference: Array, union: Array) -> dict[str, Array]:
    """Compute Bag-of-Vectors Sentence Similarity (BVSS) between outputs and references.

    It and its two directed forms come from I(S), I(R) and I(S ∪ R), which `information` gives.
    They are equations 9 to 11 of Martindale et al. (2019).

    >>> scores = bvss(np.array([2.0]), np.array([4.0]), np.array([4.0]))
    >>> [float(score[0]) for score in scores.values()]
    [0.5, 0.5, 1.0]
    """
    shared: Array = system + reference - union
    wholes = {
        "bvss": union,  # BVSS(S, R), equation 9.
        "bvss_reference": reference,  # BVSS_reference, equation 10.
        "bvss_system": system,  # BVSS_system, equation 11.
    }
    # A new word can bridge two clusters, so that pooling loses information and a ratio passes 1.
    return {name: np.clip(ratio(shared, whole), 0, 1) for name, whole in wholes.items()}


def _compute(segments: Segments) -> Columns:
    pair = segments.output.tokens, segments.reference.tokens
    return bvss(*information(segments.models[VECTORS], *pair))


BVSS = Metric(
    [
        Score("bvss", "BVSS", prominence=Prominence.SUMMARY, calibrated=True),
        Score("bvss_reference", "BVSS-reference", calibrated=True),
        Score("bvss_system", "BVSS-system", calibrated=True),
    ],
    _compute,
    needs=[REFERENCE, VECTORS],
)
