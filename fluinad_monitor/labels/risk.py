"""One number that ranks what a person should read first: a weighted sum of what else is known."""

from collections.abc import Sequence

import numpy as np

from fluinad_monitor.checks.meaning import has_own_judge, judge_scores
from fluinad_monitor.checks.omission import shortfall, size_due
from fluinad_monitor.labels.critical import has_fault
from fluinad_monitor.labels.evidence import findings, has_finding, hints
from fluinad_monitor.metrics import measure
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.lexicon import known_share
from fluinad_monitor.metrics.metric import Columns
from fluinad_monitor.metrics.sentences import Sentences
from fluinad_monitor.models.languages import LANGUAGES
from fluinad_monitor.text.ragged import Array

# Rounded from a logistic regression on the major errors that WMT23's translators (Freitag et al.,
# 2023) and WMT24's annotators (Kocmi et al., 2024) marked, and on the hallucinations of Guerreiro
# et al. (2023). `python -m benchmarks.validation --only strong` fits them again.
WEIGHTS = {
    "chrf": 0.33,
    "chrf_by_length": 0.10,
    "length": 0.02,
    "bvss": 0.07,
    "second_opinions": 0.27,
    "repetition": 1.25,
    "fault": 0.37,
    "finding": 0.08,
    "hints": 0.045,
    "shortness": 0.02,
}
DISAGREEMENT = 0.25  # The weight of how unlike other systems' translations it is.
_UNRELATED_CHRF = 15
_USUAL_SHORTFALL = 0.5  # That of a right translation's chrF. It stands in without references.
_USUAL_SIZE = 90  # In letters.
_MOST_HINTS = 2
_MOST_SHORTNESS = 4
_LEAST_KNOWN = 0.5
# Each model's score against the source is preferred, since a bad reference cannot spoil it.
_MODELS = (("encoder_source", "encoder_reference"), ("judge_source", "judge_reference"))


def risk(labelling: Labelling) -> Array:
    """Score how likely each output is to be seriously wrong, to rank outputs for review.

    The score is the weighted sum of what `signals` gives.
    The signals are added in one order, so that a batch of any size rounds alike.
    """
    return np.asarray(sum(WEIGHTS[name] * signal for name, signal in signals(labelling).items()))


def signals(labelling: Labelling) -> Columns:
    """Compute the per-segment inputs of the error-risk score, such as chrF loss and length.

    They have the names that `WEIGHTS` has for them.
    Those from scores are shortfalls: 0 for a right translation and 1 for an unrelated one, in any
    file.
    """
    scores, segment_findings = labelling.scores, labelling.once(findings)
    nothing = np.zeros(len(scores.output))
    chrf = nothing + _USUAL_SHORTFALL
    if scores.references:
        chrf = (100 - scores["chrf"]) / (100 - _UNRELATED_CHRF)
    # A long segment has more room for an error, and its overlap says more.
    length = np.log((scores.once(size_due) + 10) / (_USUAL_SIZE + 10))
    return {
        "chrf": chrf,
        "chrf_by_length": chrf * length,
        "length": length,
        "bvss": labelling.shortfall("bvss_reference") if "bvss" in scores else nothing,
        "second_opinions": np.sum([nothing, *_second_opinions(labelling)], axis=0),
        "repetition": scores["repetition"],
        "fault": labelling.once(has_fault) | has_finding(labelling, "meaning"),
        "finding": np.fromiter(map(bool, segment_findings), bool),
        "hints": np.minimum(list(map(len, labelling.once(hints))), _MOST_HINTS),
        "shortness": np.clip(scores.once(shortfall), 0, _MOST_SHORTNESS),
    }


def _second_opinions(labelling: Labelling) -> list[Array]:
    """The shortfalls by each model that is at hand: encoder, judge, lexicon or xAM."""
    scores = labelling.scores
    chosen = (next(filter(labelling.has_scale_for, choices), None) for choices in _MODELS)
    opinions = [labelling.shortfall(name) for name in chosen if name]
    # Beside a reference, a lexicon from little text is more noise than help.
    if labelling.has_scale_for("lexicon"):
        if not scores.references:
            opinions.append(labelling.shortfall("lexicon"))
        elif scores.models[LANGUAGES].is_well_read:
            opinions.append(
                labelling.shortfall("lexicon") * (known_share(scores.source) >= _LEAST_KNOWN)
            )
    elif not (opinions or scores.references) and labelling.has_scale_for("xam"):
        opinions.append(labelling.shortfall("xam"))
    if has_own_judge(labelling):
        given = labelling.once(judge_scores)
        opinions.append(np.clip([0 if score is None else 1 - score for score in given], 0, 1))
    return opinions


def disagreement(output: Sentences, others: Sequence[Sentences]) -> Array:
    """Measure how unlike other systems' translations each output is, from 0 to 1."""
    mean: Array = np.mean([measure(output, [other])["chrf"] for other in others], axis=0)
    return 1 - mean / 100
