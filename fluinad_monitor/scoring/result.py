"""The result of scoring one file, summed up from its segments."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from fluinad_monitor.metrics.analysis import Columns

Segment = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Result:
    """Rates are in percent, BLEU and chrF++ from 0 to 100, and other means from 0 to 1.

    What needs references is None without them.
    """

    segments: int
    fi_percent: float
    fi_low: float
    fi_high: float
    fluent_percent: float
    inadequate_percent: float
    looping_percent: float
    bleu: float | None = None
    chrf: float | None = None
    reference_fluent_percent: float | None = None
    reference_unknown_percent: float | None = None
    vector_coverage_percent: float | None = None
    empty_references: int
    truncated: int
    means: dict[str, float]
    kinds: dict[str, int]
    thresholds: dict[str, float]  # The fluency score's first, then those of the adequacy test.
    warnings: list[str]
    test_set: str
    signature: str

    def to_dict(self) -> dict[str, Any]:
        """What `fluinad score --format json` prints."""
        return asdict(self)


@dataclass(frozen=True)
class Scored:
    """A result, and the segments behind it."""

    result: Result
    _columns: Columns

    @property
    def segments(self) -> list[Segment]:
        """One dict for each segment, with the keys of `fluinad score --segments`."""
        return segment_rows(self._columns)


# Present in every row, as null where they cannot be computed.
_ALWAYS = ("bleu", "bvss", "bvss_reference", "bvss_system", "mam", "amfm", "source", "reference")


def segment_rows(columns: Columns) -> list[Segment]:
    missing = dict.fromkeys(name for name in _ALWAYS if name not in columns)
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True), **missing) for row in rows]


def count_kinds(columns: Columns) -> Counter[str]:
    return Counter(columns["kind"][columns["fi"]].tolist())
