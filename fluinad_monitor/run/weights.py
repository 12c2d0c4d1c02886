"""Each checkpoint's weights: their checksum, where they still are, and copies of the best.

The copies are real ones. A hard link would change with the trainer's file, which a resumed run or
a tool that averages weights rewrites in place.
"""

import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fluinad_monitor.evaluation.record import Record
from fluinad_monitor.formats import Format
from fluinad_monitor.run.checksums import checksum_of, size_of
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.trainer import Saved, Trainer
from fluinad_monitor.storage import (
    move,
    path_from,
    point_link,
    remove,
    replacing,
)

FORMAT = Format()
_NO_CHECKSUM = (
    "No checksum was taken of its weights, so a change since they were scored would not show."
)


@dataclass(frozen=True)
class WeightsChecksum:
    """The recorded SHA-256, size and path of a checkpoint's weights, to detect later changes."""

    sha256: str
    bytes: int
    path: str  # Where the trainer wrote them; relative, if that is inside the model folder.
    kept: str  # The name of the copy, should there be one.
    output: str  # The digest of the translations that they gave.
    doubt: str | None

    def fits(self, path: Path) -> bool:
        """Whether the file or folder at this path has the size and checksum that were recorded."""
        with suppress(OSError):
            return size_of(path) == self.bytes and checksum_of(path) == self.sha256
        return False


@dataclass(frozen=True)
class _ChecksumFile:
    """The content of `weights.json`."""

    checkpoints: dict[int, WeightsChecksum]


