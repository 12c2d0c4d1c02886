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
    """Give each segment its labels such as `fluent`, the errors found in it, and a risk score.

    The errors are its findings and hints, with the likely kind of error.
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
    """List the segment labels whose rates can stop training and choose a checkpoint.

    FI, for fluently inadequate, is one.
    """
    return [label for label in LABELS if label.is_error_rate]


def faults() -> list[Label]:
    """List the segment labels, such as `looping`, that count as critical translation errors."""
    return [label for label in LABELS if label.is_fault]


def critical_checks() -> str:
    """Join the names and versions of all checks for critical errors into one string.

    It goes into a result's signature, which names what decides the numbers.
    """
    parts = [(label.name, label.version) for label in faults()]
    parts += [(kind, check.version) for check in CHECKS for kind in check.kinds]
    return "+".join(f"{name}{version}" if version > 1 else name for name, version in parts)


def model_kinds() -> list[ModelKind[Any]]:
    """List every kind of model that a scoring profile can hold, such as a language model.

    They are `MODELS`, the judges, and the models that the checks need.
    """
    of_checks = [check.model for check in CHECKS if check.model]
    return list(dict.fromkeys([*MODELS, JUDGE, OWN_JUDGE, *of_checks]))


def error_rate(name: str) -> Label:
    """Look up the segment label whose rate the option `--rate` names, such as `fi`.

    It is one of the error rates, or the judge's rate.
    """
    by_name = {label.name: label for label in (*error_rates(), JUDGE_RATE)}
    check_choice("rate", name, by_name)
    return by_name[name]
