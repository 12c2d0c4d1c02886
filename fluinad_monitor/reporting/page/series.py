"""What the report shows: a run's checkpoints, or the systems of a comparison, in one shape."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from fluinad_monitor.comparing.gate import verdicts_on
from fluinad_monitor.decisions.reasons import change_text, in_brief, rate_text
from fluinad_monitor.errors import printable
from fluinad_monitor.evaluation.probing import Probed
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.result import Result, identity_of, rate_of
from fluinad_monitor.evaluation.segment import Segment, worst
from fluinad_monitor.evaluation.system import System, comparison_of, main_segments
from fluinad_monitor.explaining.advice import Subject
from fluinad_monitor.explaining.explanation import Explanation, explanation_of, stored_explanation
from fluinad_monitor.labels import JUDGE_RATE, error_rates
from fluinad_monitor.labels.critical import CRITICAL, ONLY_WHAT_CHECKS_SEE
from fluinad_monitor.next_steps.flags import short_path
from fluinad_monitor.reporting.page.answers import Answer, for_run, for_systems
from fluinad_monitor.run.blends import Blend, stored_blend
from fluinad_monitor.run.choice import BLEND, RELEASE, Decisions
from fluinad_monitor.run.recommended import RunModel, model_of
from fluinad_monitor.run.reviews import what_is_missed
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.settings import Settings

SELECTED, RELEASED, STOPPED = "selected", "released", "stopped"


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
    explanations: Sequence[Explanation] = ()  # That of the point in focus comes first.
    blend: Blend | None = None
    what_is_missed: str = ONLY_WHAT_CHECKS_SEE  # By the critical rate of the point in focus.

    def worst(self) -> list[tuple[str, list[Segment]]]:
        """The sentences that the page opens with: those in focus, or those of each candidate."""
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
    model, decisions, blend = model_of(run), Decisions.read(run.layout), stored_blend(run.layout)
    answer = for_run(model, decisions, blend)
    records, trainers_best = run.history.records, f"{run.trainer.name}'s best"
    roles: dict[str, int | None] = {"parent": PARENT}
    if answer.is_recommendation:
        roles[RELEASED if model.release else SELECTED] = model.checkpoint
    roles[trainers_best] = run.trainer.best_step() or None
    summary = list(answer.grounds)
    for record in records:
        if record.stop:
            roles[STOPPED] = record.checkpoint
            summary.append(f"Training stopped at checkpoint {record.checkpoint} ({record.stop}).")
    roles["last"] = records[-1].checkpoint
    points = [_point(run, record, roles) for record in records]
    if model.checkpoint is None:
        points.append(Point(RELEASE, model.record.result, dev_sets=model.record.dev_sets))
    focus = [point.checkpoint for point in points].index(model.checkpoint)

    def segments(place: int, dev_set: str) -> list[Segment]:
        if place == focus:
            return model.segments(dev_set)
        return run.segments.read(records[place], dev_set)

    is_blend_current = not decisions.release or (
        decisions.latest and decisions.latest.name == BLEND
    )
    rate = Settings.read(run.layout).select.rate
    return Series(
        name=printable(name),
        is_run=True,
        points=points,
        focus=focus,
        answer=answer,
        summary=summary,
        segments=segments,
        rate=CRITICAL.name if rate == JUDGE_RATE.name else rate,
        what_is_missed=what_is_missed(run.layout, model.segments()),
        trainers_best=trainers_best,
        explanations=_explanations(model),
        blend=blend.blend if blend and is_blend_current else None,
    )


def _point(run: Run, record: Record, roles: Mapping[str, int | None]) -> Point:
    return Point(
        str(record.checkpoint),
        record.result,
        record.checkpoint,
        [role for role, checkpoint in roles.items() if checkpoint == record.checkpoint],
        record.dev_sets,
        record.probes and replace(record.probes, failures=run.segments.failures(record)),
    )


def _explanations(model: RunModel) -> list[Explanation]:
    """The model's, and then a stored one of other weights.

    Reading the training text can take hours, so that part is left to `explain`. A release has its
    own next step, so no explanation adds to that.
    """
    stored, segments = stored_explanation(model.run), model.segments()
    is_stored = stored and stored.checkpoint == model.checkpoint
    own = stored if is_stored else None
    if segments and not own:
        subject = Subject(model=model, model_dir=short_path(model.run.layout.model_dir))
        own = explanation_of(subject, segments, corpora=[])
    explanations = []
    if own:
        steps = [] if model.release else own.next_steps
        if not own.next_command:  # Earlier formats name commands that cannot be run as they stand.
            steps = [step for step in steps if "`fluinad" not in step]
        explanations.append(replace(own, weights=model.title, next_steps=steps))
    if stored and not is_stored:
        other = model_of(model.run, stored.checkpoint)
        explanations.append(replace(stored, weights=other.title, next_steps=[]))
    # The page says at its top what is missed, as of today's reviews.
    return [replace(explanation, what_is_missed=None) for explanation in explanations]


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
    answer, focus = for_systems(systems, verdicts)
    return Series(
        name="Systems",
        is_run=False,
        points=points,
        focus=focus,
        answer=answer,
        summary=summary,
        segments=lambda place, _: list(main_segments(systems[place])),
        rate=rate,
    )


def cautions(all_series: Sequence[Series]) -> list[str]:
    """What would mislead a reader who compares the figures."""
    results = {series.name: series.points[series.focus].result for series in all_series}
    (first_name, first), *others = results.items()
    found = []
    for name, result in others:
        unlike = _differences(result, first)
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


def _differences(result: Result, other: Result) -> list[str]:
    """What keeps two results from being compared."""
    ours, theirs = identity_of(result), identity_of(other)
    unlike = []
    if ours.other_text(theirs):
        unlike.append("dev sets")
    if ours.other_settings(theirs):
        unlike.append("signatures")
    if not unlike and ours.checks != theirs.checks:
        unlike.append("checks")
    return unlike


def _warnings(result: Result) -> list[str]:
    if not (doubtful := result.kinds.get("unchecked")):
        return result.warnings
    return [
        *result.warnings,
        f"without references, {doubtful} of the {sum(result.kinds.values())} FI sentences may well "
        "be right translations that the profile has too few words for; they are not critical",
    ]
