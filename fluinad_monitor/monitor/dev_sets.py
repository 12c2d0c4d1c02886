"""Further dev sets and references, stored with the run so that it resumes without them."""

import random
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Stored
from fluinad_monitor.options import DevSet
from fluinad_monitor.profiles.calibration import Calibration
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.trainer import Texts
from fluinad_monitor.scoring.scorer import Scorer
from fluinad_monitor.storage import StrPath, read_json, write_json
from fluinad_monitor.text.lines import path_list, read_parallel
from fluinad_monitor.text.training_text import read_held_out

_SAMPLE_SEED = 42

Rows = Sequence[Sequence[str]]  # For each segment, its source and then its references.


class StoredDevSet:
    """A folder with the sampled set and its calibration, and each checkpoint's decode."""

    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self.folder = folder
        self.file = folder / "set.json"

    @classmethod
    def all_in(cls, layout: Layout) -> list["StoredDevSet"]:
        return [cls(file.parent) for file in sorted(layout.dev_sets.glob("*/set.json"))]

    def output(self, checkpoint: int) -> Path:
        return self.folder / f"output.{checkpoint:05d}"

    def store(self, dev_set: DevSet, profile: Profile, size: int) -> None:
        source, references = path_list(dev_set.source)[0], path_list(dev_set.references)
        held_out = read_held_out(references, source, profile.manifest.seed, profile._reader())
        calibration = profile._calibrated_on(held_out).manifest.calibration
        write_json(self.file, _sample(dev_set, size) | {"calibration": asdict(calibration)})

    def check_is(self, dev_set: DevSet, size: int) -> None:
        stored = read_json(self.file)
        if any(stored[name] != lines for name, lines in _sample(dev_set, size).items()):
            raise FluinadError(f"this run has another dev set named {self.name}; rename yours")

    def scorer(self, profile: Profile) -> Scorer:
        stored = read_json(self.file)
        return Scorer(
            profile._with_calibration(Calibration(**stored["calibration"])),
            list(zip(*stored["references"], strict=True)),
            sources=[factors[0] for factors in stored["sources"]],
        )


def _sample(dev_set: DevSet, size: int) -> Stored:
    sources = path_list(dev_set.source)
    rows = list(read_parallel([*sources, *path_list(dev_set.references)]))
    if 0 < size < len(rows):
        chosen = random.Random(_SAMPLE_SEED).sample(range(len(rows)), size)
        rows = [rows[row] for row in sorted(chosen)]
    return {
        "sources": [list(row[: len(sources)]) for row in rows],
        "references": [list(row[len(sources) :]) for row in rows],
    }


def further_references(
    resumed: Run | None, validation: Texts, more: Sequence[StrPath]
) -> tuple[Rows, bool]:
    """The validation set with all its references, and whether they have yet to be stored."""
    rows = [list(row) for row in read_parallel([*validation, *more])]
    if not (resumed and resumed.layout.references.exists()):
        return rows, bool(more)
    stored: Rows = read_json(resumed.layout.references)
    if not more:
        _complete(rows, stored)
        return stored, False
    known, given = ({_key(row): _key(row[2:], None) for row in side} for side in (stored, rows))
    # If the trainer's own dev set is another too, a new history begins when it is decoded.
    if known.keys() == given.keys() and known != given and resumed.history.records:
        raise FluinadError(
            f"{resumed.layout.history} was scored with another --ref, so new results would not "
            "compare; leave the flag out, and the run keeps the references that it has"
        )
    return rows, known != given


def with_further_references(layout: Layout, decoded: Rows) -> Rows:
    """Each set of references for the trainer's rows, which may be a shuffled sample."""
    if layout.references.exists():
        decoded = _complete(decoded, read_json(layout.references))
    return list(zip(*decoded, strict=True))[1:]


def _complete(rows: Rows, stored: Rows) -> Rows:
    by_text = {_key(row): row for row in stored}
    if not all(_key(row) in by_text for row in rows):
        raise FluinadError(
            "the validation set has sentences that this run's further references do not cover; "
            "give --ref again, for the set as it is now"
        )
    return [by_text[_key(row)] for row in rows]


def _key(row: Sequence[str], columns: int | None = 2) -> tuple[str, ...]:
    # A trainer strips line ends, and can shuffle a byte-order mark into the middle of its sample.
    return tuple(line.lstrip("\ufeff").strip() for line in row[:columns])
