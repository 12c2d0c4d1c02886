"""What the page opens with: which weights to use, and the verdicts on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fluinad_monitor.errors import printable
from fluinad_monitor.runs.choice import Decision
from fluinad_monitor.runs.guards import translates
from fluinad_monitor.runs.recommended import model_of, released_model
from fluinad_monitor.runs.record import PARENT
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.selection import Selection
from fluinad_monitor.scoring.evaluation_set import MAIN
from fluinad_monitor.scoring.forgetting import NOTICEABLE_POINTS
from fluinad_monitor.scoring.public import System
from fluinad_monitor.scoring.result import Result
from fluinad_monitor.scoring.verdict import BETTER, Verdict
from fluinad_monitor.storage import path_from


@dataclass(frozen=True)
class Answer:
    """The report's recommendation."""

    headline: str
    focus: int | None  # The checkpoint, or the system's place. None for a mixture.
    place: str = ""  # Where the weights are.
    verdicts: Sequence[tuple[str, Sequence[str]]] = ()  # Each one's word and lines.
    notes: list[str] = field(default_factory=list)
    choice: Decision | None = None  # If that is what it speaks of.


def for_run(run: Run, selection: Selection) -> Answer:
    """The release if there is one, and otherwise what `select` recommends."""
    released = released_model(run)
    if released and released.release:
        release = released.release
        place = _short_path(run, release.folder)
        notes = _shortcomings(run, released.record.results)
        return Answer(
            "Use the release", release.checkpoint, place, release.verdicts, notes, release
        )
    model = model_of(run, selection.checkpoint)
    notes = _shortcomings(run, model.record.results)
    if not model.weights and model.checkpoint != PARENT:
        notes.insert(0, "Its weights have been deleted or changed, or were never saved here.")
    place = _short_path(run, model.weights)
    return Answer(selection.advice, model.checkpoint, place, selection.verdicts, notes)


def _shortcomings(run: Run, results: Mapping[str, Result]) -> list[str]:
    notes, parent = [], run.history.get(PARENT)
    if MAIN in results and not translates(main := results[MAIN]):
        notes.append(
            f"It is not ready: {main.inadequate_percent:.0f}% of its output is inadequate."
        )
    for name, before in parent.dev_sets.items() if parent else ():
        then, now = before.inadequate_percent, results.get(name, before).inadequate_percent
        if now - then >= NOTICEABLE_POINTS:
            notes.append(  # A release's verdict has other figures, from half of the set.
                f"On all of {name}, inadequate output rose from {then:.0f}% to {now:.0f}%."
            )
    return notes


def _short_path(run: Run, path: Path | None) -> str:
    return printable(path_from(run.layout.model_dir.parent, path.absolute())) if path else ""


def for_systems(systems: Sequence[System], verdicts: Sequence[Verdict]) -> Answer:
    first, judged = systems[0], list(enumerate(verdicts, 1))
    said = [(v.word, list(map(printable, v.lines(systems[n].name, first.name)))) for n, v in judged]
    better = (place for place, verdict in judged if verdict.word == BETTER)
    best = max(better, key=lambda place: _merit(systems[place].result), default=None)
    headline = f"Use {systems[best].name}" if best else f"Keep {first.name}"
    return Answer(printable(headline), best or len(systems) - 1, verdicts=said)


def _merit(result: Result) -> tuple[float, float]:
    return result.chrf or 0, -(result.critical_percent or 0)
