"""What the report shows: a run's checkpoints, or the systems of a comparison, in one shape."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from fluinad_monitor.comparing.gate import verdicts_on
from fluinad_monitor.decisions.reasons import change_text, in_brief, rate_text
from fluinad_monitor.decisions.wording import listed
from fluinad_monitor.errors import printable
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.probing import Probed
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.result import Result, identity_of, rate_of
from fluinad_monitor.evaluation.segment import Segment, worst
from fluinad_monitor.evaluation.system import System, comparison_of, main_segments
from fluinad_monitor.explaining.advice import Subject
from fluinad_monitor.explaining.explanation import Explanation, explanation_of, stored_explanation
from fluinad_monitor.labels import error_rates
from fluinad_monitor.next_steps.flags import short_path
from fluinad_monitor.reporting.page.answers import (
    REFUSED,
    Answer,
    for_run,
    for_systems,
    model_to_show,
)
from fluinad_monitor.reporting.subject import text_name
from fluinad_monitor.run.blends import Blend, stored_blend
from fluinad_monitor.run.choice import BLEND, RELEASE, Decisions
from fluinad_monitor.run.recommended import REFUSED_MODEL, RunModel, model_of
from fluinad_monitor.run.run import Run

STOPPED = "stopped"


@dataclass(frozen=True)
class Point:
    """One model's scores in the report: a checkpoint's, a weight mixture's or a system's."""

    label: str
    result: Result
    checkpoint: int | None = None
    roles: list[str] = field(default_factory=list)
    dev_sets: dict[str, Result] = field(default_factory=dict)
    probes: Probed | None = None

    @property
    def results(self) -> dict[str, Result]:
        """The result on each dev set by its name, with the main one first."""
        return {MAIN: self.result} | self.dev_sets

    @property
    def subsets(self) -> dict[str, Result]:
        """Each target language's result, and each further dev set's."""
        languages = self.result.languages.items()
        return {f"{code} text": result for code, result in languages} | self.dev_sets

    @property
    def title(self) -> str:
        """The label with the point's roles, as it stands in a list or a table."""
        return f"{self.label} ({', '.join(self.roles)})" if self.roles else self.label

    @property
    def name(self) -> str:
        """The point's name as it stands in a sentence."""
        return self.title if self.checkpoint is None else f"checkpoint {self.title}"


@dataclass(frozen=True)
class ProbeSet:
    """Several models' results on the same probe sentences, by model name.

    The model that the report is about comes last.
    """

    title: str  # It says which text the probes were made from.
    models: Sequence[tuple[str, Probed]]


@dataclass(frozen=True)
class Series:
    """The data that the HTML report shows for one training run, or one comparison of systems."""

    name: str
    is_run: bool
    points: list[Point]
    focus: int  # The place of the point that the page opens on.
    answer: Answer
    summary: list[str]  # The whole verdict, and the figures behind it.
    # The segments of the point at a place, on the dev set of a name; none if they are lost.
    segments: Callable[[int, str], list[Segment]]
    probe_sets: Sequence[ProbeSet] = ()
    trainers_best: str = ""  # The role of the trainer's own choice.
    explanations: Sequence[Explanation] = ()  # That of the point in focus comes first.
    blend: Blend | None = None

    def worst(self) -> list[tuple[str, list[Segment]]]:
        """Return the riskiest translations of the point in focus, or of each candidate system."""
        places = [self.focus] if self.is_run else range(len(self.points))[1:] or [0]
        count = 3 if len(places) == 1 else 2
        named = ((self.points[place].name, self.segments(place, MAIN)) for place in places)
        return [(name, worst(segments, count)) for name, segments in named if segments]

    def points_on(self, dev_set: str) -> dict[str, Result]:
        """Return the result of each point that was scored on a dev set, by the point's title."""
        return {p.title: p.results[dev_set] for p in self.points if dev_set in p.results}

    def text(self, dev_set: str) -> str:
        """Name a dev set with its size, for a caption."""
        return text_name(dev_set, self.points[-1].results[dev_set], is_run=self.is_run)

    @property
    def texts(self) -> str:
        """The names and sizes of all dev sets, for a caption."""
        return listed(map(self.text, self.points[-1].results))

    @property
    def checkpoints(self) -> list[Point]:
        """The points that are checkpoints, and so neither a mixture nor a system."""
        return [point for point in self.points if point.checkpoint is not None]


