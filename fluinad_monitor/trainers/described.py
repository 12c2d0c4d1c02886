"""A run whose folder does not say how it was made, so that the monitor keeps a description."""

import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from glob import escape, glob
from pathlib import Path
from typing import ClassVar

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.formats import Format
from fluinad_monitor.monitor.dev_sets import read_decoded, read_dev
from fluinad_monitor.monitor.furnishing import ProfileRequest, furnish
from fluinad_monitor.options import DevSet
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.trainer import DevTexts, Texts, Trainer
from fluinad_monitor.storage import StrPath, path_from, read_json, remove, write_json, write_lines
from fluinad_monitor.text.lines import row_key

FORMAT = Format()
STEP = "{step}"


@dataclass(frozen=True)
class Description:
    """Paths inside the model folder are relative to it, so that it can be moved."""

    outputs: str = f"fluinad/outputs/{STEP}"
    weights: str | None = None
    training: Sequence[str] | None = None  # Source, then target.
    lines: Sequence[int] | None = None  # Those of the user's dev set, if it was sampled.


def inside(path: StrPath, layout: Layout) -> str:
    return path_from(os.path.abspath(layout.model_dir), Path(os.path.abspath(path)))


class Described(Trainer):
    """`description` and `dev` are those of a start that has yet to store them."""

    kind: ClassVar[str]

    def __init__(
        self, layout: Layout, description: Description | None = None, dev: DevTexts | None = None
    ) -> None:
        super().__init__(layout)
        self._file, self._given, self._dev = layout.root / "trainer.json", description, dev
        self._source, self._reference = layout.root / "dev.source", layout.root / "dev.reference"

    def is_at_home(self) -> bool:
        return self._file.is_file() and self._read()[0] == self.kind

    @cached_property
    def description(self) -> Description:
        return self._given or self._read()[1]

    def _read(self) -> tuple[str, Description]:
        try:
            stored = FORMAT.upgrade(read_json(self._file), self._file)
            return stored.pop("kind"), Description(**stored)
        except (KeyError, TypeError) as error:
            raise FluinadError(f"{self._file} is damaged: {describe(error)}") from error

    def furnish(
        self, request: ProfileRequest, dev_sets: Sequence[DevSet] = (), *, resuming: bool = True
    ) -> Profile:
        """Fit or adopt a profile, and store all that later commands need. The lock must be held."""
        rows = read_dev(texts := self.validation_text())
        if resuming and self.has_other_dev_set():
            raise FluinadError(
                f"{self.layout.history} was scored with other sources or references, so new "
                f"results would not compare; give what it had, or move {self.layout.root} away"
            )
        profile = furnish(self, request, dev_sets, resuming=resuming)
        if not (self.layout.history.exists() and self._reference.exists()):
            write_lines(self._source, (r[0] for r in rows)) if texts[0] else remove(self._source)
            write_lines(self._reference, (row[1] for row in rows))
        self.store(self.description)
        self._dev = None
        return profile

    def store(self, description: Description) -> None:
        write_json(self._file, FORMAT.stamp({"kind": self.kind, **asdict(description)}))
        self.description = description

    def has_other_dev_set(self) -> bool:
        """Whether the history was scored on other text than this start's."""
        if not (self.layout.history.exists() and self._reference.exists()):
            return False
        given, known = read_dev(self.validation_text()), read_decoded(self)
        return list(map(row_key, given)) != list(map(row_key, known))

    def add_output(self, step: int, lines: Sequence[str]) -> None:
        """The trainer is here now, so any later translations are an earlier attempt's."""
        for later in (file for n, file in self.outputs().items() if n > step):
            remove(later)
        write_lines(self.path(self.description.outputs, step), lines)

    def path(self, pattern: str, step: int) -> Path:
        """The file of that step, with whatever leading zeros it has."""
        own = self.layout.find(pattern.replace(STEP, str(step)))
        return own if own.exists() else self._matches(pattern).get(step, own)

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
        if not (files := self.description.training):
            return None
        return self.layout.find(files[0]), self.layout.find(files[1])

    def has_ended(self) -> bool:
        """A trainer that feeds the loop itself holds the lock while it runs."""
        return True
