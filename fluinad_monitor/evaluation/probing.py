"""Each kind of probe's failure rate, and how two models differ in it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import groupby, zip_longest

import numpy as np

from fluinad_monitor.evaluation.evaluation_set import EvaluationSet
from fluinad_monitor.evaluation.scorer import Scorer
from fluinad_monitor.evaluation.significance import Change, paired_change, wilson_interval
from fluinad_monitor.formats import Stored
from fluinad_monitor.probes import KINDS
from fluinad_monitor.probes.judging import Outcome, outcomes
from fluinad_monitor.probes.overlap import kept
from fluinad_monitor.probes.suite import Suite
from fluinad_monitor.profile.profile import Profile
from fluinad_monitor.readers.reading import NO_SCHEME, Read
from fluinad_monitor.storage import digest
from fluinad_monitor.text.ragged import Array
from fluinad_monitor.text.translation import Limits, Translation

PASSED, FAILED, VOID = ".x-"
_ENOUGH = 10  # Probes that count, or half of those that there are.
_LEAST_SHARE = 0.2


@dataclass(frozen=True, kw_only=True)
class ProbeRate:
    """How often a model fails one kind of probe (edited test sentence), with the 95% interval."""

    probes: int  # Those that count.
    failed: int
    percent: float
    low: float
    high: float
    fluent: int | None  # The failures that read well. None without a profile.
    vocabulary: int  # The failures that more data cannot cure, since the model lacks `unknown`.
    unknown: list[str]
    outcomes: str  # For each probe: `.` if it passed, `x` if it failed, `-` if it does not count.


@dataclass(frozen=True, kw_only=True)
class ProbeFailure:
    """An edited test sentence that a model got wrong: the edit, the outputs and the fault."""

    kind: str
    edit: str
    fault: str
    source: str  # As edited.
    before: str  # The model's translation without the edit.
    output: str
    fluent: bool | None
    unknown: list[str]
    probe: int  # Its place among its kind's outcomes, from 0.


@dataclass(frozen=True, kw_only=True)
class Probed:
    """One model's results on the probes (edited test sentences): failure rates and failures."""

    name: str = ""
    weights: str | None = None  # For a monitored run, which of its weights, as in "checkpoint 8".
    checkpoint: int | None = None  # Their number. An average or a blend has none.
    kinds: dict[str, ProbeRate]
    off: dict[str, str]  # Why a kind has no rate.
    failures: list[ProbeFailure] = field(default_factory=list)  # Each kind's plainest first.
    against_first: dict[str, Change] = field(default_factory=dict)  # On probes that count for both.
    signature: str  # Rates compare only where this is the same.
    next_step: str | None = None
    next_command: list[str] | None = None

    def to_dict(self) -> Stored:
        """What `fluinad probe --format json` prints for a model."""
        return asdict(self)


def summary_of(probed: Probed) -> Stored:
    """Reduce a model's probe results to the JSON kept in a run's history: rates, no sentences."""
    kinds = {name: asdict(rate) for name, rate in probed.kinds.items()}
    return {"kinds": kinds, "off": probed.off, "signature": probed.signature}


def probed_from(stored: Stored) -> Probed:
    """Rebuild a model's probe results from the JSON summary that `summary_of` made."""
    kinds = {name: ProbeRate(**rate) for name, rate in stored["kinds"].items()}
    return Probed(kinds=kinds, off=stored["off"], signature=stored["signature"])


