import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from fluinad_monitor.metrics.bvss import bvss, information
from fluinad_monitor.models.table import WordTable, quantize
from fluinad_monitor.text.interned import Interned
from fluinad_monitor.text.keys import token_keys

WORDS = [f"w{i}" for i in range(14)]
VECTORS = np.random.default_rng(0).normal(0.3, 1, (12, 4))  # The last two words have none.
TABLE = WordTable.of(WORDS[:12], quantize(VECTORS))
sentence = st.lists(st.sampled_from(WORDS), max_size=12)


def scores(system, reference, table=TABLE):
    s, r = (token_keys(Interned.of([side])) for side in (system, reference))
    found = bvss(*information(table, s, r))
    return {name: float(values[0]) for name, values in found.items()}


def integrated_clusters(words):
    rows = [WORDS.index(word) for word in set(words)]
    if len(rows) < 2:
        return len(rows)
    unit = np.vstack([VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True), np.zeros((2, 4))])
    tree = linkage(squareform(1 - (unit[rows] @ unit[rows].T).clip(0, 1), checks=False), "single")
    heights = np.unique([0, *tree[:, 2], 1])
    return sum(
        fcluster(tree, h, "distance").max() * w
        for h, w in zip(heights, np.diff(heights), strict=False)
    )


@given(sentence.filter(bool), sentence.filter(bool))
def test_equals_scipy_single_linkage_integrated_over_the_cut(system, reference):
    s, r, union = map(integrated_clusters, (system, reference, system + reference))
    expected = np.clip((s + r - union) / np.array([union, r, s]), 0, 1)
    assert list(scores(system, reference).values()) == pytest.approx(expected, abs=2e-3)


@given(sentence, sentence, st.randoms())
def test_is_symmetric_bounded_and_blind_to_order_and_repeats(system, reference, random):
    forward, backward = scores(system, reference), scores(reference, system)
    assert forward["bvss"] == backward["bvss"]
    assert forward["bvss_system"] == backward["bvss_reference"]
    assert all(0 <= value <= 1 for value in forward.values())
    assert scores(random.sample(system * 2, 2 * len(system)), reference) == forward
    assert scores(system, system)["bvss"] == bool(system)


@given(sentence.filter(bool), sentence)
def test_without_vectors_it_is_the_jaccard_index(system, reference):
    nothing = WordTable.of([], np.zeros((0, 4), np.int16))
    jaccard = len(set(system) & set(reference)) / len(set(system) | set(reference))
    assert scores(system, reference, nothing)["bvss"] == pytest.approx(jaccard)
