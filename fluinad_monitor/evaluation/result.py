"""The result of scoring one file, summed up from its segments."""

from dataclasses import asdict, dataclass, field, fields
from math import isnan, nan
from typing import NamedTuple

from fluinad_monitor.evaluation.identity import Identity
from fluinad_monitor.evaluation.terms import MissedTerm
from fluinad_monitor.formats import Stored, store_as

MIN_FLUENT_PERCENT = 70
_NEED_A_PROFILE = ("fi_percent", "fi_low", "fi_high", "fluent_percent", "inadequate_percent")


class Rate(NamedTuple):
    """The percentage of segments with some label, such as critical, and its 95% interval."""

    percent: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Result:
    """The error rates and scores, such as BLEU and chrF, of one file of translations.

    Rates are in percent, BLEU and chrF from 0 to 100, and other means from 0 to 1. What needs
    references is None without them. Without a profile, the rates of FI, fluent and inadequate
    output are NaN, and null in JSON. So are the first two where the profile cannot judge the
    fluency of this text, and `checks_off` then says why.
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
    # sacreBLEU's scores, with its signatures. None in a record from before they were stored.
    bleu: float | None = None
    chrf: float | None = None
    bleu_signature: str | None = None
    chrf_signature: str | None = None
    # BLEU and chrF++ of the text as the FI rule sees it: normalised, and in lower case.
    bleu_folded: float | None = None
    chrf_folded: float | None = None
    reference_fluent_percent: float | None = None
    reference_unknown_percent: float | None = None
    vector_coverage_percent: float | None = None
    empty_references: int
    truncated: int
    repeated: int = 0  # The segments that are copies of an earlier one.
    out_of_step: int = 0  # About how many lines stand beside the wrong reference.
    absent_judge: str | None = None  # The profile's own judge, if this call did not name it.
    means: dict[str, float]
    kinds: dict[str, int]
    # The segments with each kind of finding. None for a check that is off; `checks_off` says why.
    findings: dict[str, int | None] = field(default_factory=dict)
    # The segments with each kind of hint. Those count in no critical rate.
    hints: dict[str, int] = field(default_factory=dict)
    checks_off: dict[str, str] = field(default_factory=dict)
    # The checks that give only hints here, with the percentage of references that they object to.
    unfit_checks: dict[str, float] = field(default_factory=dict)
    # Of the terms that are due: the glossary's, or else those learned from the training text.
    terms_kept_percent: float | None = None
    missed_terms: list[MissedTerm] = field(default_factory=list)  # The most often missed first.
    judge_score: float | None = None  # The mean, from a judge of the user's that gives scores.
    thresholds: dict[str, float]  # The fluency score's first, then those of the adequacy test.
    recalibrated: bool = False  # Whether those were set on these references, and not in `fit`.
    schemes: list[str] = field(default_factory=list)  # What was undone to read the output.
    languages: "dict[str, Result]" = field(default_factory=dict)  # In a mixture, each one's own.
    warnings: list[str]
    test_set: str
    texts: str | None = None
    signature: str
    # The figures of any label or metric that has no field above.
    _further: Stored = field(default_factory=dict, repr=False)

    def to_dict(self) -> Stored:
        """What `fluinad score --format json` prints."""
        figures: Stored = {
            key: None if value != value else value for key, value in asdict(self).items()
        }
        further = figures.pop("_further")
        languages = {code: result.to_dict() for code, result in self.languages.items()}
        return {**figures, "languages": languages, **further}


_FIELDS = frozenset(declared.name for declared in fields(Result))


def _as_fields(figures: Stored) -> Stored:
    """Set apart the figures that have no field. JSON has null where a figure is NaN."""
    values: Stored = dict(figures, _further={})
    if not _FIELDS.issuperset(figures):
        values["_further"] = {key: values.pop(key) for key in figures if key not in _FIELDS}
    for name in _NEED_A_PROFILE:
        if values.get(name) is None:
            values[name] = nan
    for name in ("means", "thresholds"):
        if None in values[name].values():
            values[name] = {
                key: nan if value is None else value for key, value in values[name].items()
            }
    return values


store_as(Result, write=Result.to_dict, read=_as_fields)


def result_from(figures: Stored) -> Result:
    """Build a `Result` from a dict of rates and scores with the keys of `Result.to_dict`."""
    languages = {code: result_from(part) for code, part in figures.get("languages", {}).items()}
    return Result(**_as_fields(figures | {"languages": languages}))


def with_scores_named_folded(stored: Stored) -> Stored:
    """Upgrade an old stored result: its `bleu` and `chrf` become `bleu_folded`, `chrf_folded`."""
    renamed = {f"{key}_folded": stored.get(key) for key in ("bleu", "chrf")}
    languages = stored.get("languages", {})
    languages = {code: with_scores_named_folded(part) for code, part in languages.items()}
    return stored | renamed | {"bleu": None, "chrf": None, "languages": languages}


def is_fluent(result: Result) -> bool:
    """Whether enough output is fluent for the rate of fluently inadequate output to be useful."""
    return result.fluent_percent >= MIN_FLUENT_PERCENT


def is_disfluent(result: Result) -> bool:
    """Whether a result's share of fluent output is below the minimum. False if it is unknown."""
    return result.fluent_percent < MIN_FLUENT_PERCENT


def has_references(result: Result) -> bool:
    """Whether a result was scored against references, and not against sources alone."""
    return result.bleu_folded is not None


def figure_of(result: Result, key: str) -> float | None:
    """Look up a rate or score in a result by its key, such as `bleu`. None if it is missing."""
    value: float | None = vars(result).get(key, result._further.get(key, result.means.get(key)))
    return None if value is None or isnan(value) else value


def rate_of(result: Result, label: str) -> Rate | None:
    """Look up the percentage of a result's segments with `label`, and its interval, or None."""
    parts = (figure_of(result, f"{label}_{part}") for part in Rate._fields)
    known = [part for part in parts if part is not None]
    return Rate(*known) if len(known) == len(Rate._fields) else None


def identity_of(result: Result) -> Identity:
    """Return the fingerprints of the settings and test set that a result was measured with."""
    return Identity(result.signature, result.test_set, result.texts)
