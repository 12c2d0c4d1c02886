"""The stored decisions of `release` and `blend`. Every view of a run shows these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.formats import Format, Stored
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.scoring.result import Result, result_from, with_scores_named_folded
from fluinad_monitor.scoring.segment import Segment
from fluinad_monitor.storage import path_from, read_json, write_json

RELEASE, BLEND = "the release", "the blend"
_PATHS = ("folder", "weights")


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


FORMAT = Format(_name_scores_folded, _set_the_release_apart)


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
        path = layout.choice
        if not path.exists():
            return cls()
        try:
            stored = FORMAT.upgrade(read_json(path), path)
            return cls(**{name: one and _from_stored(one, layout) for name, one in stored.items()})
        except (KeyError, TypeError, AttributeError) as error:
            raise FluinadError(f"{path} is damaged ({describe(error)}); delete it") from error


def store_decision(decision: Decision, layout: Layout) -> None:
    if decision.name == RELEASE and decision.folder:
        decisions = Decisions(release=decision)
    else:
        decisions = replace(Decisions.read(layout), latest=decision)
    stored = {name: one and _to_store(one, layout) for name, one in vars(decisions).items()}
    write_json(layout.choice, FORMAT.stamp(stored))


def _to_store(decision: Decision, layout: Layout) -> Stored:
    stored = dict(vars(decision))
    for name in _PATHS:
        stored[name] = stored[name] and path_from(layout.model_dir, stored[name].absolute())
    stored["results"] = {name: result.to_dict() for name, result in decision.results.items()}
    stored["segments"] = {name: [s.row for s in some] for name, some in decision.segments.items()}
    return stored


def _from_stored(stored: Stored, layout: Layout) -> Decision:
    fields = stored | {name: stored[name] and layout.model_dir / stored[name] for name in _PATHS}
    fields["results"] = {name: result_from(one) for name, one in stored["results"].items()}
    fields["segments"] = {n: list(map(Segment.of, s)) for n, s in stored["segments"].items()}
    return Decision(**fields)
