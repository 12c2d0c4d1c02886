"""What the page opens with: which model to use, and why.

For a run, that is what `release` stored, or else what `select` says. Nothing is decided here.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from fluinad_monitor.decisions.guards import translates
from fluinad_monitor.decisions.reasons import recipe
from fluinad_monitor.decisions.verdict import BETTER, Verdict
from fluinad_monitor.errors import FluinadError, printable
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.record import PARENT
from fluinad_monitor.evaluation.result import Result
from fluinad_monitor.evaluation.system import System, main_segments
from fluinad_monitor.explaining.advice import forgetting_in_words, noticeable_forgetting
from fluinad_monitor.labels.critical import ONLY_WHAT_CHECKS_SEE
from fluinad_monitor.outputs.probes import weights_lines
from fluinad_monitor.reporting import overview as words
from fluinad_monitor.reporting.glossary import capitalised, terms_in
from fluinad_monitor.reporting.subject import about_run, about_systems, text_name
from fluinad_monitor.run.blends import StoredBlend
from fluinad_monitor.run.choice import Decision, Decisions, Overview
from fluinad_monitor.run.recommended import RunModel, decided_model, model_of
from fluinad_monitor.run.reviews import what_is_missed
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.selection import select_from
from fluinad_monitor.run.settings import Settings
from fluinad_monitor.storage import path_from

SELECTED, RELEASED, REFUSED = "selected", "released", "refused"


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The opening summary of the HTML report: which model to use, why, and what to do next."""

    overview: Overview
    role: str | None = None  # What was decided about a run's model: selected, released or refused.
    place: str = ""  # Where the model is.
    notes: list[str] = field(default_factory=list)  # Warnings that go with the headline.
    next_step: str | None = None
    # Sentences on a blend or a refused release that does not change the headline.
    aside: list[str] = field(default_factory=list)
    limits_title: str = words.LIMITS_TITLE
    grounds: Sequence[str] = ()  # The whole verdicts, and the figures behind them.

    @property
    def terms(self) -> dict[str, str]:
        """The meaning of each term of the field that stands on the first screen."""
        lines = [*words.overview_lines(self.overview), *self.notes, *self.aside]
        return terms_in([*lines, self.next_step or ""])


def model_to_show(run: Run, decisions: Decisions) -> RunModel:
    """Pick the model for a run's report: the released or refused one, else the recommended one.

    A release counts even if its folder has been moved, and a refusal until training goes on.
    """
    decision = decisions.release or decisions.refusal
    newest = run.history.records[-1].checkpoint
    if decision and (decision.folder or decision.last_checkpoint in (None, newest)):
        return decided_model(run, decision) or model_of(run)
    return model_of(run)


def for_run(model: RunModel, decisions: Decisions, blend: StoredBlend | None) -> Answer:
    """Build the opening summary of the HTML report on a training run.

    `model` is what `model_to_show` gave.
    """
    answer = _stored_answer(model, model.release) if model.release else _selects_answer(model)
    missed = what_is_missed(model.run.layout, model.segments())
    # A translator's review may have measured the true rate since the decision was stored.
    limits = [missed if line == ONLY_WHAT_CHECKS_SEE else line for line in answer.overview.limits]
    grounds = [line for line in answer.grounds if line not in (missed, ONLY_WHAT_CHECKS_SEE)]
    return replace(
        answer,
        overview=replace(answer.overview, limits=limits),
        grounds=grounds,
        aside=_aside(model, decisions, blend),
    )


def _stored_answer(model: RunModel, decision: Decision) -> Answer:
    run, place = model.run, _short_path(model.run, decision.folder)
    overview = decision.overview or _of_earlier_format(model, decision)
    answer = Answer(
        overview=overview,
        role=RELEASED if decision.folder else REFUSED,
        place=place,
        notes=_training_since(run, "The release", decision.last_checkpoint),
        next_step=_stored_step(decision),
        grounds=[*(line for _, lines in decision.verdicts for line in lines), *decision.summary],
    )
    if not decision.weights or decision.weights.exists():
        return answer
    note = (
        f"The release in {place} has been moved or deleted. This page describes it as it was. If "
        "you have no copy, run `fluinad release` again."
    )
    gone = replace(overview, headline="The release has been moved or deleted")
    return replace(answer, overview=gone, place="", notes=[note, *answer.notes], next_step=None)


