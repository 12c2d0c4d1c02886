"""Labels such as `fluent`, and the thresholds by which a segment gets them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from fluinad_monitor.metrics import declared_scores
from fluinad_monitor.metrics.metric import Prominence, Segments
from fluinad_monitor.text.ragged import Array


@dataclass(frozen=True)
class Standard:
    """The scores and thresholds that decide whether a segment is fluent or inadequate.

    They come from a scoring profile. Without a profile, there are no such tests.
    """

    fluency: str  # The score that the fluency threshold applies to.
    adequacy: tuple[str, ...]  # A segment is inadequate when it fails on all of these scores.
    thresholds: Mapping[str, float]
    anchors: Mapping[str, Sequence[float]]  # Each score's mean on right and on unrelated pairs.
    strict: bool = False  # Whether the fluency test is the stricter one.
    # The percentage of right translations that each test against the source fails.
    false_alarms: Mapping[str, float] = field(default_factory=dict)
    # The kinds of finding that count only as hints, with the percentage of references that get one.
    unfit_checks: Mapping[str, float] = field(default_factory=dict)

    @property
    def levels(self) -> dict[str, float]:
        """The threshold of the fluency score, and then those of the adequacy scores, by name."""
        fluency = {self.fluency: self.thresholds["fluency"]} if self.fluency else {}
        return fluency | {name: self.thresholds[name] for name in self.adequacy}


@dataclass(frozen=True, eq=False)
class Label:
    """A yes-or-no property of a translated segment, such as `fluent`, and how to decide it."""

    name: str
    title: str  # Its name for a reader, as it stands inside a sentence.
    decide: Callable[["Labelling"], Array]  # True for each segment that has the label.
    prominence: Prominence | None = Prominence.HEADLINE  # With None, its rate is not reported.
    # An error rate has an interval, a paired test and examples, and can stop and select.
    is_error_rate: bool = True
    is_fault: bool = False  # A fault makes its segment critical, and has its own test in the gate.
    # The segments that a fault makes critical, if those are not just the ones that have it.
    counts: Callable[["Labelling"], Array] | None = None
    # Whether the label can be decided with these models and texts. If not, it is left out.
    applies: Callable[["Labelling"], object] = lambda labelling: True
    version: int = 1  # Of a fault. Raise it when a change labels any segment differently.


class Labelling:
    """A batch of scored segments, with labels such as `fluent` that are decided on demand.

    Unless `with_slow`, no slow model is asked.
    """

    def __init__(
        self,
        labels: Sequence[Label],
        scores: Segments,
        standard: Standard,
        *,
        with_slow: bool = True,
    ) -> None:
        self.scores, self.standard, self.with_slow = scores, standard, with_slow
        self.labels = {label.name: label for label in labels if label.applies(self)}
        self.faults = [
            label.counts or label.decide for label in self.labels.values() if label.is_fault
        ]
        self._decided: dict[object, Array] = {}

    def __getitem__(self, name: str) -> Array:
        return self.once(self.labels[name].decide)

    def once(self, decide: Callable[["Labelling"], Array]) -> Array:
        """Call `decide` on this labelling, or give its result from an earlier call."""
        if decide not in self._decided:
            self._decided[decide] = decide(self)
        return self._decided[decide]

    def has_scale_for(self, score: str) -> bool:
        """Whether a score can be computed, and was calibrated on right and unrelated pairs."""
        return score in self.scores and score in self.standard.anchors

    def shortfall(self, score: str) -> Array:
        """Rescale a score so that 0 is a right translation, and 1 an unrelated sentence."""
        right, mismatched = self.standard.anchors[score]
        shortfall: Array = (right - self.scores[score]) / max(right - mismatched, 0.01)
        return shortfall

    def fails(self, score: str) -> Array:
        """Whether each segment's score is at its threshold, or on the wrong side of it."""
        return declared_scores()[score].fails(self.scores[score], self.standard.thresholds[score])
