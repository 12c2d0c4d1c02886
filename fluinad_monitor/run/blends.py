"""The mixtures of a run's weights that `blend` tried, and the file that records them."""

import os
from dataclasses import dataclass
from pathlib import Path

from fluinad_monitor.evaluation.result import Result, with_scores_named_folded
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.evaluation.significance import Change
from fluinad_monitor.formats import Format, Stored, fields_of, store_as, to_stored
from fluinad_monitor.run.layout import Layout


def _from_version_1(stored: Stored) -> Stored:
    """Migrate format 1, which lacks the report's keys, and has paths from the working directory."""
    paths = {name: os.path.abspath(stored[name]) for name in ("folder", "params")}
    return stored | paths | {"worst": None, "last_checkpoint": None}


def _name_scores_folded(stored: Stored) -> Stored:
    def upgraded(mixture: Stored) -> Stored:
        dev_sets = mixture["dev_sets"].items()
        others = {name: with_scores_named_folded(result) for name, result in dev_sets}
        return mixture | {"result": with_scores_named_folded(mixture["result"]), "dev_sets": others}

    return stored | {"mixtures": list(map(upgraded, stored["mixtures"]))}


# What formats 3 and 5 add has defaults.
FORMAT = Format(_from_version_1, dict, _name_scores_folded, dict, remedy="delete it")


@dataclass(frozen=True, kw_only=True)
class Mixture:
    """One set of weights that `fluinad blend` tried, with its scores on each dev set."""

    name: str
    parent_share: float | None  # From 0 to 1. None for weights that are only there to compare.
    result: Result
    dev_sets: dict[str, Result]

    def to_dict(self) -> Stored:
        """Return the mixture as `fluinad blend --format json` prints it."""
        return dict(to_stored(self))


@dataclass(frozen=True, kw_only=True)
class Blend:
    """The result of `fluinad blend`: the model folder written, and every weight mixture tried."""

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
        """The mixture that was written."""
        return next(tried for tried in self.mixtures if tried.parent_share == self.parent_share)

    def to_dict(self) -> Stored:
        """Return what `fluinad blend --format json` prints."""
        return dict(to_stored(self))


@dataclass(frozen=True)
class StoredBlend:
    """The saved result of a run's last `fluinad blend`, with its riskiest translations.

    Only the report shows those translations. A file of format 1 has only the blend.
    """

    blend: Blend
    worst: list[Segment] | None  # The riskiest translations of the chosen mixture.
    last_checkpoint: int | None  # The run's newest checkpoint when the blend was made.


def _flattened(done: StoredBlend) -> Stored:
    """The file has the keys of `fluinad blend --format json`, and the report's beside them."""
    fields = fields_of(done)
    return fields_of(fields.pop("blend")) | fields


store_as(StoredBlend, write=_flattened, read=lambda stored: stored | {"blend": stored})


def store_blend(done: StoredBlend, layout: Layout) -> None:
    """Save the result of `fluinad blend` in the run's folder, replacing any earlier result."""
    FORMAT.write(layout.blend, done, base=layout.model_dir)


def stored_blend(layout: Layout) -> StoredBlend | None:
    """Read the saved result of a run's last `fluinad blend`, or return None if there is none."""
    if not layout.blend.exists():
        return None
    return FORMAT.read(layout.blend, StoredBlend, base=layout.model_dir)
