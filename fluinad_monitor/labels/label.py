"""What each label declares, and the standard that segments are judged by."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from fluinad_monitor.metrics import declared_scores
from fluinad_monitor.metrics.metric import Columns, Prominence, Segments
from fluinad_monitor.text.ragged import Array


@dataclass(frozen=True)
class Standard:
    """A profile's part in the verdicts."""

    fluency: str  # The score that the fluency threshold applies to.
    adequacy: tuple[str, ...]  # A segment is inadequate when it fails on all of these scores.
    thresholds: Mapping[str, float]
    anchors: Mapping[str, Sequence[float]]  # Each score's mean on right and on unrelated pairs.


@dataclass(frozen=True, eq=False)
class Label:
    name: str
    title: str  # As it stands inside a sentence.
    decide: Callable[["Verdicts"], Array]  # True for each segment that has the label.
    prominence: Prominence | None = Prominence.HEADLINE  # With None, its rate is not reported.
    # An error rate has an interval, a paired test and examples, and can stop and select.
    is_error_rate: bool = True


class Verdicts:
    """The labels of some segments, each decided when it is asked for."""

    def __init__(self, labels: Sequence[Label], scores: Segments, standard: Standard) -> None:
        self.scores, self.standard = scores, standard
        self._labels = {label.name: label for label in labels}
        self._decided: Columns = {}

    def __getitem__(self, name: str) -> Array:
        if name not in self._decided:
            self._decided[name] = self._labels[name].decide(self)
        return self._decided[name]

    def fails(self, score: str) -> Array:
        """Whether each segment is at or past that score's threshold."""
        return declared_scores()[score].fails(self.scores[score], self.standard.thresholds[score])
