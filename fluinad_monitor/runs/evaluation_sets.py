"""A run's evaluation sets. They are stored with it, so that it resumes without the flags."""

import random
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.formats import Format
from fluinad_monitor.options import DevSet
from fluinad_monitor.probes.editing import Row
from fluinad_monitor.probes.suite import Probe, Suite, tidied
from fluinad_monitor.profiles.calibration import Calibration
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.trainer import DevTexts, Trainer
from fluinad_monitor.scoring.evaluation_set import PROBES, EvaluationSet
from fluinad_monitor.storage import StrPath, pretty_json, read_json, write_bytes, write_json
from fluinad_monitor.text.bilingual import with_factors
from fluinad_monitor.text.lines import TrainerFile, path_list, read_lines, read_parallel, row_key

_FILE = "set.json"
_SAMPLE_SEED = 42
_SET_FORMAT = Format(dict)  # Format 1 has no number in it, and always has a calibration.
_PROBES_FORMAT = Format()
PROBES_BESIDE = "fluinad-probes.json"  # Beside a dev set that has probes appended.

Rows = Sequence[Sequence[str]]  # For each segment, its source and then its references.


def _folder(layout: Layout, name: str) -> Path:
    return layout.probes if name == PROBES else layout.dev_sets / name


def set_file(layout: Layout, name: str) -> Path:
    return _folder(layout, name) / _FILE


def output_file(layout: Layout, name: str, checkpoint: int) -> Path:
    """Of a further set. The main set's translations are where the trainer puts them."""
    return _folder(layout, name) / f"output.{checkpoint:05d}"


def sample_of(dev_set: DevSet, size: int) -> EvaluationSet:
    """So many segments of the user's files, or all with a size below 1."""
    sources, references = with_factors(dev_set.source, dev_set.references)
    rows = list(read_parallel([*sources, *references]))
    chosen: Sequence[int] = range(len(rows))
    if 0 < size < len(rows):
        chosen = sorted(random.Random(_SAMPLE_SEED).sample(chosen, size))
    return EvaluationSet(
        name=dev_set.name,
        sources=[list(rows[row][: len(sources)]) for row in chosen],
        references=_streams([rows[row][len(sources) :] for row in chosen]),
        lines=[row + 1 for row in chosen],
    )


def store_set(text: EvaluationSet, layout: Layout) -> None:
    stored = asdict(text) | {"references": _streams(text.references)}
    del stored["name"], stored["probes"]
    write_json(set_file(layout, text.name), _SET_FORMAT.stamp(stored))


def further_sets(layout: Layout) -> dict[str, EvaluationSet]:
    found = {}
    for file in sorted(layout.dev_sets.glob(f"*/{_FILE}")):
        name = file.parent.name
        stored = _SET_FORMAT.upgrade({"format": 1} | read_json(file), file)
        found[name] = EvaluationSet(
            name=name,
            sources=stored["sources"],
            references=_streams(stored["references"]),
            calibration=stored["calibration"] and Calibration(**stored["calibration"]),
            lines=stored.get("lines", [None] * len(stored["sources"])),
        )
    return found


def store_probes(suite: Suite, file: Path) -> None:
    write_bytes(file, probes_as_json(suite))


def probes_as_json(suite: Suite) -> bytes:
    """Sockeye's hook reads `sources`."""
    return pretty_json(_PROBES_FORMAT.stamp(asdict(suite) | {"sources": suite.sources})).encode()


def read_probes(file: Path) -> Suite | None:
    if not file.exists():
        return None
    try:
        stored = _PROBES_FORMAT.upgrade(read_json(file), file)
        del stored["sources"]
        probes = [Probe(**probe) for probe in stored.pop("probes")]
        return Suite(probes=probes, **stored)
    except (KeyError, TypeError) as error:
        raise FluinadError(f"{file} is damaged: {describe(error)}") from error


def stored_probes(layout: Layout) -> Suite | None:
    return read_probes(set_file(layout, PROBES))


def without_probes(rows: Rows, suite: Suite | None) -> list[int]:
    """The places of those sources and references that were not appended as probes."""
    added = [suite.rows[place] for place in suite.appended] if suite else []
    keys = {tidied((row[0], row[-1])) for row in added}
    return [place for place, row in enumerate(rows) if not keys or tidied(row[:2]) not in keys]


def main_set(trainer: Trainer, decoded: Rows) -> EvaluationSet:
    """The text that the trainer decodes, from `read_decoded`. It may be a shuffled sample."""
    places, path = without_probes(decoded, stored_probes(trainer.layout)), trainer.layout.references
    rows: Rows = [decoded[place] for place in places]
    if path.exists():
        rows = with_further_references(rows, read_json(path))
    factors = [read_lines(_quiet(file)) for file in trainer.decoded_factors()]
    sources = list(zip([row[0] for row in decoded], *factors, strict=False))
    lines = trainer.dev_lines(decoded)
    return EvaluationSet(
        sources=[sources[place] for place in places] if trainer.decoded_text()[0] else None,
        references=_streams(rows)[1:],
        lines=[lines[place] for place in places],
    )


def validation_rows(trainer: Trainer) -> list[Row]:
    """The user's own dev set, to make probes of."""
    source, reference = trainer.validation_text()
    if not source:
        raise FluinadError("probes need the dev set's source, and this run has none")
    rows = list(
        read_parallel(list(map(_quiet, (source, *trainer.validation_factors(), reference))))
    )
    pairs = [(row[0], row[-1]) for row in rows]
    return [rows[place] for place in without_probes(pairs, stored_probes(trainer.layout))]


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
