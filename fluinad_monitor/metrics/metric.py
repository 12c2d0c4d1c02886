"""What each metric declares, and the segments that it is computed on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal

import numpy as np

from fluinad_monitor.metrics.sentences import Sentences
from fluinad_monitor.models.kind import ModelKind, Models
from fluinad_monitor.text.ragged import Array

Columns = dict[str, Array]
REFERENCE, SOURCE = "reference", "source"


class Prominence(IntEnum):
    """A level of detail at which a figure is shown. Each includes those before it."""

    STORED = 0  # In JSON.
    DETAIL = 1  # In the table of one result, the report and TensorBoard.
    SUMMARY = 2  # In the log, and in tables of checkpoints or systems.
    HEADLINE = 3  # On TensorBoard's first screen, and there for each further dev set.


@dataclass(frozen=True)
class Score:
    """A number that each segment gets: its name, its scale and how it is shown."""

    name: str
    title: str = ""  # A score without one is stored, and not shown.
    bounds: tuple[float, float] = (0, 1)
    higher_is_better: bool = True
    prominence: Prominence = Prominence.DETAIL
    calibrated: bool = False  # Whether a profile holds its level on unrelated sentences.
    # For a costly score: a profile holds only its scale, from this many right and unrelated pairs.
    anchor_pairs: int = 0

    @property
    def best(self) -> float:
        return self.bounds[self.higher_is_better]

    def fails(self, values: Array, threshold: float) -> Array:
        return values <= threshold if self.higher_is_better else values >= threshold


@dataclass(frozen=True)
class CorpusScore:
    """A figure for the whole test set that is not the mean of its segments' scores."""

    key: str  # Its name in a result.
    statistics: Callable[["Segments"], Array]  # A row for each segment. They are added up.
    score: Callable[[Array], float]


@dataclass(frozen=True)
class ReadingLimit:
    """The segments that a model reads only the beginning of, so that a result can say so."""

    exceeded: Callable[["Segments"], Array]
    warning: str  # It follows "12 segments".


@dataclass(frozen=True, eq=False)
class Metric:
    """A computation that gives one or more scores, and what it needs."""

    scores: Sequence[Score]
    compute: Callable[["Segments"], Columns]
    # REFERENCE, SOURCE, models, and the names of scores that come earlier in the list.
    needs: Sequence[str | ModelKind[Any]] = ()
    # With "best", `compute` sees one reference at a time, and each score is its best over them.
    references: Literal["best", "together"] = "best"
    corpus: CorpusScore | None = None  # For its first score.
    limit: ReadingLimit | None = None
    # The settings that decide its numbers, given the models and the names of the scores at hand.
    signature: Callable[[Models, Mapping[str, "Metric"]], Mapping[str, str]] = lambda *_: {}


def at_hand(
    metrics: Sequence[Metric], models: Models, *, references: bool, source: bool
) -> dict[str, Metric]:
    """Each score that can be computed, and the first of `metrics` that gives it."""
    texts, found = {REFERENCE: references, SOURCE: source}, dict[str, Metric]()
    for metric in metrics:
        if all(
            texts.get(need, need in found) if isinstance(need, str) else need in models
            for need in metric.needs
        ):
            for score in metric.scores:
                found.setdefault(score.name, metric)
    return found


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
        (only,) = self.references
        return only

    @property
    def source(self) -> Sentences:
        assert self._source is not None, "a metric must declare that it needs the source"
        return self._source

    @property
    def sides(self) -> list[Sentences]:
        """The output, the references, and the source if there is one."""
        return [self.output, *self.references, *([self.source] if self.has_source else [])]

    def once(self, compute: Callable[["Segments"], Array]) -> Array:
        """The result of `compute`, which several parts of scoring may want."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        shared: Array = self._shared[compute]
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
        each = [
            metric.compute(Segments(self._metrics, self.output, [reference], self._source))
            for reference in self.references
        ]
        return {
            s.name: (np.max if s.higher_is_better else np.min)(
                [one[s.name] for one in each], axis=0
            )
            for s in metric.scores
        }
