import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

import fluinad_monitor as fluinad
from fluinad_monitor.metrics.bleu import bleu_statistics, corpus_bleu, sentence_bleu
from fluinad_monitor.metrics.chrf import chrf, chrf_statistics
from fluinad_monitor.text.interned import Interned
from fluinad_monitor.text.keys import code_points, token_keys

words = st.sampled_from(["a", "b", "ab", "ba", "the", "then", ".", "猫", "😀"])
marked = st.sampled_from(["pre-", "pre", "-war", "war", "-", "--", "-a-", "it's", "3.5"])
sentence = st.lists(words, min_size=1, max_size=12)
test_sets = st.integers(1, 3).flatmap(
    lambda n: st.lists(
        st.tuples(st.lists(words, max_size=12), *[sentence] * n), min_size=1, max_size=6
    )
)


def check(metric, rows, each, whole):
    output, *references = (
        [" ".join(tokens) for tokens in side] for side in zip(*rows, strict=True)
    )
    expected = [
        each.sentence_score(h, refs).score for h, *refs in zip(output, *references, strict=True)
    ]
    assert metric[0] == pytest.approx(expected)
    assert metric[1] == pytest.approx(whole.corpus_score(output, references).score)


def chrf_scores(rows):
    output, *references = (
        (code_points(s), token_keys(Interned.of(s))) for s in zip(*rows, strict=True)
    )
    statistics = chrf_statistics(output, references)
    return chrf(statistics), float(chrf(statistics.sum(axis=0)))


@given(test_sets)
def test_bleu_equals_sacrebleu(rows):
    output, *references = (token_keys(Interned.of(s)) for s in zip(*rows, strict=True))
    statistics = bleu_statistics(output, references)
    scores = sentence_bleu(statistics), corpus_bleu(statistics.sum(axis=0))
    smoothed = sacrebleu.BLEU(tokenize="none", effective_order=True)
    check(scores, rows, smoothed, sacrebleu.BLEU(tokenize="none"))


@given(test_sets)
def test_chrf_equals_sacrebleu(rows):
    check(chrf_scores(rows), rows, *[sacrebleu.CHRF(word_order=2)] * 2)


def test_chrf_equals_sacrebleu_when_the_alphabet_overflows_a_sort_key():
    random = np.random.default_rng(0)
    references = [[chr(0x4E00 + c) for c in random.integers(9000, size=40)] for _ in range(200)]
    rows = [(reference[5:] + reference[:9], reference) for reference in references]
    check(chrf_scores(rows), rows, *[sacrebleu.CHRF(word_order=2)] * 2)


@given(st.lists(st.tuples(*[st.lists(marked, min_size=1, max_size=8)] * 2), min_size=1, max_size=4))
def test_chrf_splits_marks_off_words_as_sacrebleu_does(profile, rows):
    output, references = ([" ".join(words) for words in side] for side in zip(*rows, strict=True))
    scored = fluinad.Scorer(profile, references).score(output)
    tokenised = [
        tuple(map(profile.loaded_models.pipeline, pair))
        for pair in zip(output, references, strict=True)
    ]
    scores = [segment["chrf"] for segment in scored.segments], scored.result.chrf_folded
    check(scores, tokenised, *[sacrebleu.CHRF(word_order=2)] * 2)
