"""What the report shows: a run's checkpoints, or the systems of a comparison, in one shape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from fluinad_monitor.diagnosis.explanation import Explanation, explanation_of, stored_explanation
from fluinad_monitor.errors import FluinadError, printable
from fluinad_monitor.labels import error_rates
from fluinad_monitor.options import SelectPolicy
from fluinad_monitor.outputs.page.answers import Answer, for_run, for_systems
from fluinad_monitor.runs.blends import Blend, stored_blend
from fluinad_monitor.runs.reasons import change_text, in_brief, rate_text
from fluinad_monitor.runs.record import PARENT, Record
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.selection import select_from
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.scoring.evaluation_set import MAIN
from fluinad_monitor.scoring.gate import verdicts_on
from fluinad_monitor.scoring.probing import Probed
from fluinad_monitor.scoring.public import System, comparison_of, scored_set_of
from fluinad_monitor.scoring.result import Result, identity_of, rate_of
from fluinad_monitor.scoring.segment import Segment, worst

SELECTED, STOPPED = "selected", "stopped"


@dataclass(frozen=True)
class Point:
    """One checkpoint of a run, a mixture of its weights, or one system of a comparison."""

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

    @property
    def name(self) -> str:
        """As it stands in a sentence."""
        return self.title if self.checkpoint is None else f"checkpoint {self.title}"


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
    # Each with whose it is, that of the point in focus first.
    explanations: Sequence[tuple[str, Explanation]] = ()
    blend: Blend | None = None
    stored_worst: list[Segment] | None = None  # All that an earlier release kept of a blend.

    def worst(self) -> list[tuple[str, list[Segment]]]:
        """The sentences that the page opens with: those in focus, or those of each candidate."""
        if self.stored_worst is not None:
            return [(self.points[self.focus].name, self.stored_worst)]
        places = [self.focus] if self.is_run else range(len(self.points))[1:] or [0]
        count = 3 if len(places) == 1 else 2
        found = ((self.points[place].name, self.segments(place, "")) for place in places)
        return [(name, worst(segments, count)) for name, segments in found if segments]

    @property
    def checkpoints(self) -> list[Point]:
        return [point for point in self.points if point.checkpoint is not None]

    @property
    def probed(self) -> list[tuple[str, Probed]]:
        """The notable points that have probes, with that in focus last."""
        points = sorted(self.notable, key=lambda point: point is self.points[self.focus])
        return [(point.name, point.probes) for point in points if point.probes]

    @property
    def notable(self) -> list[Point]:
        return [point for point in self.points if point.roles or point.checkpoint is None]


def of_run(name: str, run: Run) -> Series:
    records, policy = run.history.records, Settings.read(run.layout).select
    blend, trainers_best = stored_blend(run.layout), f"{run.trainer.name}'s best"
    answer, summary, roles = _answer(run, policy)
    roles = {"parent": PARENT, **roles, trainers_best: run.trainer.best_step() or -1}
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
    mixture = answer.choice if answer.focus is None else None
    if mixture:
        further = {name: result for name, result in mixture.results.items() if name}
        points.append(Point(mixture.name, mixture.results[MAIN], dev_sets=further))
    place = [point.checkpoint for point in points].index(answer.focus)

    def segments(place: int, dev_set: str) -> list[Segment]:
        if mixture and place == len(records):
            return list(mixture.segments.get(dev_set, ()))
        return run.segments.read(records[place], dev_set)

    explanations = _explanations(run, points[place], segments(place, MAIN))
    stored_worst = blend.worst if blend and mixture and not mixture.segments else None
    is_released = answer.choice and answer.choice.next_step
    shown = blend.blend if blend and not is_released else None
    basics = printable(name), True, points, place, answer, summary, segments, policy.rate
    return Series(*basics, trainers_best, explanations, shown, stored_worst)


def _answer(run: Run, policy: SelectPolicy) -> tuple[Answer, list[str], dict[str, int]]:
    """With the figures behind it, and the role that selection gives."""
    try:
        selection = select_from(run, policy)
    except FluinadError as error:
        last, why = run.history.records[-1], f"{str(error)[0].upper()}{str(error)[1:]}."
        return Answer("No checkpoint is selected", last.checkpoint, notes=[why]), [], {}
    answer = for_run(run, selection)
    said = {line for _, lines in answer.verdicts for line in lines}
    summary = [line for line in selection.explanation if line not in said]
    summary = list(answer.choice.summary) if answer.choice else summary
    return answer, summary, {} if answer.focus is None else {SELECTED: answer.focus}


def _explanations(run: Run, point: Point, segments: list[Segment]) -> list[tuple[str, Explanation]]:
    """Reading the training text can take hours, so that part is left to `explain`."""
    found = []
    stored = stored_explanation(run)
    if segments and not (stored and stored.checkpoint == point.checkpoint):
        number = (
            run.history.records[-1].checkpoint + 1 if point.checkpoint is None else point.checkpoint
        )
        record = run.history.get(number) or Record(number, point.result, point.dev_sets)
        found.append((point.name, explanation_of(run, record, segments, corpora=[])))
    if stored:
        steps = stored.next_steps if stored.checkpoint == point.checkpoint else []
        found.append((f"checkpoint {stored.checkpoint}", replace(stored, next_steps=steps)))
    return found


def of_systems(systems: Sequence[System], rate: str) -> Series:
    points = [Point(printable(one.name), one.result, probes=one.probes) for one in systems]
    summary, verdicts = [], verdicts_on(systems)
    for point, system, verdict in zip(points, systems, [None, *verdicts], strict=True):
        first, *others = (one.name for one in error_rates() if rate_of(point.result, one.name))
        parts = [*(rate_text(point.result, name) for name in others), in_brief(point.result, first)]
        changes = comparison_of(system).changes.items()
        tests = " ".join(change_text(one, name, verdict) for name, one in changes if verdict)
        against = tests and f" Against {points[0].label}, {tests}"
        summary.append(f"{point.label} has {', '.join(parts)}.{against}")
        summary += [f"In {c}: {in_brief(r, rate)}." for c, r in point.result.languages.items()]
    answer = for_systems(systems, verdicts)
    basics = "Systems", False, points, answer.focus or 0, answer, summary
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
    for series in all_series:
        point = series.points[series.focus]
        found += [f"{series.name}: {one}." for one in _warnings(point.result)]
        for name, own in point.dev_sets.items():
            found += [f"{series.name}, on {name}: {warning}." for warning in own.warnings]
    return found


def _warnings(result: Result) -> list[str]:
    if not (doubtful := result.kinds.get("unchecked")):
        return result.warnings
    return [
        *result.warnings,
        f"without references, {doubtful} of the {sum(result.kinds.values())} FI sentences may well "
        "be right translations that the profile has too few words for; they are not critical",
    ]
