"""From scores to labels. A new label is one file, and one line in this list."""

from typing import Any

import numpy as np

from fluinad_monitor.checks import CHECKS, meaning, terms
from fluinad_monitor.judges.judge import JUDGE
from fluinad_monitor.judges.own_judge import OWN_JUDGE
from fluinad_monitor.labels import critical, degeneration, fi, unrelated
from fluinad_monitor.labels.evidence import HINTED, findings, hints
from fluinad_monitor.labels.kinds import kinds
from fluinad_monitor.labels.risk import risk
from fluinad_monitor.metrics.label import Label, Labelling
from fluinad_monitor.metrics.metric import Columns
from fluinad_monitor.models import MODELS
from fluinad_monitor.models.kind import ModelKind
from fluinad_monitor.options import check_choice

LABELS: list[Label] = [
    fi.FI,
    critical.CRITICAL,
    fi.FLUENT,
    fi.INADEQUATE,
    unrelated.UNRELATED,
    degeneration.LOOPING,
    degeneration.COPIED,
    meaning.UNJUDGED,
    HINTED,
]
# How far a judge's mean score is below 1. It is no label of a segment, but `--rate` can name it.
JUDGE_RATE = Label("judge", "judge's score", meaning.judge_scores)


def label_segments(labelling: Labelling) -> Columns:
    """Give each segment its labels, findings, hints, likely kind of error and risk.

    Until a profile's slow models have answered, what is critical is not known, and is left out.
    """
    names = [
        key for key in labelling.labels if labelling.with_slow or key != critical.CRITICAL.name
    ]
    columns = {name: labelling[name] for name in names}
    if labelling.with_slow:
        columns |= {"findings": labelling.once(findings), "hints": labelling.once(hints)}
    if not terms.TERMS.why_off(labelling):
        uses = labelling.scores.once(terms.term_uses)
        columns["terms_due"] = np.fromiter(map(len, uses), int)
        columns["terms_missed"] = np.fromiter(map(terms.missed_count, uses), int)
    if meaning.has_own_judge(labelling):
        columns["judge_score"] = labelling.once(meaning.judge_scores)
    return columns | {"kind": kinds(labelling), "risk": risk(labelling)}


def error_rates() -> list[Label]:
    """The labels whose rates can stop a run and choose a checkpoint, such as FI."""
    return [label for label in LABELS if label.is_error_rate]


def faults() -> list[Label]:
    """The labels that make a segment critical, such as `looping`."""
    return [label for label in LABELS if label.is_fault]


def critical_checks() -> str:
    """Name all the checks that make a segment critical, with their versions, for the signature."""
    parts = [(label.name, label.version) for label in faults()]
    parts += [(kind, check.version) for check in CHECKS for kind in check.kinds]
    return "+".join(f"{name}{version}" if version > 1 else name for name, version in parts)


def model_kinds() -> list[ModelKind[Any]]:
    """Every kind of model that a profile can hold: `MODELS`, the judges, and the checks' own."""
    of_checks = [check.model for check in CHECKS if check.model]
    return list(dict.fromkeys([*MODELS, JUDGE, OWN_JUDGE, *of_checks]))


def error_rate(name: str) -> Label:
    """Look up an error rate, or the judge's rate, by the name that `--rate` has for it."""
    by_name = {label.name: label for label in (*error_rates(), JUDGE_RATE)}
    check_choice("rate", name, by_name)
    return by_name[name]
