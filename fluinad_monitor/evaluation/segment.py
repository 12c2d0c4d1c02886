"""One scored segment."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fluinad_monitor.checks.check import Finding, hint_in_words, in_words
from fluinad_monitor.evaluation.repeats import segment_key
from fluinad_monitor.formats import Stored, store_as
from fluinad_monitor.labels.kinds import HARMLESS
from fluinad_monitor.metrics.metric import Columns

# Present in every row, as null where they cannot be computed.
_ALWAYS = ("bleu", "bvss", "bvss_reference", "bvss_system", "mam", "amfm", "source", "reference")


@dataclass(frozen=True, slots=True)
class Segment:
    """One translated line with its source, first reference, scores and the errors found in it."""

    line: int  # From 1, among those that were translated.
    dev_line: int | None  # In the user's own file, of which those may be a sample.
    source: str | None
    reference: str | None
    output: str
    kind: str | None
    findings: Sequence[Finding]
    risk: float
    row: Stored  # As it is stored and shown to programs, with every label and score.

    @classmethod
    def of(cls, row: Stored) -> "Segment":
        """Make a segment from its stored row."""
        texts = row["source"], row["reference"], row["output"]
        verdict = row["kind"], row.get("findings") or [], row.get("risk", 0)
        return cls(row["line"], row.get("dev_line"), *texts, *verdict, row)

    @property
    def hints(self) -> Sequence[Finding]:
        """The weaker evidence of an error. A segment that an earlier release scored has none."""
        return self.row.get("hints") or []

    def has(self, label: str) -> bool:
        """Whether the segment has a label, such as `fi` or `critical`."""
        return bool(self.row.get(label))

    def score(self, name: str) -> float:
        """The segment's score of this name, such as `bleu`."""
        value: float = self.row[name]
        return value

    @property
    def key(self) -> int:
        """A number that only the copies of this segment share with it."""
        return segment_key(self.source, self.reference, self.row.get("language"))

    @property
    def texts(self) -> tuple[str, str, str]:
        """The source, reference and output. One that is missing is blank."""
        return self.source or "", self.reference or "", self.output

    @property
    def broadest_rate(self) -> str:
        """The label that covers most errors: `critical`, or `fi` if that was not decided."""
        return "critical" if "critical" in self.row else "fi"

    @property
    def kinds(self) -> list[str]:
        """The kinds of the segment's findings, and of its error as a whole if it would mislead."""
        whole = [self.kind] if self.kind and self.kind not in HARMLESS else []
        return list(dict.fromkeys([*(finding["kind"] for finding in self.findings), *whole]))

    @property
    def causes(self) -> str:
        """The segment's findings, its kind of error and its hints, in words."""
        whole = None if self.findings and self.kind in HARMLESS else self.kind
        return "; ".join(
            [*map(in_words, self.findings), *filter(None, [whole]), *map(hint_in_words, self.hints)]
        )


store_as(Segment, write=lambda segment: segment.row, read=Segment.of)


def segment_rows(columns: Columns) -> list[Stored]:
    """Turn per-segment arrays of texts and scores into one dict for each segment, for storing."""
    missing = dict.fromkeys(name for name in _ALWAYS if name not in columns)
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True), **missing) for row in rows]


def riskiest_first(segments: Iterable[Segment]) -> list[Segment]:
    """Sort segments by their risk, the highest first."""
    return sorted(segments, key=lambda segment: -segment.risk)


def worst(segments: Iterable[Segment], count: int = 3) -> list[Segment]:
    """Pick the `count` segments with the highest risk score among those flagged as errors.

    Risks are compared as they are shown, to two decimal places.
    """
    flagged = (segment for segment in segments if segment.has(segment.broadest_rate))
    return heapq.nlargest(count, flagged, key=lambda segment: round(segment.risk, 2))
