"""The weights that a run started from, where they lie outside its folder."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Format
from fluinad_monitor.run.checksums import checksum_of
from fluinad_monitor.run.trainer import Trainer

_FORMAT = Format()


@dataclass(frozen=True)
class _ParentChecksum:
    """Where the parent's weights were when the run began, and what they held."""

    path: Path
    sha256: str


def note_parent(trainer: Trainer) -> None:
    """Record the path and checksum of the weights that a run started from, if not yet recorded."""
    file = trainer.layout.parent_checksum
    with suppress(FluinadError):  # The trainer's own files may not say yet.
        weights = None if file.exists() else trainer.parent_weights()
        if weights and weights.exists():
            _FORMAT.write(file, _ParentChecksum(weights.absolute(), checksum_of(weights)))


def unchanged_parent(trainer: Trainer) -> Path | None:
    """Give the path of the weights that a run started from; raise if they are gone or changed.

    The result is None if the run had no parent.
    """
    file = trainer.layout.parent_checksum
    stored = _FORMAT.read(file, _ParentChecksum) if file.exists() else None
    places = [path for path in (stored and stored.path, trainer.parent_weights()) if path]
    present = [path for path in places if path.exists()]
    for path in present:
        if not stored or checksum_of(path) == stored.sha256:
            return path
    if not places:
        return None
    fault = "has changed since" if present else "is not there"
    raise FluinadError(
        f"the run started from {(present or places)[0]}, which {fault}; name the weights that it "
        "started from with --parent"
    )
