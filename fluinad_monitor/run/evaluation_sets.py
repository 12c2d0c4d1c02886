"""A run's evaluation sets. They are stored with it, so that it resumes without the flags."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import PROBES, EvaluationSet
from fluinad_monitor.formats import Format, Stored, fields_of, from_stored, naming_damage, store_as
from fluinad_monitor.options import DevSet
from fluinad_monitor.probes.editing import Row
from fluinad_monitor.probes.suite import Suite, tidied
from fluinad_monitor.readers.bilingual import with_factors
from fluinad_monitor.readers.lines import TrainerFile, path_list, read_lines, read_parallel, row_key
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.trainer import DevTexts, Trainer
from fluinad_monitor.storage import StrPath, read_json, write_bytes

_FILE = "set.json"
_SAMPLE_SEED = 42
_PROBES_FORMAT = Format()
PROBES_BESIDE = "fluinad-probes.json"  # Beside a dev set that has probes appended.

Rows = Sequence[Sequence[str]]  # For each segment, its source and then its references.


def _with_unknown_lines(stored: Stored) -> Stored:
    return {"lines": [None] * len(stored["sources"])} | stored


def _by_segment(text: EvaluationSet) -> Stored:
    """A set's file lists the references of each segment, and its folder gives its name."""
    stored = fields_of(text)
    del stored["name"], stored["probes"]
    return _references_transposed(stored)


def _references_transposed(stored: Stored) -> Stored:
    return stored | {"references": _streams(stored["references"])}


_SET_FORMAT = Format(_with_unknown_lines, unnumbered=True)
store_as(EvaluationSet, write=_by_segment, read=_references_transposed)


def _folder(layout: Layout, name: str) -> Path:
    return layout.probes if name == PROBES else layout.dev_sets / name


def set_file(layout: Layout, name: str) -> Path:
    """Give the path at which a run stores the text of an extra dev set, or its probe sentences."""
    return _folder(layout, name) / _FILE


def output_file(layout: Layout, name: str, checkpoint: int) -> Path:
    """Give the path of a checkpoint's translations of an extra dev set or of probe sentences.

    The main set's translations are where the trainer puts them.
    """
    return _folder(layout, name) / f"output.{checkpoint:05d}"


def sample_of(dev_set: DevSet, size: int) -> EvaluationSet:
    """Read `size` segments of a dev set, drawn at random, or all of it if `size` is below 1."""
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
    """Save the text of an extra dev set in a run's folder."""
    _SET_FORMAT.write(set_file(layout, text.name), text)


def further_sets(layout: Layout) -> dict[str, EvaluationSet]:
    """Read the dev sets that a run stores besides its main one, by name."""
    files = {file.parent.name: file for file in sorted(layout.dev_sets.glob(f"*/{_FILE}"))}
    return {
        name: replace(_SET_FORMAT.read(file, EvaluationSet), name=name)
        for name, file in files.items()
    }


def store_probes(suite: Suite, file: Path) -> None:
    """Write a suite of probes to a file."""
    write_bytes(file, probes_as_json(suite))


def probes_as_json(suite: Suite) -> bytes:
    """Encode a suite of probes, with the `sources` that Sockeye's hook reads."""
    return _PROBES_FORMAT.encode(suite, sources=suite.sources)


def read_probes(file: Path) -> Suite | None:
    """Read a suite of probes, or return None if there is no such file."""
    return _PROBES_FORMAT.read(file, Suite) if file.exists() else None


def stored_probes(layout: Layout) -> Suite | None:
    """Read the probes that are stored with a run, if it has any."""
    return read_probes(set_file(layout, PROBES))


def without_probes(rows: Rows, suite: Suite | None) -> list[int]:
    """List the indexes of a dev set's original rows, leaving out appended probe sentences."""
    added = [suite.rows[place] for place in suite.appended] if suite else []
    keys = {tidied((row[0], row[-1])) for row in added}
    return [place for place, row in enumerate(rows) if not keys or tidied(row[:2]) not in keys]


def main_set(trainer: Trainer, decoded: Rows) -> EvaluationSet:
    """Build a run's main dev set from the rows that its trainer translates, less any probes.

    `decoded` is what `read_decoded` gives.

    The set may be a shuffled sample of the user's dev set.
    """
    places, path = without_probes(decoded, stored_probes(trainer.layout)), trainer.layout.references
    rows: Rows = [decoded[place] for place in places]
    if path.exists():
        rows = with_further_references(rows, read_further_references(path))
    factors = [read_lines(_quiet(file)) for file in trainer.decoded_factors()]
    sources = list(zip([row[0] for row in decoded], *factors, strict=False))
    lines = trainer.dev_lines(decoded)
    return EvaluationSet(
        sources=[sources[place] for place in places] if trainer.decoded_text()[0] else None,
        references=_streams(rows)[1:],
        lines=[lines[place] for place in places],
    )


def validation_rows(trainer: Trainer) -> list[Row]:
    """Read the user's whole dev set, with its source factors, to make probes from."""
    source, reference = trainer.validation_text()
    if not source:
        raise FluinadError("probes need the dev set's source, and this run has none")
    rows = list(
        read_parallel(list(map(_quiet, (source, *trainer.validation_factors(), reference))))
    )
    pairs = [(row[0], row[-1]) for row in rows]
    return [rows[place] for place in without_probes(pairs, stored_probes(trainer.layout))]


def read_dev(texts: DevTexts, more: Sequence[StrPath] = ()) -> list[list[str]]:
    """Read a dev set's files into rows, each with a source and its references.

    The source is blank if there is no source file.
    """
    source, reference = texts
    rows = read_parallel([*path_list(source), reference, *more])
    return [[*([] if source else [""]), *row] for row in rows]


def read_decoded(trainer: Trainer) -> list[list[str]]:
    """Read the sources and references that the trainer decodes at each checkpoint."""
    source, reference = trainer.decoded_text()
    return read_dev((_quiet(source) if source else None, _quiet(reference)))


def read_further_references(path: Path) -> Rows:
    """Read a run's saved dev set rows that include the extra references given with `--ref`."""
    stored = read_json(path)
    with naming_damage(path):
        return from_stored(stored, list[list[str]])


def with_further_references(rows: Rows, stored: Rows) -> Rows:
    """Add the extra references that a run has saved to each dev set row, or raise if it has none.

    Each row is replaced with the `stored` row of the same source and first reference.
    """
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
