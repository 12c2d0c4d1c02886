"""Scoring a batch of translations against references and sources that were prepared once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fluinad_monitor.labels import judge
from fluinad_monitor.metrics import measure
from fluinad_monitor.metrics.metric import Columns
from fluinad_monitor.metrics.sentences import Sentences
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.profiles.suitability import count_references

BATCH_SIZE = 1_000


@dataclass(frozen=True)
class Measured:
    columns: Columns
    statistics: Columns  # Added up over segments, these give the corpus scores.
    counts: Counter[str]


class Batch:
    """`references` holds one list of lines for each set of references, as in sacrebleu."""

    def __init__(
        self,
        profile: Profile,
        references: Sequence[Sequence[str]],
        sources: Sequence[str] | None,
        first_line: int,
    ) -> None:
        self._models = models = profile.models
        self._standard = profile._standard(references=bool(references))
        sides = [Sentences.read(models, "reference", lines) for lines in _fill_gaps(references)]
        if sources is not None:
            sides.append(Sentences.read(models, "source", sources))
        self._rows = np.flatnonzero(sides[0].tokens.lengths)
        self._lines = self._rows + first_line
        self._counts = Counter(empty_references=len(sides[0]) - len(self._rows))
        if self._counts["empty_references"]:
            sides = [side[self._rows] for side in sides]
        self.sides = sides  # The references, then the source.
        self._references = sides[: len(references)]
        self._source = None if sources is None else sides[-1]
        if references:
            self._counts += count_references(profile, sides[0])

    def score(self, translations: Sequence[str]) -> Measured:
        if not len(self._rows):
            return Measured({}, {}, self._counts)
        output = Sentences.read(self._models, "output", [translations[row] for row in self._rows])
        scores = measure(output, self._references, self._source)
        columns = {"line": self._lines, **judge(scores, self._standard), **scores}
        for side in (output, *self.sides):
            columns.setdefault(side.role, side.text)
        statistics = {
            metric.scores[0].name: scores.once(metric.corpus.statistics)
            for metric in scores.metric_of.values()
            if metric.corpus
        }
        truncated = np.any([side.truncated for side in (output, *self.sides)], axis=0)
        return Measured(columns, statistics, self._counts + Counter(truncated=int(truncated.sum())))


def _fill_gaps(references: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """Replace an empty reference with another of the segment's: a repeat is harmless."""
    if len(references) < 2:
        return references
    rows = []
    for row in zip(*references, strict=True):
        spare = next(filter(str.strip, row), "")
        rows.append([line if line.strip() else spare for line in row])
    return list(zip(*rows, strict=True))
