"""The folder that `prepare` writes: its files' names, its checks, and the move into place."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from fluinad_monitor.data.bitext import write_row
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.next_steps.provenance import PREPARE_NOTE, PrepareNote
from fluinad_monitor.probes.editing import Row
from fluinad_monitor.readers.result_folder import ResultFolder, Role, sentence_key, text_of
from fluinad_monitor.run.checksums import checksum_of
from fluinad_monitor.storage import StrPath, move

REMOVED = "removed.jsonl"
_UNREAD_BY_TRAINERS = re.compile(r"\.(bz2|xz|zst)$")


@dataclass(frozen=True, kw_only=True)
class Contents:
    """The training text, dev sets and other files that `prepare` writes to its output folder."""

    training: Iterable[Row]
    removed: Path  # A staged file.
    dev: Sequence[Row]
    dev_role: Role
    old_dev_sets: Mapping[str, Sequence[Row]]
    parent: Path | None  # A staged model folder.
    note: PrepareNote
    further_files: Mapping[str, bytes] = field(default_factory=dict)


class PreparedFolder:
    """The output folder of `prepare`: names its files, checks that they are safe, writes them.

    `names` are the file names of the user's training text.
    """

    def __init__(self, output: StrPath, names: Sequence[str], inputs: Sequence[StrPath]) -> None:
        self._results, self._inputs = ResultFolder(output), inputs
        self.path = Path(output)
        plain_names = [_UNREAD_BY_TRAINERS.sub("", name) for name in names]
        *self.training, self.removed = self._results.places(plain_names, REMOVED)
        self.parent = self.path / "parent"
        self._note = self.path / PREPARE_NOTE
        self._results.check([*self.training, self.removed, self._note], inputs)
        self._results.check_dev_set_stays(self.training)

    def dev_files(self, name: str = "") -> list[Path]:
        """Where the new domain's dev set goes, or that of an old domain with this name."""
        names = [file.name.removeprefix("train.").removesuffix(".gz") for file in self.training]
        languages = [file_name.rpartition(".")[2] for file_name in names]
        endings = languages if len(set(languages)) == len(names) else names
        return [self.path / f"{name}.dev.{ending}".lstrip(".") for ending in endings]

    def earlier_dev_sentences(self, *, writes_dev: bool) -> set[str]:
        """The sentences of a dev set that an earlier call set apart here, and that will stay."""
        replaced = [*self.training, *(self.dev_files() if writes_dev else ())]
        return self._results.dev_sentences(replaced, roles=("dev", "probes"))

    def check_dev_set(self, rows: Sequence[Row]) -> None:
        """Refuse to put this dev set in the place of another, or of a file that is not ours."""
        if rows:
            self._results.check(self.dev_files(), self._inputs)
            self._results.check_dev_set_stays(self.dev_files(), {sentence_key(r[0]) for r in rows})

    def check_parent(self, given: StrPath) -> None:
        """Refuse to replace any model but the unchanged copy that an earlier call wrote."""
        if not os.path.lexists(self.parent):
            return
        if Path(given).resolve().is_relative_to(self.parent.resolve()):
            raise FluinadError(f"{self.parent} is also an input; give -o another folder")
        note = PrepareNote.in_folder(self.path)
        if self.parent.is_symlink() or not note or note.parent_checksum != checksum_of(self.parent):
            raise FluinadError(
                f"{self.parent} exists, and is not an earlier result or has been changed; "
                "give -o another folder"
            )

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A hidden folder on the same disk. If the work fails, nothing of it is left."""
        made = [folder for folder in (self.path, *self.path.parents) if not folder.exists()]
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with tempfile.TemporaryDirectory(".tmp", ".prepare.", self.path) as scratch:
                yield Path(scratch)
        finally:
            for folder in made:
                with suppress(OSError):  # It holds the result.
                    folder.rmdir()

    def write(self, contents: Contents, scratch: Path) -> None:
        """Write every file under another name, and move them in once all are whole."""
        notes = {self._note: contents.note.as_json()}
        notes |= {self.path / name: content for name, content in contents.further_files.items()}
        dev_sets = dict(contents.old_dev_sets)
        texts = [text_of("training", self.training, [self.removed, *notes])]
        texts += [text_of("copy", self.dev_files(name)) for name in dev_sets]
        if contents.dev:
            dev_sets[""] = contents.dev
            texts.append(text_of(contents.dev_role, self.dev_files()))
        names = [name for text in texts for name in (*text.names, *text.notes)]
        if len(set(names)) < len(names):
            raise FluinadError(
                f"{self.training[0]} would be the name of a dev set's file too; rename the input"
            )
        self._results.check([self.path / name for name in names], self._inputs)

        width = len(self.training)
        with self._results.writing(texts) as opened:
            files = iter(opened)
            training = list(islice(files, width))
            for row in contents.training:
                write_row(training, row)
            with contents.removed.open("rb") as removed:
                shutil.copyfileobj(removed, next(files))
            for content in notes.values():
                next(files).write(content)
            for rows in dev_sets.values():
                dev = list(islice(files, width))
                for row in rows:
                    write_row(dev, row)
            if contents.parent:
                move(self.parent, scratch / "replaced")
                move(contents.parent, self.parent)
