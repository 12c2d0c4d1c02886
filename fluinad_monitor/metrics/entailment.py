"""Whether two texts say the same: the log-odds that each entails the other, whichever is lower."""

import math

import numpy as np

from fluinad_monitor.judges.judge import JUDGE, both_ways
from fluinad_monitor.metrics.metric import REFERENCE, SOURCE, Metric, ReadingLimit, Score, Segments
from fluinad_monitor.metrics.sentences import Sentences
from fluinad_monitor.text.ragged import Array

_CALIBRATION_PAIRS = 100


def _answers(segments: Segments, other: Sentences) -> Array:
    """The judge's log-odds, and whether it cut the texts, by segment and direction."""
    pairs = zip(segments.output.text, other.text, strict=True)
    answers = segments.models[JUDGE].ask(
        [question for pair in pairs for question in both_ways(*pair)]
    )
    return np.array(answers, float).reshape(-1, 2, 2)


def _entailment(segments: Segments, other: Sentences) -> Array:
    worse: Array = _answers(segments, other)[..., 0].min(axis=1)
    return worse


def is_cut(segments: Segments) -> Array:
    """Whether each segment is too long for the entailment model to read whole."""
    cut: Array = np.any(
        [_answers(segments, side)[..., 1] for side in segments.sides[1:]], axis=(0, 2)
    )
    return cut


def _score(name: str, title: str) -> Score:
    return Score(name, title, (-math.inf, math.inf), anchor_pairs=_CALIBRATION_PAIRS)


_LIMIT = ReadingLimit(is_cut, "are too long for the judge, so their meaning was not checked")
TO_REFERENCE = Metric(
    [_score("judge_reference", "judge, to the reference")],
    lambda s: {"judge_reference": _entailment(s, s.reference)},
    needs=[REFERENCE, JUDGE],
    limit=_LIMIT,
)
TO_SOURCE = Metric(
    [_score("judge_source", "judge, to the source")],
    lambda s: {"judge_source": _entailment(s, s.source)},
    needs=[SOURCE, JUDGE],
    limit=_LIMIT,
)
