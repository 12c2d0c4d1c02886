"""AM-FM, from Li's WAT 2015 talk on Banchs, D'Haro and Li (2015). Every score is from 0 to 1."""

from collections.abc import Container

import numpy as np

from fluinad_monitor.metrics.fluency import fluency_of
from fluinad_monitor.metrics.metric import REFERENCE, SOURCE, Columns, Metric, Prominence, Score
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.kind import Models
from fluinad_monitor.models.language_model import LANGUAGE_MODEL
from fluinad_monitor.models.lsi import CROSS_LANGUAGE_LSI, LSI
from fluinad_monitor.models.table import cosine
from fluinad_monitor.text.ragged import Array, ratio

# The talk's best weights on FM, for the harmonic mean, the weighted mean and the L2 norm.
ALPHAS = {"mam": (0.10, 0.60, 0.86), "xam": (0.30, 0.60, 0.80)}


def am(output: Array, other: Array) -> Array:
    """AM-FM's adequacy score: the cosine of two sentences' latent semantic vectors.

    The vectors are LSI projections, and a negative cosine is clipped to 0.
    It is mAM against the reference, and xAM against the source.
    """
    adequacy: Array = np.maximum(cosine(output, other), 0)
    return adequacy


def absolute_fm(sentences: Sentences) -> Array:
    """AM-FM's fluency score: the geometric mean of a sentence's n-gram word probabilities."""
    return np.where(sentences.tokens.lengths == 0, 0, 10.0 ** fluency_of(sentences)["mean_lp"])


def relative_fm(output_fm: Array, reference_fm: Array) -> Array:
    """Compare an output's fluency score with its reference's: the lower over the higher.

    This is the form of AM-FM's fluency score FM that the WAT workshop's scorer uses.
    """
    return ratio(np.minimum(output_fm, reference_fm), np.maximum(output_fm, reference_fm))


def combinations(name: str, adequacy: Array, fm: Array) -> Columns:
    """Combine AM-FM's adequacy and fluency as a weighted harmonic mean, mean and L2 norm.

    `name` says whether the adequacy is mAM, against the reference, or xAM, against the source.

    >>> round(float(combinations("mam", np.array([1.0]), np.array([0.5]))["mam_fm_mean"][0]), 2)
    0.7
    """
    harmonic, mean, l2 = ALPHAS[name]
    return {
        # H-AM-FM, M-AM-FM and N-AM-FM, in that order.
        f"{name}_fm_harmonic": ratio(adequacy * fm, harmonic * adequacy + (1 - harmonic) * fm),
        f"{name}_fm_mean": (1 - mean) * adequacy + mean * fm,
        f"{name}_fm_l2": np.sqrt((1 - l2) * adequacy**2 + l2 * fm**2),
    }


@feature
def _projected(sentences: Sentences) -> Array:
    return sentences.models[LSI].sums(sentences.tokens)


@feature
def _projected_across(sentences: Sentences) -> Array:
    halves = sentences.models[CROSS_LANGUAGE_LSI]
    return (halves.source if sentences.role == "source" else halves.target).sums(sentences.tokens)


def _form(models: Models, scores: Container[str]) -> str:
    """Which form of FM is used: the profile's choice, or `absolute` without references."""
    return models.fm_form if "fm_relative" in scores else "absolute"


def _joined(name: str) -> list[Metric]:
    ways = [Score(f"{name}_fm_{way}") for way in ("harmonic", "mean", "l2")]
    overall = Score("amfm", "AM-FM", prominence=Prominence.SUMMARY)
    return [
        Metric(ways, lambda s: combinations(name, s[name], s["fm"]), needs=[name]),
        Metric([overall], lambda s: {"amfm": s[f"{name}_fm_mean"]}, needs=[name]),
    ]


AM_FM = [
    Metric(
        [Score("mam", "mAM")],
        lambda s: {"mam": am(_projected(s.output), _projected(s.reference))},
        needs=[REFERENCE, LSI],
    ),
    Metric(
        [Score("xam", "xAM", calibrated=True)],
        lambda s: {"xam": am(_projected_across(s.output), _projected_across(s.source))},
        needs=[SOURCE, CROSS_LANGUAGE_LSI],
    ),
    Metric(
        [Score("fm_absolute")],
        lambda s: {"fm_absolute": absolute_fm(s.output)},
        needs=[LANGUAGE_MODEL],
    ),
    Metric(
        [Score("fm_relative")],
        lambda s: {"fm_relative": relative_fm(absolute_fm(s.output), absolute_fm(s.reference))},
        needs=[REFERENCE, LANGUAGE_MODEL],
    ),
    Metric(
        [Score("fm", "FM")],
        lambda s: {"fm": s[f"fm_{_form(s.models, s)}"]},
        needs=["fm_absolute"],
        signature=lambda models, scores: {"fm": _form(models, scores)},
    ),
    *_joined("mam"),
    *_joined("xam"),  # Without references, `amfm` is taken from xAM.
]
