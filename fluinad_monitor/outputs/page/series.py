"""What the report shows: a run's checkpoints, or the systems of a comparison, in one shape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from fluinad_monitor.diagnosis.explanation import Explanation, explanation_of, stored_explanation
from fluinad_monitor.errors import FluinadError, printable
from fluinad_monitor.labels import error_rates
from fluinad_monitor.outputs.page.answers import Answer, for_run, for_systems
from fluinad_monitor.runs.blends import Blend, stored_blend
from fluinad_monitor.runs.reasons import in_brief, rate_text, verdict
from fluinad_monitor.runs.record import PARENT
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.selection import select_from
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.scoring.probing import Probed
from fluinad_monitor.scoring.public import System, comparison_of, scored_set_of
from fluinad_monitor.scoring.result import Result, identity_of, rate_of
from fluinad_monitor.scoring.segment import Segment, worst

SELECTED, STOPPED = "selected", "stopped"


@dataclass(frozen=True)
class Point:
    """One checkpoint of a run, or one system of a comparison."""

    label: str
    result: Result
    checkpoint: int | None = None
    roles: list[str] = field(default_factory=list)
    dev_sets: dict[str, Result] = field(default_factory=dict)
    probes: Probed | None = None

    @property
    def subsets(self) -> dict[str, Result]:
        """Each target language's result, and each further dev set's."""
        return {f"{code} text": own for code, own in self.result.languages.items()} | self.dev_sets

    @property
    def title(self) -> str:
        return f"{self.label} ({', '.join(self.roles)})" if self.roles else self.label


@dataclass(frozen=True)
class Series:
    """A run or a comparison, as the report shows it."""

    name: str
    is_run: bool
    points: list[Point]
    focus: int  # The point that the page opens on.
    answer: Answer
    summary: list[str]
    # Of the point at that place, on the main dev set or a further one; none if they are lost.
    segments: Callable[[int, str], list[Segment]]
    rate: str = "fi"  # The error rate that the page opens on.
    trainers_best: str = ""  # The role of the trainer's own choice.
    explanation: Explanation | None = None
    blend: Blend | None = None

    def worst(self, place: int) -> tuple[str, list[Segment]]:
        """Whose worst sentences the page opens with: the blend's, or else those of that point."""
        if (blend := self.answer.blend) and blend.worst is not None:
            return "the blend", blend.worst
        name = f"{'checkpoint ' * self.is_run}{self.points[place].title}"
        return name, worst(self.segments(place, ""))

    @property
    def probed(self) -> list[tuple[str, Probed]]:
        """The notable points that have probes, with that in focus last."""
        focus = self.points[self.focus]
        points = sorted(self.notable, key=lambda point: point is focus)
        return [(f"{'checkpoint ' * self.is_run}{p.title}", p.probes) for p in points if p.probes]

    @property
    def notable(self) -> list[Point]:
        return [point for point in self.points if point.roles or not self.is_run]


def of_run(name: str, run: Run) -> Series:
    records, policy = run.history.records, Settings.read(run.layout).select
    roles, trainers_best = {"parent": PARENT}, f"{run.trainer.name}'s best"
    blend = stored_blend(run.layout)
    try:
        selection = select_from(run, policy)
    except FluinadError as error:
        answer = Answer("No checkpoint is selected", verdicts=[("why", f"{error}.")])
        summary, focus = [], records[-1].checkpoint
    else:
        answer = for_run(run, selection, blend)
        summary, focus = selection.explanation, selection.checkpoint
        others = [label.name for label in error_rates() if label.name != policy.rate]
        if rates := [
            rate_text(selection.result, n) for n in others if rate_of(selection.result, n)
        ]:
            summary.insert(1, f"It has {', '.join(rates)}.")
        roles[SELECTED] = focus
        if selection.sockeye_best:
            roles[trainers_best] = selection.sockeye_best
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
            record.probes and replace(record.probes, failures=run.segments.failures(record)),
        )
        for record in records
    ]
    place = [record.checkpoint for record in records].index(focus)

    def segments(place: int, dev_set: str) -> list[Segment]:
        return run.segments.read(records[place], dev_set)

    # Reading the training text can take hours, so that part is left to `explain`.
    if not (explanation := stored_explanation(run)) and (rows := segments(place, "")):
        explanation = explanation_of(run, records[place], rows, corpora=[])
    basics = printable(name), True, points, place, answer, summary, segments, policy.rate
    return Series(*basics, trainers_best, explanation, blend.blend if blend else None)


def of_systems(systems: Sequence[System], rate: str) -> Series:
    points = [
        Point(printable(system.name), system.result, probes=system.probes) for system in systems
    ]
    summary = []
    for point, system in zip(points, systems, strict=True):
        first, *others = (one.name for one in error_rates() if rate_of(point.result, one.name))
        parts = [*(rate_text(point.result, name) for name in others), in_brief(point.result, first)]
        tests = " ".join(
            verdict(change, name) for name, change in comparison_of(system).changes.items()
        )
        against = tests and f" Against {points[0].label}, {tests}"
        summary.append(f"{point.label} has {', '.join(parts)}.{against}")
        summary += [f"In {c}: {in_brief(r, rate)}." for c, r in point.result.languages.items()]
    basics = "Systems", False, points, len(points) - 1, for_systems(systems), summary
    return Series(*basics, lambda place, _: scored_set_of(systems[place]).segments, rate)


def cautions(all_series: Sequence[Series]) -> list[str]:
    """What would mislead a reader who compares the figures."""
    results = {series.name: series.points[series.focus].result for series in all_series}
    (first_name, first), *others = results.items()
    found = []
    for name, result in others:
        ours, theirs = identity_of(result), identity_of(first)
        unlike = ["dev sets"] * ours.other_text(theirs)
        unlike += ["signatures"] * bool(ours.other_settings(theirs))
        unlike += ["checks"] * (ours.checks != theirs.checks and not unlike)
        if unlike:
            found.append(
                f"{first_name} and {name} have different {' and '.join(unlike)}, so their "
                "figures do not compare with each other. Read each run on its own; a run's "
                "checkpoint 0 is its parent on the same footing."
            )
    return found + [f"{name}: {w}." for name, result in results.items() for w in result.warnings]
