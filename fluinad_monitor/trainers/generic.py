"""The base of the trainers whose folder does not say how the run was made."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from glob import escape, glob
from pathlib import Path
from typing import ClassVar

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.formats import Format
from fluinad_monitor.options import Bilingual
from fluinad_monitor.readers.bilingual import parallel_text
from fluinad_monitor.readers.lines import row_key
from fluinad_monitor.run.evaluation_sets import output_file, read_decoded, read_dev
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.trainer import DevTexts, StagingTrainer, Texts
from fluinad_monitor.storage import StrPath, path_from, read_json, remove, write_json, write_lines

FORMAT = Format(lambda stored: stored | {"languages": None})
STEP = "{step}"


@dataclass(frozen=True)
class Description:
    """Where a run's dev-set translations, weights and training text are on disk.

    Paths inside the model folder are relative to it, so that it can be moved.
    """

    outputs: str = f"fluinad/outputs/{STEP}"
    weights: str | None = None
    training: Sequence[str] | None = None  # Source, then target.
    lines: Sequence[int] | None = None  # Those of the user's dev set, if it was sampled.
    languages: Sequence[str] | None = None  # The pair to take from a bilingual training file.


def inside(path: StrPath, layout: Layout) -> str:
    """A path relative to the run's model folder if it lies in that folder, or else absolute."""
    return path_from(os.path.abspath(layout.model_dir), Path(os.path.abspath(path)))


def languages_of(*files: StrPath | None) -> list[str] | None:
    """The source and target languages named for the first bilingual file given, if any."""
    return next((list(file.languages) for file in files if isinstance(file, Bilingual)), None)


class GenericTrainer(StagingTrainer):
    """The base class for training runs whose toolkit does not record where their files are.

    The monitor stores those paths itself, as a `Description`, with a copy of the dev set.

    `description` and `dev` are those of a start that has yet to store them.
    """

    kind: ClassVar[str]

    def __init__(
        self, layout: Layout, description: Description | None = None, dev: DevTexts | None = None
    ) -> None:
        super().__init__(layout)
        self._file, self._given, self._dev = layout.description, description, dev
        self._source, self._reference = layout.dev_text

    def recognises_folder(self) -> bool:
        return self._file.is_file() and self._read()[0] == self.kind

    @cached_property
    def description(self) -> Description:
        """The places of the run's files: as this start gives them, or else as they are stored."""
        return self._given or self._read()[1]

    def _read(self) -> tuple[str, Description]:
        try:
            stored = FORMAT.upgrade(read_json(self._file), self._file)
            return stored.pop("kind"), Description(**stored)
        except (KeyError, TypeError) as error:
            raise FluinadError(f"{self._file} is damaged: {describe(error)}") from error

    def has_other_dev_set(self) -> bool:
        if not (self._dev and self._reference.exists()):
            return False
        given, known = read_dev(self.validation_text()), read_decoded(self)
        return list(map(row_key, given)) != list(map(row_key, known))

    def stage(self, staged: Layout, *, resuming: bool) -> Texts | None:
        if self._dev and not (resuming and self._reference.exists()):
            sources, references = zip(*read_dev(self._dev), strict=True)
            write_lines(staged.dev_text[1], references)
            if self._dev[0]:
                write_lines(staged.dev_text[0], sources)
        description = {"kind": self.kind, **asdict(self.description)}
        write_json(staged.description, FORMAT.stamp(description))
        return None

    def add_outputs(self, step: int, translations: Mapping[str, Sequence[str]]) -> None:
        """Store a step's translations, and delete those of later steps, from an earlier attempt."""
        for later in (file for n, file in self.outputs().items() if n > step):
            remove(later)
        for name in translations.keys() - {MAIN}:
            write_lines(output_file(self.layout, name, step), translations[name])
        write_lines(self.path(self.description.outputs, step), translations[MAIN])

    def path(self, pattern: str, step: int) -> Path:
        """The file that a pattern names for a step, with whatever leading zeros its number has."""
        unpadded = self.layout.find(pattern.replace(STEP, str(step)))
        return unpadded if unpadded.exists() else self._matches(pattern).get(step, unpadded)

    def _matches(self, pattern: str) -> dict[int, Path]:
        parts = str(self.layout.find(pattern)).split(STEP)
        name = re.compile("([0-9]{1,18})".join(map(re.escape, parts)))
        matches = map(name.fullmatch, sorted(glob("*".join(map(escape, parts)))))
        return dict(sorted({int(match[1]): Path(match[0]) for match in matches if match}.items()))

    def outputs(self) -> dict[int, Path]:
        return {n: f for n, f in self._matches(self.description.outputs).items() if f.is_file()}

    def decoded_text(self) -> DevTexts:
        return self._source if self._source.exists() else None, self._reference

    def validation_text(self) -> DevTexts:
        return self._dev or self.decoded_text()

    def dev_lines(self, decoded: Sequence[Sequence[str]]) -> Sequence[int | None]:
        return self.description.lines or super().dev_lines(decoded)

    def training_text(self) -> Texts | None:
        files = self.description.training
        if not files:
            return None
        source, target = map(self.layout.find, files)
        pair = self.description.languages
        if pair and source.is_file() and target.is_file():
            return parallel_text(Bilingual(source, pair), Bilingual(target, pair))
        return parallel_text(source, target)

    def parent_weights(self) -> Path | None:
        """None, since the parent is step 0, whose weights are kept like any other step's."""
        return None