def _of_earlier_format(model: RunModel, decision: Decision) -> Overview:
    """Earlier formats stored only the verdict's sentences, so the rest comes from the dev sets."""
    tested_on = f"the verdict rests on held-back text, and the rest on {_dev_sets(model)}"
    return Overview(
        headline="Use the release" if decision.folder else "Do not ship this model",
        about=about_run(model.run, decision.made_of, tested_on),
        verdicts=[(word, lines[0]) for word, lines in decision.verdicts],
        why=[" ".join(lines[1:]) for _, lines in decision.verdicts],
        worse=[forgetting_in_words(*item) for item in noticeable_forgetting(model).items()],
        limits=_limits(model),
    )


def _selects_answer(model: RunModel) -> Answer:
    run = model.run
    facts = Overview(
        headline="No checkpoint is selected",
        about=about_run(run, model.title, _dev_sets(model)),
        limits=_limits(model),
    )
    try:
        selection = select_from(run, Settings.read(run.layout).select)
    except FluinadError as error:
        shown = f"This page shows {model.title}, which was scored last."
        return Answer(overview=facts, notes=[f"{capitalised(str(error))}.", shown])
    notes = ["This choice has not been tested on other text. `fluinad release` does that."]
    if not model.weights and model.checkpoint != PARENT:
        notes = ["Its weights have been deleted or changed, or were never saved here."]
    verdicts = [(word, lines[0]) for word, lines in selection.verdicts]
    overview = _against_parent(replace(facts, headline=selection.advice, verdicts=verdicts), model)
    return Answer(
        overview=overview,
        role=SELECTED,
        place=_short_path(run, model.weights),
        notes=notes,
        grounds=selection.explanation,
    )


def _against_parent(overview: Overview, model: RunModel) -> Overview:
    """Add the gains and losses in the verdict that `select` gave on this checkpoint."""
    parent = model.run.history.get(PARENT)
    if not parent:
        why = ["No other checkpoint of this run was shown to be better."]
        return replace(overview, why=why, worse=["There is no earlier model to compare it with."])
    if model.checkpoint == PARENT:
        return replace(overview, worse=["Nothing, if you keep the parent."])
    verdict = model.run.verdict(model.record, parent)
    worse = words.losses_in(verdict, "the main dev set") or [words.nothing_worse("the parent")]
    if not model.record.dev_sets:
        worse.append(words.FORGETTING_UNKNOWN)
    why = words.further_gains(verdict, overview.verdicts[-1][1])
    worse_sets = words.sets_with_losses(verdict)
    return replace(overview, why=why, worse=worse, worse_sets=worse_sets)


def _dev_sets(model: RunModel) -> str:
    return " and ".join(text_name(*item) for item in model.record.results.items())


def _limits(model: RunModel) -> list[str]:
    limits, result = [], model.record.result
    if not translates(result):
        share = f"{result.inadequate_percent:.0f}%"
        limits.append(f"It is not ready: {share} of its translations are inadequate.")
    limits += words.remaining_errors(result, model.segments(), "the main dev set")
    return [*limits, ONLY_WHAT_CHECKS_SEE, *words.probe_limits(model.record.probes)]


def _stored_step(decision: Decision) -> str | None:
    """Earlier formats have commands only inside the sentence, and some of those cannot be run."""
    is_unchecked = "`fluinad" in (decision.next_step or "") and not decision.next_command
    return None if is_unchecked and not decision.overview else decision.next_step


