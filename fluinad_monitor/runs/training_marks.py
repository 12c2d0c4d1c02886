"""Which of a run's dev sources are in its training text."""

import os
from collections.abc import Sequence
from contextlib import suppress

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Format
from fluinad_monitor.runs.trainer import Trainer
from fluinad_monitor.storage import digest, read_json, write_json

_FORMAT = Format()
_MOST_BYTES_TO_SEARCH = 50 * 2**20  # A few seconds' reading, for which a trainer may have to wait.
_LEAST_BYTES_TO_STORE = 2**20  # A smaller text is searched again in no time.


class TrainingMarks:
    """A search of the training text, which is made once for each dev set.

    A trainer such as Marian starts a new process at each validation, so the answer is stored.
    """

    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer
        self._file = trainer.layout.segments / "in_training.json"
        self._is_seen: dict[str, bool] = {}
        self._unstored: dict[str, object] | None = None

    def of(self, sources: Sequence[str]) -> list[bool]:
        """Whether the run trains on each. None is marked if the text takes long to search."""
        new = sorted(set(sources) - self._is_seen.keys())
        if new:
            seen = self._search(new)
            self._is_seen |= {source: index in seen for index, source in enumerate(new)}
        return [self._is_seen[source] for source in sources]

    def store(self) -> None:
        """Keep the last long search for the next process. The run's lock must be held."""
        if self._unstored:
            write_json(self._file, _FORMAT.stamp(self._unstored))
            self._unstored = None

    def _search(self, sources: list[str]) -> set[int]:
        """The indexes of those that are in the training text."""
        size, changed = self._size_and_time()
        if size > _MOST_BYTES_TO_SEARCH:
            return set()
        key = digest([sources, size, changed])
        with suppress(FluinadError, OSError, KeyError, TypeError):  # It is only a cache.
            stored = _FORMAT.upgrade(read_json(self._file), self._file)
            if stored["key"] == key:
                return set(stored["seen"])
        marks = self._trainer.seen_in_training(sources)
        seen = [index for index, is_seen in enumerate(marks or ()) if is_seen]
        if marks and size >= _LEAST_BYTES_TO_STORE:
            self._unstored = {"key": key, "seen": seen}
        return set(seen)

    def _size_and_time(self) -> tuple[int, int]:
        """Of the training sources. Without such a file the trainer may still have fingerprints."""
        with suppress(FluinadError, OSError):
            files = self._trainer.training_text()
            if files:
                status = os.stat(files[0])
                return status.st_size, status.st_mtime_ns
        return 0, 0
