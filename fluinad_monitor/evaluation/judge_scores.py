"""The mean score of a judge that gives scores, and the rate that `--rate judge` goes by."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from fluinad_monitor.formats import Stored
from fluinad_monitor.text.ragged import Array

_Z = NormalDist().inv_cdf(0.975)


@dataclass
class JudgeScores:
    """The running count and sums of the segment scores from a neural judge, such as COMET."""

    count: int = 0
    total: float = 0
    squares: float = 0

    def add(self, column: Array) -> None:
        """Add a batch's scores. The column has None for each segment without one."""
        scores = [score for score in column if score is not None]
        self.count += len(scores)
        self.total += math.fsum(scores)
        self.squares += math.fsum(score**2 for score in scores)

    def figures(self, judged: int) -> Stored:
        """A result's fields for the judge, or none unless all `judged` segments have a score.

        The rate is how far the mean falls short of 1, in hundredths, with its 95% interval.
        """
        if not self.count or self.count != judged:
            return {}
        mean = self.total / self.count
        variance = max(self.squares / self.count - mean**2, 0)
        margin = _Z * math.sqrt(variance / max(self.count - 1, 1))
        return {
            "judge_score": mean,
            "judge_percent": 100 * (1 - mean),
            "judge_low": 100 * (1 - mean - margin),
            "judge_high": 100 * (1 - mean + margin),
        }