def _training_since(run: Run, title: str, last_checkpoint: int | None) -> list[str]:
    newest = run.history.records[-1].checkpoint
    if last_checkpoint in (None, newest):
        return []
    return [
        f"{title} dates from checkpoint {last_checkpoint}. Training has gone on since, and is at "
        f"checkpoint {newest}."
    ]


def _aside(model: RunModel, decisions: Decisions, blend: StoredBlend | None) -> list[str]:
    run, latest = model.run, decisions.latest
    if decisions.refusal:
        return [] if decisions.refusal is model.release else _refusal(run, decisions.refusal)
    if latest and latest.folder:
        lines = _blend_lines(run, latest.made_of, latest.folder, latest.last_checkpoint)
        return [*lines, *(verdict_lines[0] for _, verdict_lines in latest.verdicts)]
    if blend and not decisions.release:  # The earliest formats stored a blend, and no decision.
        made_of = recipe(blend.blend.checkpoints, blend.blend.parent_share)
        return _blend_lines(run, made_of, blend.blend.folder, blend.last_checkpoint)
    return []


def _refusal(run: Run, refusal: Decision) -> list[str]:
    lines = [f"The last attempt to release was refused. It was of {refusal.made_of}."]
    lines += [verdict_lines[0] for _, verdict_lines in refusal.verdicts]
    training_since = _training_since(run, "That attempt", refusal.last_checkpoint)
    step = _stored_step(refusal)
    if step and not training_since:
        lines.append(step)
    return [*lines, *training_since]


def _blend_lines(run: Run, made_of: str, folder: Path, last_checkpoint: int | None) -> list[str]:
    lines = [
        f"A blend was written to {_short_path(run, folder)}. It was not confirmed on other text, "
        "so it is not the recommendation."
    ]
    if made_of:
        lines.append(f"It is {made_of}.")
    if not folder.exists():
        lines.append("Its folder has been moved or deleted.")
    return [*lines, *_training_since(run, "The blend", last_checkpoint)]


def _short_path(run: Run, path: Path | None) -> str:
    return printable(path_from(run.layout.model_dir.parent, path.absolute())) if path else ""


def for_systems(systems: Sequence[System], verdicts: Sequence[Verdict]) -> tuple[Answer, int]:
    """Build a comparison report's opening summary, with the index of the system to show first.

    `verdicts` has the verdict on each system but the first.
    """
    first, judged = systems[0], dict(enumerate(verdicts, 1))
    lines = {
        place: list(map(printable, verdict.lines(systems[place].name, first.name)))
        for place, verdict in judged.items()
    }
    better = (place for place, verdict in judged.items() if verdict.word == BETTER)
    best = max(better, key=lambda place: _merit(systems[place].result), default=0)
    focus = best or len(systems) - 1
    worse = [
        f"{systems[place].name}: {line}"
        for place, verdict in judged.items()
        for line in words.losses_in(verdict, "this test")
    ]
    limits = [
        *words.remaining_errors(systems[best].result, main_segments(systems[best]), "this test"),
        ONLY_WHAT_CHECKS_SEE,
        *words.probe_limits(systems[best].probes),
    ]
    gains = words.further_gains(judged[best], lines[best][0]) if best else []
    if judged and not worse:
        worse = [words.nothing_worse(first.name)]
    overview = Overview(
        headline=printable(f"{'Use' if best else 'Keep'} {systems[best].name}"),
        about=about_systems(systems),
        verdicts=[(verdict.word, lines[place][0]) for place, verdict in judged.items()],
        why=[*gains, *weights_lines(systems)],
        worse=list(map(printable, worse)),
        limits=limits,
        worse_sets=[MAIN] if judged and words.sets_with_losses(judged[focus]) else [],
    )
    grounds = [line for verdict_lines in lines.values() for line in verdict_lines]
    title = printable(f"What {systems[best].name} still cannot do")
    return Answer(overview=overview, grounds=grounds, limits_title=title), focus


def _merit(result: Result) -> tuple[float, float]:
    return result.chrf or 0, -(result.critical_percent or 0)
