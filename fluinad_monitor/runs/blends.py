"""The mixtures of a run's weights that were tried, and the stored account of them."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.formats import Format, Stored
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.scoring.result import Result, result_from, with_scores_named_folded
from fluinad_monitor.scoring.segment import Segment
from fluinad_monitor.scoring.significance import Change
from fluinad_monitor.storage import path_from, read_json, write_json

_PATHS = ("folder", "params")
_FOR_THE_REPORT = ("worst", "last_checkpoint")


def _from_version_1(stored: Stored) -> Stored:
    """It lacks what only the report reads, and its paths start from the working directory."""
    paths = {name: os.path.abspath(stored[name]) for name in _PATHS}
    return stored | paths | dict.fromkeys(_FOR_THE_REPORT)


def _name_scores_folded(stored: Stored) -> Stored:
    def upgraded(mixture: Stored) -> Stored:
        others = {name: with_scores_named_folded(one) for name, one in mixture["dev_sets"].items()}
        return mixture | {"result": with_scores_named_folded(mixture["result"]), "dev_sets": others}

    return stored | {"mixtures": list(map(upgraded, stored["mixtures"]))}


FORMAT = Format(
    _from_version_1, dict, _name_scores_folded, dict
)  # What formats 3 and 5 add has defaults.


@dataclass(frozen=True, kw_only=True)
class Mixture:
    """A mixture of weights that was tried, and how it translates."""

    name: str
    parent_share: float | None  # From 0 to 1. None for weights that are only there to compare.
    result: Result
    dev_sets: dict[str, Result]

    def to_dict(self) -> Stored:
        dev_sets = {name: result.to_dict() for name, result in self.dev_sets.items()}
        return vars(self) | {"result": self.result.to_dict(), "dev_sets": dev_sets}


@dataclass(frozen=True, kw_only=True)
class Blend:
    """What `blend` wrote, and the mixtures that it chose among."""

    folder: Path  # A model folder that the trainer translates with.
    params: Path  # The weights in it.
    checkpoints: list[int]  # Those that were averaged.
    parent_share: float
    mixtures: list[Mixture]  # All that were tried.
    rate: str
    against_rival: Change | None  # In `rate`, from the first mixture: the trainer's own best.
    explanation: list[str]
    verdict: str | None = None  # Against that first mixture.
    next_step: str | None = None
    next_command: list[str] | None = None

    @property
    def chosen(self) -> Mixture:
        return next(one for one in self.mixtures if one.parent_share == self.parent_share)

    def to_dict(self) -> Stored:
        """What `fluinad blend --format json` prints."""
        plain = vars(self)
        paths = {name: str(plain[name]) for name in _PATHS}
        mixtures, change = [one.to_dict() for one in self.mixtures], self.against_rival
        return plain | paths | {"mixtures": mixtures, "against_rival": change and asdict(change)}


@dataclass(frozen=True)
class StoredBlend:
    """A run's last blend, with what the report shows of it. Format 1 has only the first."""

    blend: Blend
    worst: list[Segment] | None  # Of the chosen mixture.
    last_checkpoint: int | None  # Of the run, at that time.


def store_blend(done: StoredBlend, layout: Layout) -> None:
    stored = done.blend.to_dict()
    stored |= {name: path_from(layout.model_dir, Path(stored[name]).absolute()) for name in _PATHS}
    stored["worst"] = [segment.row for segment in done.worst or ()]
    write_json(layout.blend, FORMAT.stamp(stored | {"last_checkpoint": done.last_checkpoint}))


def stored_blend(layout: Layout) -> StoredBlend | None:
    def mixture(one: Stored) -> Mixture:
        others = {name: result_from(other) for name, other in one["dev_sets"].items()}
        read: Stored = {"result": result_from(one["result"]), "dev_sets": others}
        return Mixture(**one | read)

    if not (path := layout.blend).exists():
        return None
    try:
        stored = FORMAT.upgrade(read_json(path), path)
        stored |= {name: layout.model_dir / stored[name] for name in _PATHS}
        worst, last = map(stored.pop, _FOR_THE_REPORT)
        stored["mixtures"] = [mixture(one) for one in stored["mixtures"]]
        stored["against_rival"] = stored["against_rival"] and Change(**stored["against_rival"])
        return StoredBlend(Blend(**stored), worst and list(map(Segment.of, worst)), last)
    except (KeyError, TypeError, AttributeError) as error:
        raise FluinadError(f"{path} is damaged ({describe(error)}); delete it") from error
