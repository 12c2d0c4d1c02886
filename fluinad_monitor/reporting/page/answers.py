"""What the page opens with: which weights to use, and the verdicts on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fluinad_monitor.decisions.guards import translates
from fluinad_monitor.decisions.reasons import recipe
from fluinad_monitor.decisions.verdict import BETTER, Verdict
from fluinad_monitor.errors import FluinadError, printable
from fluinad_monitor.evaluation.record import PARENT
from fluinad_monitor.evaluation.result import Result
from fluinad_monitor.evaluation.system import System
from fluinad_monitor.explaining.advice import forgetting_in_words, noticeable_forgetting
from fluinad_monitor.outputs.probes import weights_lines
from fluinad_monitor.run.blends import StoredBlend
from fluinad_monitor.run.choice import BLEND, Decision, Decisions
from fluinad_monitor.run.recommended import RunModel
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.selection import select_from
from fluinad_monitor.run.settings import Settings
from fluinad_monitor.storage import path_from


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The report's recommendation. For a run, it is what `release` stored or `select` says."""

    headline: str
    weights: Sequence[str] = ()  # Sentences on which weights are meant.
    place: str = ""  # Where they are.
    verdicts: Sequence[tuple[str, Sequence[str]]] = ()  # Each one's word and lines.
    notes: Sequence[str] = ()  # What is amiss with them.
    next_step: str | None = None
    # Sentences on a blend or a refused release, neither of which is the recommendation.
    aside: Sequence[str] = ()
    grounds: list[str] = field(default_factory=list)  # The figures behind it.
    is_recommendation: bool = True


def for_run(model: RunModel, decisions: Decisions, blend: StoredBlend | None) -> Answer:
    """`model` is the one that the run stands for."""
    notes = [*_release_notes(model, decisions.release), *_shortcomings(model)]
    aside = _aside(model.run, decisions, blend)
    if model.release:
        return Answer(
            headline="Use the release",
            weights=[f"It is {model.release.made_of}."] if model.release.made_of else [],
            place=_short_path(model.run, model.release.folder),
            verdicts=model.release.verdicts,
            notes=notes,
            next_step=_stored_step(model.release),
            aside=aside,
            grounds=list(model.release.summary),
        )
    try:
        selection = select_from(model.run, Settings.read(model.run.layout).select)
    except FluinadError as error:
        why = str(error)
        return Answer(
            headline="No checkpoint is selected",
            weights=[f"This page shows {model.title}, which was scored last."],
            notes=[f"{why[0].upper()}{why[1:]}.", *notes],
            aside=aside,
            is_recommendation=False,
        )
    if not model.weights and model.checkpoint != PARENT:
        notes.insert(0, "Its weights have been deleted or changed, or were never saved here.")
    said = {line for _, lines in selection.verdicts for line in lines}
    return Answer(
        headline=selection.advice,
        place=_short_path(model.run, model.weights),
        verdicts=selection.verdicts,
        notes=notes,
        aside=aside,
        grounds=[line for line in selection.explanation if line not in said],
    )


def _stored_step(decision: Decision) -> str | None:
    """Earlier formats have commands only inside the sentence, and some of those cannot be run."""
    is_unchecked = "`fluinad" in (decision.next_step or "") and not decision.next_command
    return None if is_unchecked else decision.next_step


def _release_notes(model: RunModel, release: Decision | None) -> list[str]:
    if not release:
        return []
    if model.release:
        return _training_since(model.run, "The release", release.last_checkpoint)
    return [
        f"The release in {_short_path(model.run, release.folder)} has been moved or deleted, so "
        f"this run stands for {model.title}."
    ]


def _training_since(run: Run, title: str, last_checkpoint: int | None) -> list[str]:
    newest = run.history.records[-1].checkpoint
    if last_checkpoint in (None, newest):
        return []
    return [
        f"{title} dates from checkpoint {last_checkpoint}. Training has gone on since, and is at "
        f"checkpoint {newest}."
    ]


def _shortcomings(model: RunModel) -> list[str]:
    notes, result = [], model.record.result
    if not translates(result):
        share = f"{result.inadequate_percent:.0f}%"
        notes.append(f"It is not ready: {share} of its output is inadequate.")
    losses = noticeable_forgetting(model)
    return [*notes, *(forgetting_in_words(name, loss) for name, loss in losses.items())]


def _aside(run: Run, decisions: Decisions, blend: StoredBlend | None) -> list[str]:
    latest = decisions.latest
    if latest and latest.name != BLEND:
        return _refusal(run, latest)
    if latest and latest.folder:
        lines = _blend_lines(run, latest.made_of, latest.folder, latest.last_checkpoint)
        return [*lines, *(verdict_lines[0] for _, verdict_lines in latest.verdicts)]
    if blend and not decisions.release:  # The earliest formats stored a blend, and no decision.
        made_of = recipe(blend.blend.checkpoints, blend.blend.parent_share)
        return _blend_lines(run, made_of, blend.blend.folder, blend.last_checkpoint)
    return []


def _refusal(run: Run, refusal: Decision) -> list[str]:
    lines = [f"The last attempt to release was refused. It was of {refusal.made_of}."]
    lines += [line for _, verdict_lines in refusal.verdicts for line in verdict_lines]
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
    """With the place of the system to open on. `verdicts` are on each system but the first."""
    first, judged = systems[0], dict(enumerate(verdicts, 1))
    said = [
        (verdict.word, list(map(printable, verdict.lines(systems[place].name, first.name))))
        for place, verdict in judged.items()
    ]
    better = (place for place, verdict in judged.items() if verdict.word == BETTER)
    best = max(better, key=lambda place: _merit(systems[place].result), default=None)
    headline = f"Use {systems[best].name}" if best else f"Keep {first.name}"
    answer = Answer(headline=printable(headline), weights=weights_lines(systems), verdicts=said)
    return answer, best or len(systems) - 1


def _merit(result: Result) -> tuple[float, float]:
    return result.chrf or 0, -(result.critical_percent or 0)
