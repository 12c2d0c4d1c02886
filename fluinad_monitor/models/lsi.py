"""Latent semantic indexing (LSI) for the adequacy metric (AM) of AM-FM.

`LSI` is the monolingual space, in which mAM compares an output with its reference.
`CROSS_LANGUAGE_LSI` is the space in which xAM compares an output with its source.

The settings are those of the WAT shared tasks' scorer.
One sentence is one document, terms are raw counts without punctuation, and a sentence is projected
by U alone. So its projection is the sum of its words' rows of U.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from fluinad_monitor.formats import Stored
from fluinad_monitor.models.kind import Fitting, ModelKind
from fluinad_monitor.models.table import WordTable
from fluinad_monitor.text.corpus import Corpus
from fluinad_monitor.text.ragged import Array

DIMENSIONS = 300


def fit_lsi(languages: Sequence[Sequence[list[str]]], seed: int) -> list[WordTable]:
    """Learn word vectors by latent semantic indexing (LSI), as a table for each language.

    The sentences are aligned, in one or two languages, and the tables share one space.
    """
    corpora = [
        Corpus.of([t for t in tokens if any(map(str.isalnum, t))] for tokens in side)
        for side in languages
    ]
    blocks = [
        sparse.csr_matrix(
            (np.ones(len(c.sentences.values), np.float32), (c.sentences.values, c.sentences.rows)),
            shape=(len(c.words), len(c.sentences)),
        )
        for c in corpora
    ]
    u, _ = truncated_svd(sparse.vstack(blocks).tocsr(), DIMENSIONS, seed)
    parts = np.split(u, np.cumsum([len(corpus.words) for corpus in corpora])[:-1])
    return [WordTable.of(corpus.words, part) for corpus, part in zip(corpora, parts, strict=True)]


def truncated_svd(matrix: sparse.csr_matrix, dimensions: int, seed: int) -> tuple[Array, Array]:
    """The matrix U and the singular values of a truncated singular value decomposition.

    A small matrix keeps only half its rank, or no two words would share a dimension.
    """
    from sklearn.utils.extmath import randomized_svd  # Slow to import, and only `fit` needs it.

    if not matrix.nnz:
        return np.zeros((matrix.shape[0], 1), np.float32), np.zeros(1, np.float32)
    rank = max(1, min(dimensions, min(matrix.shape) // 2))
    with threadpool_limits(1):  # More threads round differently, and fits must be repeatable.
        u, values, _ = randomized_svd(matrix, rank, n_iter=4, random_state=seed)
    return np.ascontiguousarray(u, np.float32), values


class Halves(NamedTuple):
    """The source and target word vectors of one cross-language latent semantic space.

    They serve xAM, which is AM-FM's adequacy score against the source.
    """

    source: WordTable
    target: WordTable


def _fit_one(fitting: Fitting) -> tuple[WordTable, Stored]:
    (table,) = fit_lsi(fitting.text.lsi_sides[-1:], fitting.options.seed)
    return table.save(fitting.folder, "lsi"), {}


def _fit_both(fitting: Fitting) -> tuple[Halves, Stored]:
    tables = zip(fit_lsi(fitting.text.lsi_sides, fitting.options.seed), Halves._fields, strict=True)
    return Halves(*(table.save(fitting.folder, f"xlsi_{side}") for table, side in tables)), {}


def _load_both(folder: Path, settings: Stored, device: str) -> Halves:
    return Halves(*(WordTable.load(folder, f"xlsi_{side}") for side in Halves._fields))


LSI = ModelKind(
    "lsi",
    "fitting the LSI space for AM-FM",
    _fit_one,
    load=lambda folder, settings, device: WordTable.load(folder, "lsi"),
    signature=lambda settings, files: files("lsi", "xlsi"),
)
CROSS_LANGUAGE_LSI = ModelKind(
    "xlsi",
    "fitting the cross-language LSI space for AM-FM",
    _fit_both,
    _load_both,
    wanted=lambda fitting: len(fitting.text.lsi_sides) == 2,
    signature=lambda settings, files: None,
)
