"""Scoring a batch of translations against references and sources that were prepared once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fluinad_monitor.labels import LABELS, label_segments
from fluinad_monitor.labels.critical import checks_off
from fluinad_monitor.labels.label import Verdicts
from fluinad_monitor.metrics import measure
from fluinad_monitor.metrics.entailment import questions
from fluinad_monitor.metrics.metric import Columns
from fluinad_monitor.metrics.sentences import Sentences
from fluinad_monitor.models.judge import JUDGE, Question
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.profiles.suitability import count_references
from fluinad_monitor.text.pipeline import MAX_CHARACTERS, desegment

BATCH_SIZE = 1_000


@dataclass(frozen=True)
class Measured:
    columns: Columns
    statistics: Columns  # Added up over segments, these give the corpus scores.
    counts: Counter[str]
    checks_off: dict[str, str] = field(default_factory=dict)
    cut: dict[str, int] = field(default_factory=dict)  # By the warning of each model's limit.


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

    def questions(self, translations: Sequence[str]) -> list[Question]:
        """All that scoring these would ask a judge."""
        texts = [desegment(translations[row][:MAX_CHARACTERS]) for row in self._rows]
        return [question for side in self.sides for question in questions(texts, side.text)]

    def score(self, translations: Sequence[str], *, judged: bool = True) -> Measured:
        if not len(self._rows):
            return Measured({}, {}, self._counts)
        output = Sentences.read(self._models, "output", [translations[row] for row in self._rows])
        scores = measure(output, self._references, self._source, without=None if judged else JUDGE)
        verdicts = Verdicts(LABELS, scores, self._standard)
        columns = {"line": self._lines, **label_segments(verdicts, judged=judged), **scores}
        for side in scores.sides:
            columns.setdefault(side.role, side.text)
        metrics = scores.metric_of.values()
        truncated = np.any([side.truncated for side in scores.sides], axis=0)
        return Measured(
            columns,
            {m.scores[0].name: scores.once(m.corpus.statistics) for m in metrics if m.corpus},
            self._counts + Counter(truncated=int(truncated.sum())),
            checks_off(verdicts) if judged else {},
            {m.limit.warning: int(scores.once(m.limit.exceeded).sum()) for m in metrics if m.limit},
        )


def _fill_gaps(references: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """Replace an empty reference with another of the segment's: a repeat is harmless."""
    if len(references) < 2:
        return references
    rows = []
    for row in zip(*references, strict=True):
        spare = next(filter(str.strip, row), "")
        rows.append([line if line.strip() else spare for line in row])
    return list(zip(*rows, strict=True))
