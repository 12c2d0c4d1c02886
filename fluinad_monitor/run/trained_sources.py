"""The fingerprints of a run's training sources: they tell whether a sentence was trained on."""

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.formats import Format
from fluinad_monitor.readers.lines import TrainerFile, read_lines
from fluinad_monitor.run.training_sample import MOST_ROWS
from fluinad_monitor.storage import write_bytes
from fluinad_monitor.text.fingerprints import fingerprints
from fluinad_monitor.text.ragged import Array

FORMAT = Format()
_LANGUAGE_TAGS = re.compile(r"\s*>>\w+<< ?(?:(?:__\w+__|[a-z]{2,3}_[A-Z]\w+) )?")


def source_fingerprints(sources: Iterable[str]) -> Array:
    """Hash each source sentence, ignoring any tag that names the target language."""
    return fingerprints(map(_without_language_tags, sources))


def _without_language_tags(source: str) -> str:
    tags = _LANGUAGE_TAGS.match(source)
    return source[tags.end() :] if tags else source


@dataclass(frozen=True, eq=False)
class TrainedSources:
    """Hashes of a run's training sources, for telling whether a sentence was trained on.

    They are sorted, so that their order tells nothing.
    """

    fingerprints: Array = field(default_factory=lambda: np.empty(0, np.int64))
    is_whole: bool = False  # Whether all of the training set has been read.
    longest_prompt: int = 0  # In tokens. A longer one can only have been trained on cut to this.

    @classmethod
    def of_sample(cls, source_file: Path) -> "TrainedSources":
        """Take the fingerprints of a sample of training text. A small sample is the whole text."""
        keys = source_fingerprints(read_lines(TrainerFile(source_file, warned=True)))
        return cls(np.unique(keys), is_whole=len(keys) < MOST_ROWS)

    def has(self, sources: Iterable[str]) -> Array:
        """Give a flag for each source, which says whether the run was trained on it."""
        keys = source_fingerprints(sources)
        first, past_last = (
            self.fingerprints.searchsorted(keys, side) for side in ("left", "right")
        )
        return np.asarray(first < past_last)

    def write(self, path: Path) -> None:
        """Store the fingerprints as a numpy archive."""
        content = io.BytesIO()
        np.savez(content, **FORMAT.stamp(vars(self)))
        write_bytes(path, content.getvalue())

    @classmethod
    def read(cls, path: Path) -> "TrainedSources":
        """Read the fingerprints that `write` stored."""
        try:
            with np.load(path) as arrays:
                stored = FORMAT.upgrade(dict(arrays), path)
            is_whole, longest_prompt = bool(stored["is_whole"]), int(stored["longest_prompt"])
            return cls(stored["fingerprints"], is_whole, longest_prompt)
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise FluinadError(f"{path} is damaged ({describe(error)}); delete it") from error
