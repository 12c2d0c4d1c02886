"""Further dev sets and references, stored with the run so that it resumes without them."""

import random
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Stored
from fluinad_monitor.options import DevSet
from fluinad_monitor.profiles.calibration import Calibration
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.trainer import DevTexts, Trainer
from fluinad_monitor.scoring.scorer import Scorer
from fluinad_monitor.storage import StrPath, read_json, write_json
from fluinad_monitor.text.lines import TrainerFile, path_list, read_parallel, row_key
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
        lines, sample = _sample(dev_set, size)
        write_json(self.file, sample | {"lines": lines, "calibration": asdict(calibration)})

    def check_is(self, dev_set: DevSet, size: int) -> None:
        stored = read_json(self.file)
        if any(stored[name] != lines for name, lines in _sample(dev_set, size)[1].items()):
            raise FluinadError(f"this run has another dev set named {self.name}; rename yours")

    def sources(self) -> Rows:
        """Each sentence with its factors."""
        rows: Rows = read_json(self.file)["sources"]
        return rows

    def scorer(self, profile: Profile) -> Scorer:
        stored = read_json(self.file)
        scorer = Scorer(
            profile._with_calibration(Calibration(**stored["calibration"])),
            list(zip(*stored["references"], strict=True)),
            sources=[factors[0] for factors in stored["sources"]],
        )
        scorer._dev_lines = stored.get("lines", [None] * len(stored["sources"]))
        return scorer


def _sample(dev_set: DevSet, size: int) -> tuple[list[int], Stored]:
    """The numbers of the chosen lines, and their text."""
    sources = path_list(dev_set.source)
    rows = list(read_parallel([*sources, *path_list(dev_set.references)]))
    chosen: Sequence[int] = range(len(rows))
    if 0 < size < len(rows):
        chosen = sorted(random.Random(_SAMPLE_SEED).sample(chosen, size))
    return [row + 1 for row in chosen], {
        "sources": [list(rows[row][: len(sources)]) for row in chosen],
        "references": [list(rows[row][len(sources) :]) for row in chosen],
    }


def read_dev(texts: DevTexts, more: Sequence[StrPath] = ()) -> list[list[str]]:
    """Each segment's source, which is blank if there is no such file, and its references."""
    source, reference = texts
    rows = read_parallel([*path_list(source), reference, *more])
    return [[*([] if source else [""]), *row] for row in rows]


def read_decoded(trainer: Trainer) -> list[list[str]]:
    source, reference = trainer.decoded_text()
    quiet = partial(TrainerFile, warned=True)
    return read_dev((quiet(source) if source else None, quiet(reference)))


def decoded_scorer(trainer: Trainer, profile: Profile, decoded: Rows) -> Scorer:
    sources = [source for source, _ in decoded] if trainer.decoded_text()[0] else None
    scorer = Scorer(profile, _with_further_references(trainer.layout, decoded), sources=sources)
    scorer._dev_lines = trainer.dev_lines(decoded)
    return scorer


def further_references(
    resumed: Run | None, validation: DevTexts, more: Sequence[StrPath]
) -> tuple[Rows, bool]:
    """The validation set with all its references, and whether they have yet to be stored."""
    rows = read_dev(validation, more)
    if not (resumed and resumed.layout.references.exists()):
        return rows, bool(more)
    stored: Rows = read_json(resumed.layout.references)
    if not more:
        _complete(rows, stored)
        return stored, False
    known, given = ({_key(row): row_key(row[2:]) for row in side} for side in (stored, rows))
    # If the trainer's own dev set is another too, a new history begins when it is decoded.
    if known.keys() == given.keys() and known != given and resumed.history.records:
        raise FluinadError(
            f"{resumed.layout.history} was scored with another --ref, so new results would not "
            "compare; leave the flag out, and the run keeps the references that it has"
        )
    return rows, known != given


def _with_further_references(layout: Layout, decoded: Rows) -> Rows:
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


def _key(row: Sequence[str]) -> tuple[str, ...]:
    return row_key(row[:2])
