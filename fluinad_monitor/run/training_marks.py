"""Which of a run's dev sources are in its training text."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Format
from fluinad_monitor.run.trainer import Trainer
from fluinad_monitor.storage import digest

_FORMAT = Format()
_MOST_BYTES_TO_SEARCH = 50 * 2**20  # A few seconds' reading, for which a trainer may have to wait.
_LEAST_BYTES_TO_STORE = 2**20  # A smaller text is searched again in no time.


@dataclass(frozen=True)
class _SearchOutcome:
    """What one search found. It holds no text."""

    key: str  # A digest of the sorted sources, and of the training file's size and time.
    seen: list[int]  # The indexes of the sources that were found.


class TrainingMarks:
    """A cached lookup of which dev set sources also occur in a run's training text.

    A trainer such as Marian starts a new process at each validation, so the answer is stored.
    """

    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer
        self._file = trainer.layout.segments / "in_training.json"
        self._is_seen: dict[str, bool] = {}
        self._unstored: _SearchOutcome | None = None

    def of(self, sources: Sequence[str]) -> list[bool]:
        """Say for each source whether the run trains on it.

        No source is marked if the training text would take long to search.
        """
        new = sorted(set(sources) - self._is_seen.keys())
        if new:
            seen = self._search(new)
            self._is_seen |= {source: index in seen for index, source in enumerate(new)}
        return [self._is_seen[source] for source in sources]

    def store(self) -> None:
        """Keep the last long search for the next process. The run's lock must be held."""
        if self._unstored:
            _FORMAT.write(self._file, self._unstored)
            self._unstored = None

    def _search(self, sources: list[str]) -> set[int]:
        """The indexes of the sources that are in the training text."""
        size, changed = self._size_and_time()
        if size > _MOST_BYTES_TO_SEARCH:
            return set()
        key = digest([sources, size, changed])
        with suppress(FluinadError, OSError):  # It is only a cache.
            stored = _FORMAT.read(self._file, _SearchOutcome)
            if stored.key == key:
                return set(stored.seen)
        marks = self._trainer.seen_in_training(sources)
        seen = [index for index, is_seen in enumerate(marks or ()) if is_seen]
        if marks and size >= _LEAST_BYTES_TO_STORE:
            self._unstored = _SearchOutcome(key, seen)
        return set(seen)

    def _size_and_time(self) -> tuple[int, int]:
        """The size and the time of change of the training sources, or zeros with no such file."""
        with suppress(FluinadError, OSError):
            files = self._trainer.training_text()
            if files:
                status = os.stat(files[0])
                return status.st_size, status.st_mtime_ns
        return 0, 0
