"""The stored decisions of `release` and `blend`. Every view of a run shows these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from fluinad_monitor.evaluation.result import Result, with_scores_named_folded
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.formats import Format, Stored
from fluinad_monitor.run.layout import Layout

RELEASE, BLEND = "the release", "the blend"


def _name_scores_folded(stored: Stored) -> Stored:
    results = {name: with_scores_named_folded(one) for name, one in stored["results"].items()}
    return stored | {"results": results}


def _set_the_release_apart(stored: Stored) -> Stored:
    """Earlier formats have only the last decision, and say what it is made of in a sentence."""
    sentences = (line for line in stored["summary"] if line.startswith("It is "))
    made_of = next(sentences, "").removeprefix("It is ").partition(". ")[0]
    decision = stored | {"made_of": made_of}
    if stored["name"] == RELEASE and stored["folder"]:
        return {"release": decision, "latest": None}
    return {"release": None, "latest": decision}


FORMAT = Format(_name_scores_folded, _set_the_release_apart, remedy="delete it")


@dataclass(frozen=True, kw_only=True)
class Decision:
    """The weights that `release` or `blend` chose, and the verdicts on them."""

    name: str  # RELEASE or BLEND.
    made_of: str  # As in "the average of checkpoints 7, 9, with 15% of the parent".
    folder: Path | None  # None if a loss kept it from being written.
    weights: Path | None  # The file of them in there, or the folder itself.
    verdicts: Sequence[tuple[str, Sequence[str]]]  # Each one's word and lines.
    summary: Sequence[str]
    last_checkpoint: int | None  # Of the run, at that time.
    checkpoint: int | None = None  # None for a mixture.
    # A mixture's, on the whole of the run's evaluation sets. A checkpoint's are in the history.
    results: Mapping[str, Result] = field(default_factory=dict)
    segments: Mapping[str, Sequence[Segment]] = field(default_factory=dict)
    next_step: str | None = None
    next_command: list[str] | None = None


@dataclass(frozen=True)
class Decisions:
    """What has been decided about a run."""

    release: Decision | None = None  # The last one that was written.
    latest: Decision | None = None  # A blend, or a release that was refused, since then.

    @classmethod
    def read(cls, layout: Layout) -> "Decisions":
        if not layout.choice.exists():
            return cls()
        return FORMAT.read(layout.choice, cls, base=layout.model_dir)


def store_decision(decision: Decision, layout: Layout) -> None:
    if decision.name == RELEASE and decision.folder:
        decisions = Decisions(release=decision)
    else:
        decisions = replace(Decisions.read(layout), latest=decision)
    FORMAT.write(layout.choice, decisions, base=layout.model_dir)
