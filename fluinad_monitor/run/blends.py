"""The mixtures of a run's weights that were tried, and the stored account of them."""

import os
from dataclasses import dataclass
from pathlib import Path

from fluinad_monitor.evaluation.result import Result, with_scores_named_folded
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.evaluation.significance import Change
from fluinad_monitor.formats import Format, Stored, fields_of, store_as, to_stored
from fluinad_monitor.run.layout import Layout


def _from_version_1(stored: Stored) -> Stored:
    """It lacks what only the report reads, and its paths start from the working directory."""
    paths = {name: os.path.abspath(stored[name]) for name in ("folder", "params")}
    return stored | paths | {"worst": None, "last_checkpoint": None}


def _name_scores_folded(stored: Stored) -> Stored:
    def upgraded(mixture: Stored) -> Stored:
        others = {name: with_scores_named_folded(one) for name, one in mixture["dev_sets"].items()}
        return mixture | {"result": with_scores_named_folded(mixture["result"]), "dev_sets": others}

    return stored | {"mixtures": list(map(upgraded, stored["mixtures"]))}


# What formats 3 and 5 add has defaults.
FORMAT = Format(_from_version_1, dict, _name_scores_folded, dict, remedy="delete it")


@dataclass(frozen=True, kw_only=True)
class Mixture:
    """A mixture of weights that was tried, and how it translates."""

    name: str
    parent_share: float | None  # From 0 to 1. None for weights that are only there to compare.
    result: Result
    dev_sets: dict[str, Result]

    def to_dict(self) -> Stored:
        return dict(to_stored(self))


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
        return dict(to_stored(self))


@dataclass(frozen=True)
class StoredBlend:
    """A run's last blend, with what the report shows of it. Format 1 has only the first."""

    blend: Blend
    worst: list[Segment] | None  # Of the chosen mixture.
    last_checkpoint: int | None  # Of the run, at that time.


def _flattened(done: StoredBlend) -> Stored:
    """The file has the keys of `fluinad blend --format json`, and the report's beside them."""
    own = fields_of(done)
    return fields_of(own.pop("blend")) | own


store_as(StoredBlend, write=_flattened, read=lambda stored: stored | {"blend": stored})


def store_blend(done: StoredBlend, layout: Layout) -> None:
    FORMAT.write(layout.blend, done, base=layout.model_dir)


def stored_blend(layout: Layout) -> StoredBlend | None:
    if not layout.blend.exists():
        return None
    return FORMAT.read(layout.blend, StoredBlend, base=layout.model_dir)
