"""The weights that `blend` or `release` last chose for a run, as the report shows them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.formats import Format, Stored
from fluinad_monitor.runs.blends import StoredBlend
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.scoring.evaluation_set import MAIN
from fluinad_monitor.scoring.result import Result, result_from, with_scores_named_folded
from fluinad_monitor.scoring.segment import Segment
from fluinad_monitor.storage import path_from, read_json, write_json


def _name_scores_folded(stored: Stored) -> Stored:
    results = {name: with_scores_named_folded(one) for name, one in stored["results"].items()}
    return stored | {"results": results}


FORMAT = Format(_name_scores_folded)


@dataclass(frozen=True, kw_only=True)
class Choice:
    """A checkpoint, or a mixture with its own results on the run's evaluation sets."""

    name: str
    folder: Path | None  # None if a loss kept it from being written.
    weights: Path | None  # The file of them in there, or the folder itself.
    verdicts: Sequence[tuple[str, Sequence[str]]]  # Each one's word and lines.
    summary: Sequence[str]
    last_checkpoint: int | None  # Of the run, at that time.
    checkpoint: int | None = None
    results: Mapping[str, Result] = field(default_factory=dict)
    segments: Mapping[str, Sequence[Segment]] = field(default_factory=dict)
    next_step: str | None = None  # Only a release has one.


def store_choice(choice: Choice, layout: Layout) -> None:
    paths = ("folder", choice.folder), ("weights", choice.weights)
    stored = vars(choice) | {
        **{name: path and path_from(layout.model_dir, path.absolute()) for name, path in paths},
        "results": {name: result.to_dict() for name, result in choice.results.items()},
        "segments": {name: [s.row for s in some] for name, some in choice.segments.items()},
    }
    write_json(layout.choice, FORMAT.stamp(stored))


def stored_choice(layout: Layout, blend: StoredBlend | None) -> Choice | None:
    """An earlier release stored only the account of a `blend`."""
    if not (path := layout.choice).exists():
        return _of_blend(blend) if blend else None
    try:
        stored = FORMAT.upgrade(read_json(path), path)
        stored |= {n: stored[n] and layout.model_dir / stored[n] for n in ("folder", "weights")}
        stored["results"] = {name: result_from(one) for name, one in stored["results"].items()}
        stored["segments"] = {n: list(map(Segment.of, s)) for n, s in stored["segments"].items()}
        return Choice(**stored)
    except (KeyError, TypeError, AttributeError) as error:
        raise FluinadError(f"{path} is damaged ({describe(error)}); delete it") from error


def _of_blend(stored: StoredBlend) -> Choice:
    blend = stored.blend
    return Choice(
        name="the blend",
        folder=blend.folder,
        weights=blend.params,
        verdicts=[],
        summary=blend.explanation,
        last_checkpoint=stored.last_checkpoint,
        results={MAIN: blend.chosen.result, **blend.chosen.dev_sets},
    )
