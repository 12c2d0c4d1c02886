import math
import os
from collections import Counter, defaultdict
from pathlib import Path

import kenlm
import numpy as np
import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.models import kneser_ney, lmplz
from fluinad_monitor.text.corpus import Corpus


def zipf_text(lines, seed=0):
    random = np.random.default_rng(seed)
    return [[f"w{w}" for w in random.zipf(1.5, random.integers(1, 12)) % 900] for _ in range(lines)]


def estimated(tmp_path, sentences, order, prune=False):
    kneser_ney.estimate(Corpus.of(sentences), tmp_path / "lm.arpa", order=order, prune=prune)
    return kenlm.Model(str(tmp_path / "lm.arpa"))


def textbook(sentences, order):
    """Chen and Goodman's recursion, written with dictionaries."""
    raw = Counter(
        tuple(padded[i : i + n])
        for padded in (["<s>", *sentence, "</s>"] for sentence in sentences)
        for n in range(1, order + 1)
        for i in range(len(padded) - n + 1)
    )
    preceded = Counter(gram[1:] for gram in raw if len(gram) > 1)
    after, tallies = defaultdict(dict), Counter()
    for gram, count in raw.items():
        if gram != ("<s>",):
            count = count if len(gram) == order or gram[0] == "<s>" else preceded[gram]
            after[gram[:-1]][gram[-1]] = count
            tallies[len(gram), count] += 1

    def discount(n, count):
        k, y = min(count, 3), tallies[n, 1] / (tallies[n, 1] + 2 * tallies[n, 2])
        return k - (k + 1) * y * tallies[n, k + 1] / tallies[n, k] if count else 0

    def probability(word, context):
        lower = probability(word, context[1:]) if context else 1 / (len(after[()]) + 1)
        if not (counts := after.get(context)):
            return lower
        n, count = len(context) + 1, counts.get(word, 0)
        freed = sum(discount(n, c) for c in counts.values())
        return (count - discount(n, count) + freed * lower) / sum(counts.values())

    return probability


def test_probabilities_equal_the_textbook_recursion(tmp_path):
    text = zipf_text(1500)
    model, probability = estimated(tmp_path, text, 3), textbook(text, 3)
    for sentence in zipf_text(30, seed=1):
        padded = ["<s>", *sentence, "</s>"]
        for i, (score, _, _) in enumerate(model.full_scores(" ".join(sentence)), 1):
            expected = probability(padded[i], tuple(padded[max(0, i - 2) : i]))
            assert score == pytest.approx(math.log10(expected), abs=1e-4)


@pytest.mark.parametrize(
    ("order", "prune", "lines"), [(5, False, 400), (5, True, 400), (2, False, 5)]
)
def test_every_distribution_sums_to_one(tmp_path, order, prune, lines):
    text = zipf_text(lines)
    model = estimated(tmp_path, text, order, prune)
    vocabulary = {word for sentence in text for word in sentence} | {"</s>", "<unk>"}
    for context in text[:10] + zipf_text(10, seed=2):
        last = (list(model.full_scores(" ".join([*context, w]), eos=False))[-1] for w in vocabulary)
        assert sum(10**score for score, _, _ in last) == pytest.approx(1, abs=1e-4)


def test_a_closed_vocabulary_gets_fallback_discounts_and_a_warning(tmp_path, caplog):
    model = estimated(tmp_path, [["a", "b"], ["b", "a"]] * 100, 5)
    assert "fallback discounts" in caplog.text
    assert model.score("a b") > model.score("a a")


@pytest.fixture
def with_lmplz(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(__file__).parents[2] / ".venv-kenlm/bin"), os.pathsep)
    if not lmplz.available():
        pytest.skip("`make lmplz` builds it")


@pytest.mark.usefixtures("with_lmplz")
@pytest.mark.parametrize("prune", [False, True])
def test_agrees_with_lmplz(tmp_path, prune):
    text = zipf_text(20_000)
    lmplz.estimate(text, tmp_path / "theirs.arpa", order=5, prune=prune)
    ours, theirs = estimated(tmp_path, text, 5, prune), kenlm.Model(str(tmp_path / "theirs.arpa"))
    for line in map(" ".join, text[:200] + zipf_text(200, seed=1)):
        np.testing.assert_allclose(
            list(ours.full_scores(line)), list(theirs.full_scores(line)), atol=1e-3
        )


@pytest.mark.usefixtures("with_lmplz")
def test_a_profile_from_kenlms_own_tools_scores_alike(task, profile, tmp_path):
    theirs = task.fit(tmp_path / "profile")
    assert (theirs.path / "lm.bin").exists()
    scorers = (fluinad.Scorer(one, task.references) for one in (profile, theirs))
    scores = [[s["word_lp_mid"] for s in one.score(task.output(30)).segments] for one in scorers]
    np.testing.assert_allclose(*scores, atol=1e-3)