def score_probes(
    suite: Suite, translations: Sequence[Translation], limits: Limits, profile: Profile | None
) -> Probed:
    """Work out a model's failure rate on each kind of probe, from its translations of them.

    A kind gets no rate if too few of its probes count. A `profile` tells which failures are fluent.
    """
    judged = outcomes(suite, translations, limits)
    fluent = _fluent([outcome for outcome in judged if outcome.fault], profile)
    kinds, off, failures = {}, dict(suite.off), []
    for kind, group in groupby(judged, lambda outcome: outcome.probe.kind):
        of_kind = list(group)
        counted = sum(not outcome.void for outcome in of_kind)
        if counted < max(min(_ENOUGH, len(of_kind) / 2), _LEAST_SHARE * len(of_kind)):
            ((why, _),) = Counter(outcome.void for outcome in of_kind if outcome.void).most_common(
                1
            )
            off[kind] = f"only {counted} of {len(of_kind)} probes count, since {why}"
            continue
        failed = sorted(
            (pair for pair in enumerate(of_kind) if pair[1].fault), key=lambda pair: _doubt(pair[1])
        )
        failures.append(
            [_failure(outcome, n, fluent.get(outcome.probe.line)) for n, outcome in failed]
        )
        low, high = wilson_interval(len(failed), counted)
        kinds[kind] = ProbeRate(
            probes=counted,
            failed=len(failed),
            percent=100 * len(failed) / counted,
            low=low,
            high=high,
            fluent=sum(bool(failure.fluent) for failure in failures[-1]) if profile else None,
            vocabulary=sum(bool(outcome.unknown) for outcome in of_kind),
            unknown=sorted({piece for outcome in of_kind for piece in outcome.unknown}),
            outcomes="".join(map(_mark, of_kind)),
        )
    versions = [(kind.name, kind.version) for kind in KINDS if kind.version > 1]
    return Probed(
        kinds=kinds,
        off={kind.name: off[kind.name] for kind in KINDS if kind.name in off},
        failures=[failure for turn in zip_longest(*failures) for failure in turn if failure],
        signature=digest([suite.rows, versions]),
    )


def probe_changes(before: Probed, after: Probed) -> dict[str, Change]:
    """Compare two models' failure rates on each kind of probe, on the probes valid for both."""
    if before.signature != after.signature:
        return {}
    changes = {}
    for kind in after.kinds:
        if kind not in before.kinds:
            continue
        failed_before, failed_after = paired_outcomes(before, after, kind)
        if len(failed_before):
            changes[kind] = paired_change(failed_before, failed_after)
    return changes


def paired_outcomes(before: Probed, after: Probed, kind: str) -> tuple[Array, Array]:
    """Give two models' failure flags on the probes of one kind that are valid for both models."""
    old, new = (np.array(list(probed.kinds[kind].outcomes)) for probed in (before, after))
    counts = (old != VOID) & (new != VOID)
    return old[counts] == FAILED, new[counts] == FAILED


def _mark(outcome: Outcome) -> str:
    if outcome.void:
        return VOID
    return FAILED if outcome.fault else PASSED


def _doubt(outcome: Outcome) -> tuple[bool, float]:
    """The plainest failure is the model's own, and starts from a short and good translation."""
    reference, before = " ".join(outcome.trial.references), " ".join(outcome.trial.before)
    return bool(outcome.unknown), len(before) / 200 - kept(reference, before)


def _failure(outcome: Outcome, place: int, is_fluent: bool | None) -> ProbeFailure:
    return ProbeFailure(
        kind=outcome.probe.kind,
        edit=outcome.probe.note,
        fault=outcome.fault or "",
        source=outcome.source,
        before=outcome.before,
        output=outcome.trial.output,
        fluent=is_fluent,
        unknown=list(outcome.unknown),
        probe=place,
    )


def _fluent(failed: Sequence[Outcome], profile: Profile | None) -> dict[int, bool]:
    """Whether each failure reads well, by its line in the suite.

    Hardening can turn gibberish, which a reader sees, into fluent errors.
    """
    if not (profile and failed):
        return {}
    text = EvaluationSet(
        sources=None, references=[[outcome.trial.references[0] for outcome in failed]]
    )
    output = Read([outcome.trial.output for outcome in failed], [])
    scorer = Scorer.of_set(profile.recalibrating(False), text, NO_SCHEME)  # They are too few.
    columns = scorer.score_read(output, with_slow=False).columns
    rows = zip(columns["line"], columns["fluent"], strict=True)
    return {failed[line - 1].probe.line: bool(is_fluent) for line, is_fluent in rows}
