"""What the page opens with: which weights to use, and the verdicts on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from fluinad_monitor.errors import printable
from fluinad_monitor.runs.choice import Choice
from fluinad_monitor.runs.forgetting import FORGOTTEN_POINTS
from fluinad_monitor.runs.guards import translates
from fluinad_monitor.runs.record import PARENT
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.selection import Advice
from fluinad_monitor.scoring.evaluation_set import MAIN
from fluinad_monitor.scoring.public import System
from fluinad_monitor.scoring.result import Result
from fluinad_monitor.scoring.verdict import BETTER, WORSE, Verdict
from fluinad_monitor.storage import path_from


@dataclass(frozen=True)
class Answer:
    """The report's recommendation."""

    headline: str
    focus: int | None  # The checkpoint, or the system's place. None for a mixture.
    place: str = ""  # Where the weights are.
    verdicts: Sequence[tuple[str, Sequence[str]]] = ()  # Each one's word and lines.
    notes: list[str] = field(default_factory=list)
    choice: Choice | None = None  # If that is what it speaks of.


def for_run(run: Run, advice: Advice, choice: Choice | None) -> Answer:
    notes = []
    if choice and choice.last_checkpoint not in (None, run.history.records[-1].checkpoint):
        notes.append(
            f"{choice.name.capitalize()} dates from checkpoint {choice.last_checkpoint}, and "
            "training went on. `fluinad release` takes in the later weights."
        )
    elif choice:
        return _for_choice(run, choice)
    record = advice.record
    if not (saved := run.weights.find(record)) and record.checkpoint != PARENT:
        notes.append("Its weights have been deleted or changed, or were never saved here.")
    place = _short_path(run, saved.path if saved else None)
    notes += _shortcomings(run, record.results)
    return Answer(advice.headline, record.checkpoint, place, advice.verdicts, notes)


def _for_choice(run: Run, choice: Choice) -> Answer:
    place, record = _short_path(run, choice.folder), run.history.get(choice.checkpoint or -1)
    notes = _shortcomings(run, record.results if record else choice.results)
    answer = Answer(f"Use {choice.name}", choice.checkpoint, place, choice.verdicts, notes, choice)
    if not choice.folder:
        return replace(answer, headline="Nothing is released")
    if not choice.weights or not choice.weights.exists():
        notes.insert(0, "Its weights have since been moved or deleted.")
    if not choice.next_step and any(word == WORSE for word, _ in choice.verdicts):
        return replace(answer, headline=f"Do not use {choice.name}")
    return answer


def _shortcomings(run: Run, results: Mapping[str, Result]) -> list[str]:
    notes, parent = [], run.history.get(PARENT)
    if MAIN in results and not translates(main := results[MAIN]):
        notes.append(
            f"It is not ready: {main.inadequate_percent:.0f}% of its output is inadequate."
        )
    for name, before in parent.dev_sets.items() if parent else ():
        then, now = before.inadequate_percent, results.get(name, before).inadequate_percent
        if now - then >= FORGOTTEN_POINTS:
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
