"""Each segment's fluency and AM-FM scores, worked out again from KenLM's raw answers."""

import math
from statistics import mean

import kenlm
import pytest
import sacrebleu
from scipy.stats import trim_mean

import fluinad_monitor as fluinad
from fluinad_monitor.text.length import size


@pytest.fixture(scope="module")
def segments(profile, task):
    outputs = [" ".join(line.split()[row % 9 :]) for row, line in enumerate(task.output(wrong=20))]
    outputs[0] = "the zebra sells a goat ."
    return fluinad.Scorer(profile, task.references, sources=task.sources).score(outputs).segments


@pytest.fixture(scope="module")
def model(profile):
    return kenlm.Model(str(next(profile.path.glob("lm.*"))))


def test_fluency_scores(segments, model):
    for segment in segments:
        p5 = [score for score, _, _ in model.full_scores(segment["output"])]
        p1 = [model.score(w, bos=False, eos=False) for w in [*segment["output"].split(), "</s>"]]
        ratios = sorted(-a / b for a, b in zip(p5, p1, strict=True))
        expected = {
            "mean_lp": mean(p5),
            "norm_lp": -sum(p5) / sum(p1),
            "word_lp_min_1": ratios[0],
            "word_lp_min_2": ratios[:2][-1],
            "word_lp_25": mean(ratios[: math.ceil(len(ratios) / 4)]),
            "word_lp_50": mean(ratios[: math.ceil(len(ratios) / 2)]),
            "word_lp_mean": mean(ratios),
            "word_lp_mid": trim_mean(ratios, 0.25),
            "slor": mean(p5) - mean(p1),
        }
        assert {name: segment[name] for name in expected} == pytest.approx(expected)


def test_fm_and_its_combinations_with_am(segments, model):
    for segment in (s for s in segments if s["output"]):
        fm, wanted = (1 / model.perplexity(segment[side]) for side in ("output", "reference"))
        m, x = segment["mam"], segment["xam"]
        expected = {
            "fm": fm,
            "fm_relative": min(fm / wanted, wanted / fm),
            "mam_fm_harmonic": m and 1 / (0.9 / m + 0.1 / fm),
            "mam_fm_mean": 0.4 * m + 0.6 * fm,
            "mam_fm_l2": math.sqrt(0.14 * m**2 + 0.86 * fm**2),
            "xam_fm_harmonic": x and 1 / (0.7 / x + 0.3 / fm),
            "xam_fm_mean": 0.4 * x + 0.6 * fm,
            "xam_fm_l2": math.sqrt(0.2 * x**2 + 0.8 * fm**2),
            "amfm": 0.4 * m + 0.6 * fm,
        }
        assert {name: segment[name] for name in expected} == pytest.approx(expected, rel=1e-4)


def test_risk():
    """Without a profile, for a short output that is right and has its reference's length."""
    reference, output = "the farmer feeds a goat in the barn", "the farmer feeds a calf in the barn"
    (segment,) = fluinad.Scorer(None, [reference], language="en").score([output]).segments
    chrf = (100 - sacrebleu.sentence_chrf(output, [reference], word_order=2).score) / 85
    length = math.log((size(reference) + 10) / 100)
    assert segment["risk"] == pytest.approx(0.33 * chrf + 0.1 * chrf * length + 0.02 * length)
