"""The result of scoring one file, summed up from its segments."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

from fluinad_monitor.labels import error_rates
from fluinad_monitor.metrics.metric import Columns
from fluinad_monitor.scoring.identity import Identity

Segment = dict[str, Any]


class Rate(NamedTuple):
    """A label's share of the segments, and its 95% interval."""

    percent: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Result:
    """Rates are in percent, BLEU and chrF++ from 0 to 100, and other means from 0 to 1.

    What needs references is None without them.
    """

    segments: int
    fi_percent: float
    fi_low: float
    fi_high: float
    # None in a record from before the label existed, or that still waits for the judge.
    critical_percent: float | None = None
    critical_low: float | None = None
    critical_high: float | None = None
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
    # The segments with each kind of finding. None for a check that is off; `checks_off` says why.
    findings: dict[str, int | None] = field(default_factory=dict)
    checks_off: dict[str, str] = field(default_factory=dict)
    thresholds: dict[str, float]  # The fluency score's first, then those of the adequacy test.
    schemes: list[str] = field(default_factory=list)  # What was undone to read the output.
    languages: dict[str, "Result"] = field(default_factory=dict)  # In a mixture, each one's own.
    warnings: list[str]
    test_set: str
    texts: str | None = None
    signature: str
    # The figures of any label or metric that has no field above.
    _further: dict[str, Any] = field(default_factory=dict, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """What `fluinad score --format json` prints."""
        figures = asdict(self)
        further = figures.pop("_further")
        languages = {code: result.to_dict() for code, result in self.languages.items()}
        return {**figures, "languages": languages, **further}

    @classmethod
    def _from_dict(cls, figures: Mapping[str, Any]) -> "Result":
        further = dict(figures)
        own = {f.name: further.pop(f.name) for f in fields(cls) if f.name in further}
        own["languages"] = {k: cls._from_dict(v) for k, v in own.get("languages", {}).items()}
        return cls(**own, _further=further)

    def _figure(self, key: str) -> float | None:
        """A rate or a score by its key, or None if this result has none."""
        value: float | None = vars(self).get(key, self._further.get(key, self.means.get(key)))
        return value

    def _rate(self, label: str) -> Rate | None:
        """None for a result that was stored before the label existed."""
        parts = (self._figure(f"{label}_{part}") for part in Rate._fields)
        known = [part for part in parts if part is not None]
        return Rate(*known) if len(known) == len(Rate._fields) else None

    @property
    def _identity(self) -> Identity:
        return Identity(self.signature, self.test_set, self.texts)


@dataclass(frozen=True)
class Scored:
    """A result, and the segments behind it."""

    result: Result
    _columns: Columns
    # What adds up to each corpus score. Its rows line up with those of another translation's.
    _statistics: Columns = field(default_factory=dict)

    @property
    def segments(self) -> list[Segment]:
        """One dict for each segment, with the keys of `fluinad score --segments`."""
        return segment_rows(self._columns)

    @cached_property
    def _rows(self) -> list[Segment]:
        """The same, shared by those who change nothing."""
        return self.segments

    @property
    def _flags(self) -> Columns:
        names = (label.name for label in error_rates())
        return {name: self._columns[name] for name in names if name in self._columns}


# Present in every row, as null where they cannot be computed.
_ALWAYS = ("bleu", "bvss", "bvss_reference", "bvss_system", "mam", "amfm", "source", "reference")


def segment_rows(columns: Columns) -> list[Segment]:
    missing = dict.fromkeys(name for name in _ALWAYS if name not in columns)
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True), **missing) for row in rows]
