"""What the report shows: a run's checkpoints, or the systems of a comparison, in one shape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.history.record import PARENT
from fluinad_monitor.history.settings import Settings
from fluinad_monitor.history.store import History
from fluinad_monitor.policies.explanation import figures, verdict
from fluinad_monitor.policies.selection import select_from
from fluinad_monitor.scoring.comparison import System
from fluinad_monitor.scoring.result import Result, Segment

SELECTED, SOCKEYE_BEST, STOPPED = "selected", "Sockeye's best", "stopped"


@dataclass(frozen=True)
class Point:
    label: str
    result: Result
    checkpoint: int | None = None
    roles: list[str] = field(default_factory=list)
    dev_sets: dict[str, Result] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return f"{self.label} ({', '.join(self.roles)})" if self.roles else self.label


@dataclass(frozen=True)
class Series:
    name: str
    is_run: bool
    points: list[Point]
    focus: int  # The point that the page opens on.
    summary: list[str]
    segments: Callable[[int], list[Segment]]

    @property
    def notable(self) -> list[Point]:
        return [point for point in self.points if point.roles or not self.is_run]


def of_run(name: str, history: History) -> Series:
    records = history.records
    roles = {"parent": PARENT}
    try:
        selection = select_from(history, Settings.read(history.layout).select)
    except FluinadError as error:
        summary, focus = [f"No checkpoint is selected: {error}."], records[-1].checkpoint
    else:
        summary, focus = selection.explanation, selection.checkpoint
        roles[SELECTED] = focus
        if selection.sockeye_best:
            roles[SOCKEYE_BEST] = selection.sockeye_best
    for record in records:
        if record.stop:
            roles[STOPPED] = record.checkpoint
            summary.append(f"Training stopped at checkpoint {record.checkpoint} ({record.stop}).")
    roles["last"] = records[-1].checkpoint
    points = [
        Point(
            str(record.checkpoint),
            record.result,
            record.checkpoint,
            [role for role, checkpoint in roles.items() if checkpoint == record.checkpoint],
            record.dev_sets,
        )
        for record in records
    ]
    place = [record.checkpoint for record in records].index(focus)
    return Series(
        name, True, points, place, summary, lambda i: history.segments(records[i].checkpoint)
    )


def of_systems(systems: Sequence[System]) -> Series:
    summary = []
    for system in systems:
        change = system.against_first
        test = f" Against {systems[0].name}, {verdict(change)}" if change else ""
        summary.append(f"{system.name} has {figures(system.result)}.{test}")
    points = [Point(system.name, system.result) for system in systems]
    return Series("Systems", False, points, len(points) - 1, summary, lambda i: systems[i].segments)


def cautions(all_series: Sequence[Series]) -> list[str]:
    """What would mislead a reader who compares the figures."""
    results = {series.name: series.points[series.focus].result for series in all_series}
    (first_name, first), *others = results.items()
    found = []
    for name, result in others:
        differences = ["dev sets"] * (result.test_set != first.test_set)
        differences += ["signatures"] * (result.signature != first.signature)
        if differences:
            found.append(
                f"{first_name} and {name} have different {' and '.join(differences)}, so their "
                "figures do not compare with each other. Read each run on its own; a run's "
                "checkpoint 0 is its parent on the same footing."
            )
    return found + [f"{name}: {w}." for name, result in results.items() for w in result.warnings]
