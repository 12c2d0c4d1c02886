"""From scores to verdicts. A new label is one file, and one line in this list."""

import heapq
from collections.abc import Iterable
from typing import Any

from fluinad_monitor.labels import critical, degeneration, fi
from fluinad_monitor.labels.kinds import kinds
from fluinad_monitor.labels.label import Label, Verdicts
from fluinad_monitor.labels.risk import risk
from fluinad_monitor.metrics.metric import Columns
from fluinad_monitor.options import check_choice

LABELS: list[Label] = [
    fi.FI,
    critical.CRITICAL,
    fi.FLUENT,
    fi.INADEQUATE,
    degeneration.LOOPING,
    degeneration.COPIED,
]


def label_segments(verdicts: Verdicts, *, judged: bool) -> Columns:
    """Every label of each segment, its findings, its likely kind of error, and its risk.

    Until a profile's judge has spoken, what is critical is not known, and is left out.
    """
    names = [label.name for label in LABELS if judged or label is not critical.CRITICAL]
    columns = {name: verdicts[name] for name in names}
    if judged:
        columns["findings"] = verdicts.once(critical.findings)
    return columns | {"kind": kinds(verdicts), "risk": risk(verdicts)}


def error_rates() -> list[Label]:
    return [label for label in LABELS if label.is_error_rate]


def worst(segments: Iterable[dict[str, Any]], count: int = 3) -> list[dict[str, Any]]:
    """The riskiest of the segments that count towards any error rate, by their risk as shown."""
    rates = [label.name for label in error_rates()]
    flagged = (segment for segment in segments if any(map(segment.get, rates)))
    return heapq.nlargest(count, flagged, key=lambda segment: round(segment["risk"], 2))


def error_rate(name: str) -> Label:
    by_name = {label.name: label for label in error_rates()}
    check_choice("rate", name, by_name)
    return by_name[name]
