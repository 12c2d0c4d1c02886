"""A run's evaluation sets. They are stored with it, so that it resumes without the flags."""

import random
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.options import DevSet
from fluinad_monitor.profiles.calibration import Calibration
from fluinad_monitor.profiles.fitted import FittedProfile
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.trainer import DevTexts, Trainer
from fluinad_monitor.scoring.evaluation_set import EvaluationSet
from fluinad_monitor.storage import StrPath, read_json, write_json
from fluinad_monitor.text.lines import TrainerFile, path_list, read_lines, read_parallel, row_key
from fluinad_monitor.text.training_text import read_held_out

_FILE = "set.json"
_SAMPLE_SEED = 42

Rows = Sequence[Sequence[str]]  # For each segment, its source and then its references.


def set_file(layout: Layout, name: str) -> Path:
    return layout.dev_sets / name / _FILE


def output_file(layout: Layout, name: str, checkpoint: int) -> Path:
    """Of a further set. The main set's translations are where the trainer puts them."""
    return layout.dev_sets / name / f"output.{checkpoint:05d}"


def sample_of(dev_set: DevSet, size: int) -> EvaluationSet:
    """So many segments of the user's files, or all with a size below 1."""
    sources = path_list(dev_set.source)
    rows = list(read_parallel([*sources, *path_list(dev_set.references)]))
    chosen: Sequence[int] = range(len(rows))
    if 0 < size < len(rows):
        chosen = sorted(random.Random(_SAMPLE_SEED).sample(chosen, size))
    return EvaluationSet(
        name=dev_set.name,
        sources=[list(rows[row][: len(sources)]) for row in chosen],
        references=_streams([rows[row][len(sources) :] for row in chosen]),
        lines=[row + 1 for row in chosen],
    )


def calibrated_sample_of(dev_set: DevSet, size: int, profile: FittedProfile) -> EvaluationSet:
    """The same, with thresholds from the whole of its own references."""
    source, references = path_list(dev_set.source)[0], path_list(dev_set.references)
    held_out = read_held_out(references, source, profile.manifest.seed, profile.reader())
    calibration = profile.calibrated_on(held_out).manifest.calibration
    return replace(sample_of(dev_set, size), calibration=calibration)


def store_set(text: EvaluationSet, layout: Layout) -> None:
    stored = asdict(text) | {"references": _streams(text.references)}
    del stored["name"]
    write_json(set_file(layout, text.name), stored)


def further_sets(layout: Layout) -> dict[str, EvaluationSet]:
    found = {}
    for file in sorted(layout.dev_sets.glob(f"*/{_FILE}")):
        stored, name = read_json(file), file.parent.name
        found[name] = EvaluationSet(
            name=name,
            sources=stored["sources"],
            references=_streams(stored["references"]),
            calibration=Calibration(**stored["calibration"]),
            lines=stored.get("lines", [None] * len(stored["sources"])),
        )
    return found


def main_set(trainer: Trainer, decoded: Rows) -> EvaluationSet:
    """The text that the trainer decodes, from `read_decoded`. It may be a shuffled sample."""
    rows, path = decoded, trainer.layout.references
    if path.exists():
        rows = with_further_references(decoded, read_json(path))
    factors = [read_lines(_quiet(file)) for file in trainer.decoded_factors()]
    sources = list(zip([row[0] for row in decoded], *factors, strict=False))
    return EvaluationSet(
        sources=sources if trainer.decoded_text()[0] else None,
        references=_streams(rows)[1:],
        lines=trainer.dev_lines(decoded),
    )


def read_dev(texts: DevTexts, more: Sequence[StrPath] = ()) -> list[list[str]]:
    """Each segment's source, which is blank if there is no such file, and its references."""
    source, reference = texts
    rows = read_parallel([*path_list(source), reference, *more])
    return [[*([] if source else [""]), *row] for row in rows]


def read_decoded(trainer: Trainer) -> list[list[str]]:
    source, reference = trainer.decoded_text()
    return read_dev((_quiet(source) if source else None, _quiet(reference)))


def with_further_references(rows: Rows, stored: Rows) -> Rows:
    by_text = {row_key(row[:2]): row for row in stored}
    if not all(row_key(row[:2]) in by_text for row in rows):
        raise FluinadError(
            "the validation set has sentences that this run's further references do not cover; "
            "give --ref again, for the set as it is now"
        )
    return [by_text[row_key(row[:2])] for row in rows]


def _streams(rows: Rows) -> list[list[str]]:
    """Rows as columns, or the other way round."""
    return list(map(list, zip(*rows, strict=True)))


def _quiet(path: StrPath) -> TrainerFile:
    return TrainerFile(path, warned=True)
