"""Which of our commands wrote a file of training text, so that it is not advised again."""

from pathlib import Path
from typing import Literal

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.readers.result_folder import ResultFolder
from fluinad_monitor.storage import StrPath

Writer = Literal["clean", "harden"]


class _TrainingFolder(ResultFolder):
    """A folder that `clean` or `harden` may have written training text to."""

    def files_of(self, writer: Writer) -> list[Path]:
        """Only `clean` writes a note beside its text: the list of the pairs that it removed."""
        texts = (text for text in self._texts if text.role == "training")
        own = (text for text in texts if bool(text.notes) == (writer == "clean"))
        return self._paths(name for text in own for name in text.names)

    def holds_unedited(self, file: Path, writer: Writer) -> bool:
        return file in self.files_of(writer) and self._is_unedited(file)


def is_written_by(writer: Writer, file: StrPath) -> bool:
    path = Path(file).resolve()
    try:
        return _TrainingFolder(path.parent).holds_unedited(path, writer)
    except FluinadError:  # The folder's record is damaged.
        return False


def files_written_by(writer: Writer, folder: StrPath) -> list[Path]:
    try:
        return _TrainingFolder(folder).files_of(writer)
    except FluinadError:  # It is a file, or its record is damaged.
        return []
