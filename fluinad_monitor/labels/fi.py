"""Fluent, inadequate, and both at once: the labels of Martindale et al. (2019)."""

import numpy as np

from fluinad_monitor.labels.degeneration import repeats_source
from fluinad_monitor.labels.support import is_unsupported
from fluinad_monitor.metrics.fluency import fluency_of
from fluinad_monitor.metrics.label import Label, Labelling, Standard
from fluinad_monitor.metrics.sentences import Sentences
from fluinad_monitor.text.ragged import Array

# Unknown words score -1.0 on WordLP, which is often on the fluent side of the threshold.
MAX_UNKNOWN_SHARE = 0.5
# The strict test adds a threshold on the least likely words, which Word LP_mid leaves out.
STRICT_SCORE = "word_lp_min_2"


def reads_well(sentences: Sentences, standard: Standard) -> Array:
    """Whether each sentence is fluent: its language-model score is above the threshold.

    The threshold is τ_f of Martindale et al. (2019).
    A sentence with no words, or with mostly unknown ones, never passes.
    """
    scores = fluency_of(sentences)
    passes = scores[standard.fluency] > standard.thresholds["fluency"]
    if standard.strict:
        passes &= scores[STRICT_SCORE] > standard.thresholds["strict"]
    has_words = (sentences.tokens.lengths > 0) & (scores["unknown_share"] <= MAX_UNKNOWN_SHARE)
    fluent: Array = passes & has_words
    return fluent


def _fluent(labelling: Labelling) -> Array:
    fluent = reads_well(labelling.scores.output, labelling.standard)
    fluent &= ~labelling.once(repeats_source)
    if labelling.standard.strict:
        fluent &= ~labelling["looping"]
    return fluent


def _inadequate(labelling: Labelling) -> Array:
    """Whether each output is blank, or is at or below the threshold τ_a of every adequacy score."""
    fails = np.all([labelling.fails(score) for score in labelling.standard.adequacy], axis=0)
    inadequate: Array = fails | (labelling.scores["length"] == 0)
    return inadequate


def _has_tests(labelling: Labelling) -> bool:
    return bool(labelling.standard.adequacy)


FI = Label(
    "fi", "FI", lambda labelling: labelling["fluent"] & labelling["inadequate"], applies=_has_tests
)
FLUENT = Label("fluent", "fluent", _fluent, is_error_rate=False, applies=_has_tests)
INADEQUATE = Label(
    "inadequate",
    "inadequate",
    _inadequate,
    is_error_rate=False,
    is_fault=True,
    counts=is_unsupported,
    applies=_has_tests,
    version=3,
)
