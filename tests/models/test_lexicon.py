"""The lexicon and its score, worked out again word by word."""

from collections import Counter, defaultdict
from statistics import mean

import numpy as np
import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.metrics.lexicon import coverage
from fluinad_monitor.models.lexicon import estimate, stems
from fluinad_monitor.text.interned import Interned
from tests.toy_task import read


def model_1(pairs):
    counts = Counter(word for words, _ in pairs for word in words)
    frequency = {word: count / counts.total() for word, count in counts.items()}
    table = defaultdict(lambda: 1 / len(counts))
    for _ in range(5):
        expected, totals = Counter(), Counter()
        for words, given in pairs:
            for word in words:
                whole = frequency[word] + sum(table[word, other] for other in given)
                for other in given:
                    expected[word, other] += table[word, other] / whole
                    totals[other] += table[word, other] / whole
        table = {pair: count / totals[pair[1]] for pair, count in expected.items()}
    return table, frequency


def test_estimation_and_coverage_equal_plain_loops(task):
    sides = [[line.split() for line in read(f)[:80]] for f in (task.train_trg, task.train_src)]
    cut = [[[word[:5] for word in words if word != "."] for words in side] for side in sides]
    table, frequency = model_1(list(zip(*cut, strict=True)))
    expected = []
    for words, given in zip(cut[0], cut[1][:40] + cut[1][:40], strict=True):  # Half mismatched.
        chances = [
            mean(p * (p >= 1e-3) for p in (table.get((w, g), 0) for g in given)) for w in words
        ]
        expected.append(mean(c / (c + frequency[w]) for c, w in zip(chances, words, strict=True)))
    target, source = map(stems, map(Interned.of, sides))
    fitted = estimate(target, source), estimate(source, target)
    chances, words = coverage(target, source[np.arange(80) % 40], *fitted).T
    assert chances / words == pytest.approx(expected, abs=1e-6)


def test_unknown_words_are_no_evidence_unless_copied_and_unk_never_is(profile, task):
    def score(output, source):
        return fluinad.Scorer(profile, sources=[source]).score([output]).segments[0]["lexicon"]

    assert score("qqq", "zzz") == score("<unk>", "<unk>") == 0
    assert score("lindqvist", "lindqvist") > 0.99
    assert score(task.references[0], task.sources[0]) > profile.thresholds["lexicon"]