def of_run(name: str, run: Run) -> Series:
    """Collect a run's checkpoint scores, recommended model and explanations for the HTML report."""
    decisions, blend = Decisions.read(run.layout), stored_blend(run.layout)
    model = model_to_show(run, decisions)
    answer = for_run(model, decisions, blend)
    records, trainers_best = run.history.records, f"{run.trainer.name}'s best"
    roles: dict[str, int | None] = {"parent": PARENT}
    if answer.role:
        roles[answer.role] = model.checkpoint
    roles[trainers_best] = run.trainer.best_step() or None
    summary = list(answer.grounds)
    for record in records:
        if record.stop:
            roles[STOPPED] = record.checkpoint
            summary.append(f"Training stopped at checkpoint {record.checkpoint} ({record.stop}).")
    roles["last"] = records[-1].checkpoint
    points = [_point(run, record, roles) for record in records]
    if model.checkpoint is None:
        label = REFUSED_MODEL if answer.role == REFUSED else RELEASE
        points.append(Point(label, model.record.result, dev_sets=model.record.dev_sets))
    focus = [point.checkpoint for point in points].index(model.checkpoint)

    def segments(place: int, dev_set: str) -> list[Segment]:
        if place == focus:
            return model.segments(dev_set)
        return run.segments.read(records[place], dev_set)

    probe_sets = _probe_sets("The probes that were translated during training", points, focus)
    if model.release and model.release.probes:
        title = "The probes behind the verdict, made from the text that it was tested on"
        probe_sets.insert(0, ProbeSet(title, model.release.probes))
    return Series(
        name=printable(name),
        is_run=True,
        points=points,
        focus=focus,
        answer=answer,
        summary=summary,
        segments=segments,
        probe_sets=probe_sets,
        trainers_best=trainers_best,
        explanations=_explanations(model),
        blend=blend.blend if blend and _is_blend_current(decisions) else None,
    )


def _is_blend_current(decisions: Decisions) -> bool:
    """A release supersedes the blends that were made before it."""
    return not decisions.release or bool(decisions.latest and decisions.latest.name == BLEND)


def _probe_sets(title: str, points: Sequence[Point], focus: int) -> list[ProbeSet]:
    """The probes of each system, or of each checkpoint with a role, if any has some."""
    notable = [point for point in points if point.roles or point.checkpoint is None]
    notable.sort(key=lambda point: point is points[focus])
    models = [(point.name, point.probes) for point in notable if point.probes]
    return [ProbeSet(title, models)] if models else []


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
    """The model's explanation, and then a stored one of other weights.

    Reading the training text can take hours, so that part is left to `explain`. A release has its
    own next step, so no explanation adds to that.
    """
    stored, segments = stored_explanation(model.run), model.segments()
    is_stored = stored and stored.checkpoint == model.checkpoint
    explanation = stored if is_stored else None
    if segments and not explanation:
        subject = Subject(model=model, model_dir=short_path(model.run.layout.model_dir))
        explanation = explanation_of(subject, segments, corpora=[])
    explanations = []
    if explanation:
        steps = [] if model.release else explanation.next_steps
        if not explanation.next_command:  # Earlier formats name commands that cannot be run.
            steps = [step for step in steps if "`fluinad" not in step]
        explanations.append(replace(explanation, weights=model.title, next_steps=steps))
    if stored and not is_stored:
        other = model_of(model.run, stored.checkpoint)
        explanations.append(replace(stored, weights=other.title, next_steps=[]))
    # The page says at its top what is missed, as of today's reviews.
    return [replace(explanation, what_is_missed=None) for explanation in explanations]


def of_systems(systems: Sequence[System], rate: str) -> Series:
    """Collect the scores and verdicts of compared systems for the HTML report.

    Each language is summed up by `rate`.
    """
    points = [Point(printable(s.name), s.result, probes=s.probes) for s in systems]
    verdicts = verdicts_on(systems)
    answer, focus = for_systems(systems, verdicts)
    summary = list(answer.grounds)
    for point, system, verdict in zip(points, systems, [None, *verdicts], strict=True):
        result = point.result
        first, *others = (label.name for label in error_rates() if rate_of(result, label.name))
        parts = [*(rate_text(result, name) for name in others), in_brief(result, first)]
        summary.append(f"{point.label} has {', '.join(parts)}.")
        changes = comparison_of(system).changes
        if verdict and changes:
            tests = (change_text(change, name, verdict) for name, change in changes.items())
            summary[-1] += f" Against {points[0].label}, {' '.join(tests)}"
        summary += [f"In {code}: {in_brief(r, rate)}." for code, r in result.languages.items()]
    return Series(
        name="Systems",
        is_run=False,
        points=points,
        focus=focus,
        answer=answer,
        summary=summary,
        segments=lambda place, _: list(main_segments(systems[place])),
        probe_sets=_probe_sets("The probes that were made from the test sentences", points, focus),
    )


def cautions(all_series: Sequence[Series]) -> list[str]:
    """List warnings on scores that may mislead in the report, such as runs scored differently."""
    results = {series.name: series.points[series.focus].result for series in all_series}
    (first_name, first), *others = results.items()
    warnings = []
    for name, result in others:
        unlike = _differences(result, first)
        if unlike:
            warnings.append(
                f"The runs '{first_name}' and '{name}' have different {' and '.join(unlike)}, so "
                "their figures cannot be compared with each other. To compare a run with its "
                "parent, look at its checkpoint 0."
            )
    for series in all_series:
        point = series.points[series.focus]
        name = series.name if series.is_run else point.label
        warnings += [f"{name}: {warning}." for warning in _warnings(point.result)]
        for dev_set, result in point.dev_sets.items():
            warnings += [f"{name}, on the dev set '{dev_set}': {w}." for w in result.warnings]
    return warnings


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
    doubtful = result.kinds.get("unchecked")
    if not doubtful:
        return result.warnings
    return [
        *result.warnings,
        f"without references, {doubtful} of the {sum(result.kinds.values())} FI sentences may well "
        "be right translations that the profile has too few words for; they are not critical",
    ]
