import numpy as np
import pytest

from fluinad_monitor.metrics.amfm import am
from fluinad_monitor.models import lsi
from fluinad_monitor.text.interned import Interned
from fluinad_monitor.text.keys import token_keys

SOURCE = ["hund bellt", "hund hund läuft", "in katze", "katze schläft in", "hund in", "katze"]
TARGET = ["dog barks .", "dog dog runs", "in cat", "cat sleeps in !", "dog in", "cat"]


def counts(sentences, words):
    return np.array([[sentence.split().count(word) for sentence in sentences] for word in words])


@pytest.mark.parametrize("sides", [[TARGET], [SOURCE, TARGET]], ids=["mAM", "xAM"])
def test_am_equals_a_dense_svd_of_the_term_document_matrix(monkeypatch, sides):
    monkeypatch.setattr(lsi, "DIMENSIONS", 2)
    tables = lsi.fit_lsi([[line.split() for line in side] for side in sides], seed=1)
    first, second = (
        tables[i].sums(token_keys(Interned.of(map(str.split, sides[i])))) for i in (0, -1)
    )

    words = [sorted({w for line in side for w in line.split() if w.isalpha()}) for side in sides]
    blocks = [counts(side, vocabulary) for side, vocabulary in zip(sides, words, strict=True)]
    u = np.linalg.svd(np.vstack(blocks))[0][:, :2]
    left, right = blocks[0].T @ u[: len(words[0])], blocks[-1].T @ u[-len(words[-1]) :]
    right = np.roll(right, 1, axis=0)
    cosines = (left * right).sum(1) / np.linalg.norm(left, axis=1) / np.linalg.norm(right, axis=1)
    np.testing.assert_allclose(am(first, np.roll(second, 1, axis=0)), cosines.clip(0), atol=1e-4)
