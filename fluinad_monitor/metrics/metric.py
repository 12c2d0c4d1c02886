"""What each metric declares, and the segments that it is computed on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal, TypeVar

import numpy as np

from fluinad_monitor.metrics.sentences import Sentences
from fluinad_monitor.models.kind import ModelKind, Models
from fluinad_monitor.text.ragged import Array

Columns = dict[str, Array]
_Shared = TypeVar("_Shared")
REFERENCE, SOURCE = "reference", "source"


class Prominence(IntEnum):
    """How prominently a score or rate is shown, from only in JSON up to a headline figure.

    What is shown at one level is shown at the lower levels too.
    """

    STORED = 0  # In JSON.
    DETAIL = 1  # In the table of one result, the report and TensorBoard.
    SUMMARY = 2  # In the log, and in tables of checkpoints or systems.
    HEADLINE = 3  # On TensorBoard's first screen, and there for each further dev set.


@dataclass(frozen=True)
class Score:
    """The definition of a per-segment score: its name, its range and how it is shown."""

    name: str
    title: str = ""  # A score without a title is stored, and not shown.
    bounds: tuple[float, float] = (0, 1)
    higher_is_better: bool = True
    prominence: Prominence = Prominence.DETAIL
    calibrated: bool = False  # Whether a profile holds its level on unrelated sentences.
    # For a costly score: a profile holds only its scale, from this many right and unrelated pairs.
    anchor_pairs: int = 0

    @property
    def best(self) -> float:
        """The best value that the score can take."""
        return self.bounds[self.higher_is_better]

    def fails(self, values: Array, threshold: float) -> Array:
        """Whether each value is at the threshold, or on the wrong side of it."""
        return values <= threshold if self.higher_is_better else values >= threshold


@dataclass(frozen=True)
class CorpusScore:
    """How to compute a test-set score, such as corpus BLEU, from summed segment statistics."""

    key: str  # Its name in a result.
    statistics: Callable[["Segments"], Array]  # A row for each segment. They are added up.
    score: Callable[[Array], float]


@dataclass(frozen=True)
class ReadingLimit:
    """A test for segments too long for a scoring model to read, and the warning to give."""

    exceeded: Callable[["Segments"], Array]
    warning: str  # The rest of a sentence that begins with a count, such as "12 segments".


@dataclass(frozen=True, eq=False)
class Metric:
    """A function that computes per-segment scores, with the texts and models that it needs."""

    scores: Sequence[Score]
    compute: Callable[["Segments"], Columns]
    # REFERENCE, SOURCE, models, and the names of scores that come earlier in the list.
    needs: Sequence[str | ModelKind[Any]] = ()
    # With "best", `compute` sees one reference at a time, and each score is its best over them.
    references: Literal["best", "together"] = "best"
    corpus: CorpusScore | None = None  # The corpus-level form of its first score.
    limit: ReadingLimit | None = None
    # The settings that decide its numbers, given the models and the names of the scores at hand.
    signature: Callable[[Models, Mapping[str, "Metric"]], Mapping[str, str]] = lambda *_: {}


def at_hand(
    metrics: Sequence[Metric], models: Models, *, references: bool, source: bool
) -> dict[str, Metric]:
    """Map each score that the available models and texts allow to the metric that computes it.

    Where several metrics give a score, the first one counts.
    """
    has_text = {REFERENCE: references, SOURCE: source}
    metric_of: dict[str, Metric] = {}

    def is_met(need: str | ModelKind[Any]) -> bool:
        if isinstance(need, str):
            return has_text.get(need, need in metric_of)
        return need in models

    for metric in metrics:
        if all(map(is_met, metric.needs)):
            for score in metric.scores:
                metric_of.setdefault(score.name, metric)
    return metric_of


class Segments(Mapping[str, Array]):
    """A batch of outputs beside their references and source. Scores are computed on demand."""

    def __init__(
        self,
        metrics: Sequence[Metric],
        output: Sentences,
        references: Sequence[Sentences],
        source: Sentences | None,
    ) -> None:
        self.models, self.output, self.references = output.models, output, references
        self._metrics, self._source = metrics, source
        self.has_source = source is not None
        self.metric_of = at_hand(
            metrics, self.models, references=bool(references), source=self.has_source
        )
        self._scores: Columns = {}
        self._shared: dict[object, Any] = {}

    @property
    def reference(self) -> Sentences:
        """The one reference, for a metric that sees one at a time."""
        (only,) = self.references
        return only

    @property
    def source(self) -> Sentences:
        """The sources. Ask for them only if `has_source`."""
        assert self._source is not None, "a metric must declare that it needs the source"
        return self._source

    @property
    def sides(self) -> list[Sentences]:
        """The output, the references, and the source if there is one."""
        return [self.output, *self.references, *([self.source] if self.has_source else [])]

    def once(self, compute: Callable[["Segments"], _Shared]) -> _Shared:
        """Call `compute` on these segments, or give its result from an earlier call."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        shared: _Shared = self._shared[compute]
        return shared

    def __getitem__(self, name: str) -> Array:
        if name not in self._scores:
            self._scores |= self._compute(self.metric_of[name])
        return self._scores[name]

    def __contains__(self, name: object) -> bool:
        return name in self.metric_of

    def __iter__(self) -> Iterator[str]:
        return iter(self.metric_of)

    def __len__(self) -> int:
        return len(self.metric_of)

    def _compute(self, metric: Metric) -> Columns:
        apart = REFERENCE in metric.needs and metric.references == "best"
        if not apart or len(self.references) == 1:
            return metric.compute(self)
        by_reference = [
            metric.compute(Segments(self._metrics, self.output, [reference], self._source))
            for reference in self.references
        ]
        best: Columns = {}
        for score in metric.scores:
            choose = np.max if score.higher_is_better else np.min
            best[score.name] = choose([columns[score.name] for columns in by_reference], axis=0)
        return best
