"""The kinds of error in each translation, counted exactly as a verdict counts them."""

from collections.abc import Sequence

import numpy as np

from fluinad_monitor.decisions.pairing import Paired
from fluinad_monitor.evaluation.evaluation import Evaluation
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.result import Result
from fluinad_monitor.evaluation.segment import Segment


def tested_kinds(result: Result, segments: Sequence[Segment], *, hints: bool) -> list[list[str]]:
    """List the kinds of error in each translation, named as in the comparison of two models.

    With `hints`, a kind such as "number hints" has the hints and the findings together.
    """
    evaluation = Evaluation({MAIN: result}, {MAIN: segments})
    paired = Paired(evaluation, evaluation, MAIN)
    tests = paired.kinds | paired.hints if hints else paired.kinds
    kinds: list[list[str]] = [[] for _ in segments]
    for kind, (flags, _) in tests.items():
        for row in np.flatnonzero(flags):
            kinds[row].append(kind)
    return kinds