class Weights:
    """Finds and verifies the weight files of a run's checkpoints, and keeps copies of the best."""

    def __init__(self, trainer: Trainer) -> None:
        self._trainer, self._layout = trainer, trainer.layout
        path, self._checksums = self._layout.checksums, dict[int, WeightsChecksum]()
        if path.exists():
            self._checksums = FORMAT.read(path, _ChecksumFile).checkpoints

    def record_checksum(self, record: Record, saved: Saved) -> None:
        """Take the checksum that these weights will be held to."""
        path = saved.path
        checksum = WeightsChecksum(
            checksum_of(path),
            size_of(path),
            path_from(self._layout.model_dir, path),
            self._trainer.kept_name(record.checkpoint, path),
            record.output,
            saved.doubt,
        )
        self._store(self._checksums | {record.checkpoint: checksum})

    def record_new_checksums(self, records: Sequence[Record]) -> None:
        """Take the checksums of weights that the trainer has saved since they were scored."""
        waiting = {r.checkpoint: r for r in records if not self._checksum_for(r)}
        for step, saved in self._trainer.saved_weights(waiting).items():
            with suppress(FileNotFoundError):  # The trainer pruned them just now.
                self.record_checksum(waiting[step], saved)
        for record in records[-1:]:
            checksum = self._checksum_for(record)
            if checksum and self._was_unfinished(checksum):
                self.record_checksum(record, Saved(self._origin(checksum), checksum.doubt))

    def present(self, records: Sequence[Record]) -> set[int]:
        """Give the checkpoints that seem to have weights. Only `find` reads them to make sure."""
        unchecked = [r.checkpoint for r in records if not self._checksum_for(r)]
        checked = (r.checkpoint for r in records if any(self._places(r)))
        return {*checked, *self._trainer.saved_weights(unchecked)}

    def find(self, record: Record) -> Saved | None:
        """Find the weights that were scored at a checkpoint, if they still exist whole."""
        checksum = self._checksum_for(record)
        if checksum:
            path = next(filter(checksum.fits, self._places(record)), None)
            return Saved(path, checksum.doubt) if path else None
        saved = self._trainer.saved_weights([record.checkpoint]).get(record.checkpoint)
        return saved and Saved(saved.path, saved.doubt or _NO_CHECKSUM)

    def are_as_scored(self, record: Record) -> bool:
        """Whether this step's weights are known, and the trainer has not saved others since."""
        checksum = self._checksum_for(record)
        if checksum:
            return not self._origin(checksum).exists() or checksum.fits(self._origin(checksum))
        return any(copy.exists() for copy in self._copies(record.checkpoint))

    def is_scored(self, path: Path) -> bool:
        """Whether this file or folder holds the weights of any checkpoint that was scored."""
        return any(checksum.fits(path) for checksum in self._checksums.values())

    def keep(
        self, wanted: Mapping[Record, Saved], records: Sequence[Record], *, link: bool
    ) -> None:
        """Copy `wanted`, `link` the first as the best, and only then let go of other copies."""
        copies = [self._copy(record, saved.path) for record, saved in wanted.items()]
        best = self._layout.fi_best
        if best.exists() and not best.is_symlink() and not self.is_scored(best):
            move(best, self._layout.aside().weights / best.name)  # It is someone's own work.
        if not copies:
            return remove(best)
        try:
            if link:
                point_link(best, str(copies[0].relative_to(self._layout.model_dir)))
            else:
                remove(best)
        finally:  # Some file systems have no links, and their disks fill all the same.
            for record in records:
                checksum = self._checksum_for(record)
                if checksum and record not in wanted:
                    remove(self._layout.weights / checksum.kept)

    def move_to(self, aside: Layout, checkpoints: Collection[int]) -> None:
        """Move these checkpoints' kept copies and checksums to a layout that is set aside."""
        leaving = {n: checksum for n, checksum in self._checksums.items() if n in checkpoints}
        if leaving:
            _write(aside.checksums, leaving)
        for checkpoint in checkpoints:
            for copy in self._copies(checkpoint):
                if self._layout.fi_best.resolve() == copy.resolve():
                    remove(self._layout.fi_best)
                move(copy, aside.weights / copy.name)
        if leaving:
            self._store(
                {n: checksum for n, checksum in self._checksums.items() if n not in leaving}
            )

    def _checksum_for(self, record: Record) -> WeightsChecksum | None:
        checksum = self._checksums.get(record.checkpoint)
        return checksum if checksum and checksum.output == record.output else None

    def _origin(self, checksum: WeightsChecksum) -> Path:
        return self._layout.find(checksum.path)

    def _places(self, record: Record) -> Iterator[Path]:
        checksum = self._checksum_for(record)
        if checksum:
            own = self._trainer.weights_path(record.checkpoint)
            places = (self._layout.weights / checksum.kept, self._origin(checksum), own)
            yield from (path for path in places if path and path.exists())

    def _copies(self, checkpoint: int) -> list[Path]:
        """Format 1 kept copies without a checksum, and a hook can save one before there is any."""
        checksum = self._checksums.get(checkpoint)
        if checksum:
            return [self._layout.weights / checksum.kept]
        own = self._trainer.weights_path(checkpoint)
        return [self._layout.weights / self._trainer.kept_name(checkpoint, own)] if own else []

    def _was_unfinished(self, checksum: WeightsChecksum) -> bool:
        """Whether the trainer has gone on writing a file whose format could not show that."""
        file = self._origin(checksum)
        has_grown = file.is_file() and file.stat().st_size > checksum.bytes
        return has_grown and checksum_of(file, checksum.bytes) == checksum.sha256

    def _copy(self, record: Record, source: Path) -> Path:
        if not self._checksum_for(record):
            self.record_checksum(record, Saved(source))
        checksum = self._checksums[record.checkpoint]
        copy = self._layout.weights / checksum.kept
        if source != copy:
            with replacing(copy) as draft:
                if source.is_dir():
                    shutil.copytree(source, draft)
                else:
                    shutil.copyfile(source, draft)
                if not checksum.fits(draft):
                    raise OSError(f"{source} changed while it was being copied")
                remove(copy)
        return copy

    def _store(self, checksums: dict[int, WeightsChecksum]) -> None:
        _write(self._layout.checksums, checksums)
        self._checksums = checksums


def _write(path: Path, checksums: Mapping[int, WeightsChecksum]) -> None:
    FORMAT.write(path, _ChecksumFile(dict(sorted(checksums.items()))))
