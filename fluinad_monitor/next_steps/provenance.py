"""Which of our commands wrote a file of training text, so that it is not advised again."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Format
from fluinad_monitor.readers.result_folder import AlignedFiles, ResultFolder
from fluinad_monitor.storage import StrPath

Writer = Literal["prepare", "clean", "harden"]
PREPARE_NOTE = "fluinad-prepare.json"
_NOTE_FORMAT = Format()


@dataclass(frozen=True)
class PrepareNote:
    """The record of how `fluinad prepare` was called, saved beside the training text it wrote."""

    command: list[str]  # The same call, without its folder and its share.
    old_share: float
    is_hardened: bool
    parent_checksum: str | None  # Of the copy of the parent, if it wrote one.

    def as_json(self) -> bytes:
        """Encode the note as the content of its file."""
        return _NOTE_FORMAT.encode(self)

    @classmethod
    def in_folder(cls, folder: Path) -> "PrepareNote | None":
        """Read the note in a folder, or return None if there is none that can be read."""
        try:
            return _NOTE_FORMAT.read(folder / PREPARE_NOTE, cls)
        except (OSError, FluinadError):
            return None


class _TrainingFolder(ResultFolder):
    """A folder that `prepare`, `clean` or `harden` may have written training text to."""

    def files_of(self, writer: Writer) -> list[Path]:
        texts = (text for text in self._texts if text.role == "training")
        written = (text for text in texts if _writer_of(text) == writer)
        return self._paths(name for text in written for name in text.names)

    def holds_unedited(self, file: Path, writer: Writer) -> bool:
        return file in self.files_of(writer) and self._is_unedited(file)


def _writer_of(text: AlignedFiles) -> Writer:
    """`clean` leaves the list of removed pairs beside its text, and `harden` leaves nothing."""
    if PREPARE_NOTE in text.notes:
        return "prepare"
    return "clean" if text.notes else "harden"


def is_written_by(writer: Writer, file: StrPath) -> bool:
    """Whether the `fluinad` command named by `writer` wrote a training file, unedited since."""
    path = Path(file).resolve()
    try:
        return _TrainingFolder(path.parent).holds_unedited(path, writer)
    except FluinadError:  # The folder's record is damaged.
        return False


def files_written_by(writer: Writer, folder: StrPath) -> list[Path]:
    """List the training files in a folder that the `fluinad` command named by `writer` wrote."""
    try:
        return _TrainingFolder(folder).files_of(writer)
    except FluinadError:  # It is a file, or its record is damaged.
        return []
