"""Scoring a batch of translations against references and sources that were prepared once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fluinad_monitor.metrics.analysis import Columns, analyse_source, analyse_target
from fluinad_monitor.metrics.measure import measure
from fluinad_monitor.profiles.diagnosis import count_references
from fluinad_monitor.profiles.labels import adequacy_tests, label
from fluinad_monitor.profiles.profile import Profile

BATCH_SIZE = 1_000


@dataclass(frozen=True)
class ScoredBatch:
    columns: Columns
    statistics: Columns
    counts: Counter[str]
    identity: bytes  # Stands for the references, or without them the sources.


class Batch:
    """`references` holds one list of lines for each set of references, as in sacrebleu."""

    def __init__(
        self,
        profile: Profile,
        references: Sequence[Sequence[str]],
        sources: Sequence[str] | None,
        first_line: int,
    ) -> None:
        self._profile = profile
        self._tests = adequacy_tests(profile, references=bool(references))
        filled = [analyse_target(profile.models, lines) for lines in _fill_gaps(references)]
        source = None if sources is None else analyse_source(profile.models, sources)
        basis = filled[0] if filled else source
        assert basis is not None
        self._rows = np.flatnonzero(basis.tokens.lengths)
        self._lines = self._rows + first_line
        self._counts = Counter(empty_references=len(basis.tokens) - len(self._rows))
        if self._counts["empty_references"]:
            filled = [reference[self._rows] for reference in filled]
            source, basis = source and source[self._rows], basis[self._rows]
        if filled:
            self._counts += count_references(profile, filled[0])
        self._references, self._source = filled, source
        self._identity = basis.tokens.values.tobytes()

    def score(self, translations: Sequence[str]) -> ScoredBatch:
        if not len(self._rows):
            return ScoredBatch({}, {}, self._counts, self._identity)
        models, source = self._profile.models, self._source
        output = analyse_target(models, [translations[row] for row in self._rows], output=True)
        measured = measure(models, output, self._references, source, self._profile.manifest.fm)
        columns = {
            "line": self._lines,
            **label(self._profile, measured.scores, self._tests),
            **measured.scores,
            "output": output.columns["text"],
        }
        if self._references:
            columns["reference"] = self._references[0].columns["text"]
        if source:
            columns["source"] = source.columns["text"]
        sides = [output, *self._references, *([source] if source else [])]
        truncated = int(np.any([side.columns["truncated"] for side in sides], axis=0).sum())
        counts = self._counts + Counter(truncated=truncated)
        return ScoredBatch(columns, measured.statistics, counts, self._identity)


def _fill_gaps(references: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """Replace an empty reference with another of the segment's: a repeat is harmless."""
    if len(references) < 2:
        return references
    rows = []
    for row in zip(*references, strict=True):
        spare = next(filter(str.strip, row), "")
        rows.append([line if line.strip() else spare for line in row])
    return list(zip(*rows, strict=True))
