"""From scores to verdicts. A new label is one file, and one line in this list."""

from fluinad_monitor.labels import degeneration, fi
from fluinad_monitor.labels.kinds import kinds
from fluinad_monitor.labels.label import Label, Standard, Verdicts
from fluinad_monitor.labels.risk import risk
from fluinad_monitor.metrics.metric import Columns, Segments
from fluinad_monitor.options import check_choice

LABELS: list[Label] = [
    fi.FI,
    fi.FLUENT,
    fi.INADEQUATE,
    degeneration.LOOPING,
    degeneration.COPIED,
]


def judge(scores: Segments, standard: Standard) -> Columns:
    """Every label of each segment, its likely kind of error, and its risk."""
    verdicts = Verdicts(LABELS, scores, standard)
    labels = {label.name: verdicts[label.name] for label in LABELS}
    return labels | {"kind": kinds(verdicts), "risk": risk(verdicts)}


def error_rates() -> list[Label]:
    return [label for label in LABELS if label.is_error_rate]


def error_rate(name: str) -> Label:
    by_name = {label.name: label for label in error_rates()}
    check_choice("rate", name, by_name)
    return by_name[name]
