"""What the page opens with: which weights to use, and whether they are really better."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fluinad_monitor.errors import printable
from fluinad_monitor.labels import error_rate
from fluinad_monitor.runs.blends import StoredBlend
from fluinad_monitor.runs.guards import is_fluent, translates
from fluinad_monitor.runs.record import PARENT
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.selection import Selection
from fluinad_monitor.scoring.gate import gate
from fluinad_monitor.scoring.public import System
from fluinad_monitor.scoring.result import Result
from fluinad_monitor.scoring.significance import Change
from fluinad_monitor.storage import path_from

BETTER, WORSE, EVEN, MIXED = "better", "worse", "no real difference", "mixed"
_FORGOTTEN_POINTS = 5


@dataclass(frozen=True)
class Answer:
    """The report's recommendation."""

    headline: str
    place: str = ""  # Where the weights are.
    verdicts: list[tuple[str, str]] = field(default_factory=list)  # A word, and its grounds.
    blend: StoredBlend | None = None  # If that is what to use.


def for_run(run: Run, selection: Selection, stored: StoredBlend | None) -> Answer:
    chosen, parent = run.history.get(selection.checkpoint), run.history.get(PARENT)
    assert chosen
    rate, best, verdicts = selection.rate, f"{run.trainer.name}'s best", []
    if stored and stored.last_checkpoint not in (None, run.history.records[-1].checkpoint):
        grounds = f"The blend dates from checkpoint {stored.last_checkpoint}, and training went on."
        verdicts.append(("note", f"{grounds} Blend again to take in the later weights."))
        stored = None
    if blend := stored and stored.blend:
        headline, place, result = (
            "Use the blend",
            _short_path(run, blend.folder),
            blend.chosen.result,
        )
        dev_sets = blend.chosen.dev_sets
        if not blend.params.exists():
            verdicts.append(("note", "Its weights have since been moved or deleted."))
        if blend.against_rival:
            verdicts.append(_tested(blend.mixtures[0].name, blend.against_rival, blend.rate))
    else:
        headline, result = f"Use checkpoint {selection.checkpoint}", selection.result
        place, dev_sets = _short_path(run, selection.params), chosen.dev_sets
        if selection.sockeye_best == selection.checkpoint:
            verdicts.append(("same choice", f"It is also {best}."))
        elif selection.against_sockeye_best:
            rival = f"{best}, checkpoint {selection.sockeye_best}"
            verdicts.append(_tested(rival, selection.against_sockeye_best, rate))
        if parent and selection.against_parent:
            verdicts.append(_against_parent(parent.result, result, selection.against_parent, rate))
    for name in (name for name in dev_sets if parent and name in parent.dev_sets):
        assert parent
        then, now = (sets[name].inadequate_percent for sets in (parent.dev_sets, dev_sets))
        if now - then >= _FORGOTTEN_POINTS:
            grounds = f"On {name}, inadequate output rose from {then:.0f}% to {now:.0f}%."
            if blend and blend.against_rival:
                rival, theirs = blend.mixtures[0].name, blend.mixtures[0].dev_sets[name]
                grounds += f" {rival} has {theirs.inadequate_percent:.0f}%."
            verdicts.append(("forgets", grounds))
    if not translates(result):
        grounds = f"{result.inadequate_percent:.0f}% of its output is inadequate."
        verdicts.insert(0, ("not ready", grounds))
    return Answer(headline, printable(place), verdicts, stored)


def _short_path(run: Run, path: Path | None) -> str:
    return path_from(run.layout.model_dir.parent, path.absolute()) if path else ""


def _against_parent(before: Result, after: Result, change: Change, rate: str) -> tuple[str, str]:
    """A parent that does not write fluently has a low FI, and is no better for it."""
    if (
        rate == "fi"
        and not is_fluent(before)
        and after.inadequate_percent < before.inadequate_percent
    ):
        return "note", (
            "The parent writes too badly here for its FI to compare. Inadequate output fell from "
            f"{before.inadequate_percent:.0f}% to {after.inadequate_percent:.0f}%."
        )
    return _tested("the parent", change, rate)


def _tested(rival: str, change: Change, rate: str) -> tuple[str, str]:
    word = (BETTER if change.points < 0 else WORSE) if change.significant else EVEN
    reality = "more than chance" if change.significant else "within chance"
    return word, (
        f"Against {rival}, it fixes {change.fixed} {error_rate(rate).title} sentences and breaks "
        f"{change.broken}, which is {reality}."
    )


def for_systems(systems: Sequence[System]) -> Answer:
    """By the release gate's tests, taken both ways."""
    first, *candidates = systems
    verdicts, better = [], []
    for system in candidates:
        losses, gains = (
            ", ".join(failure.test for failure in gate(pair).failures)
            for pair in ([first, system], [system, first])
        )
        word = MIXED if losses and gains else WORSE if losses else BETTER if gains else EVEN
        parts = [f"better on {gains}"] * bool(gains) + [f"worse on {losses}"] * bool(losses)
        grounds = " and ".join(parts) or "within chance on every test"
        verdicts.append((word, printable(f"Against {first.name}, {system.name} is {grounds}.")))
        better += [system] if word == BETTER else []
    best = min(better, key=lambda system: system.result.critical_percent or 0, default=None)
    return Answer(printable(f"Use {best.name}" if best else f"Keep {first.name}"), "", verdicts)
