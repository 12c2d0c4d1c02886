"""The stored decisions of `release` and `blend`, which every view of a run shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from fluinad_monitor.evaluation.probing import Probed
from fluinad_monitor.evaluation.result import Result, with_scores_named_folded
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.formats import Format, Stored
from fluinad_monitor.run.layout import Layout

RELEASE, BLEND = "the release", "the blend"


def _name_scores_folded(stored: Stored) -> Stored:
    results = {name: with_scores_named_folded(result) for name, result in stored["results"].items()}
    return stored | {"results": results}


def _set_the_release_apart(stored: Stored) -> Stored:
    """Migrate a file that has only the last decision, and names its weights in a sentence."""
    sentences = (line for line in stored["summary"] if line.startswith("It is "))
    made_of = next(sentences, "").removeprefix("It is ").partition(". ")[0]
    decision = stored | {"made_of": made_of}
    if stored["name"] == RELEASE and stored["folder"]:
        return {"release": decision, "latest": None}
    return {"release": None, "latest": decision}


FORMAT = Format(_name_scores_folded, _set_the_release_apart, remedy="delete it")


@dataclass(frozen=True, kw_only=True)
class Overview:
    """A plain-language summary of which model to use, why, what got worse and what still fails.

    The terminal's output, RELEASE.md and the report open with it.

    It may name words and terms, and never quotes a sentence of the user's.
    """

    headline: str  # What to use.
    about: Mapping[str, str] = field(default_factory=dict)  # Model, languages and texts, by title.
    verdicts: Sequence[tuple[str, str]] = ()  # Each verdict's word, and its first sentence.
    why: Sequence[str] = ()
    worse: Sequence[str] = ()  # What got worse.
    limits: Sequence[str] = ()  # What the model still cannot do.
    worse_sets: Sequence[str] = ()  # The dev sets with a loss. The main one's name is blank.


@dataclass(frozen=True, kw_only=True)
class Decision:
    """The weights that `release` or `blend` chose, and whether they beat their baselines."""

    name: str  # RELEASE or BLEND.
    made_of: str  # As in "the average of checkpoints 7, 9, with 15% of the parent".
    folder: Path | None  # None if a loss kept the model from being written.
    weights: Path | None  # The file of weights in that folder, or the folder itself.
    verdicts: Sequence[tuple[str, Sequence[str]]]  # Each verdict's word and lines.
    summary: Sequence[str]
    last_checkpoint: int | None  # The run's newest checkpoint when this was decided.
    checkpoint: int | None = None  # None for a mixture.
    # A mixture's scores on the whole of the run's dev sets. A checkpoint's are in the history.
    results: Mapping[str, Result] = field(default_factory=dict)
    segments: Mapping[str, Sequence[Segment]] = field(default_factory=dict)
    next_step: str | None = None
    next_command: list[str] | None = None
    overview: Overview | None = None  # None for a blend, and in earlier formats.
    # The probes that `release` made, by the name of the model. The chosen model's come last.
    probes: Sequence[tuple[str, Probed]] = ()


@dataclass(frozen=True)
class Decisions:
    """A run's last written release, and the latest blend or refused release since then."""

    release: Decision | None = None  # The last release that was written.
    latest: Decision | None = None  # A blend, or a release that was refused, since then.

    @classmethod
    def read(cls, layout: Layout) -> "Decisions":
        """Read a run's decisions. A run without the file has none."""
        if not layout.choice.exists():
            return cls()
        return FORMAT.read(layout.choice, cls, base=layout.model_dir)

    @property
    def refusal(self) -> Decision | None:
        """The last call of `release`, if it was refused and no blend has followed."""
        return self.latest if self.latest and self.latest.name == RELEASE else None


def store_decision(decision: Decision, layout: Layout) -> None:
    """Save what `release` or `blend` chose in the run's folder.

    Only a release that was written replaces the earlier release.
    """
    if decision.name == RELEASE and decision.folder:
        decisions = Decisions(release=decision)
    else:
        decisions = replace(Decisions.read(layout), latest=decision)
    FORMAT.write(layout.choice, decisions, base=layout.model_dir)
