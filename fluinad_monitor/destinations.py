"""Writing a result where the user asked for it, but never over what we did not write."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Format
from fluinad_monitor.storage import StrPath, checksum, read_json, replacing, write_json

RUN_FOLDER = "fluinad"
HIDDEN = "_"  # Hugging Face's Trainer uploads nothing whose name starts so.
RUN_FOLDERS = (RUN_FOLDER, HIDDEN + RUN_FOLDER)
RUN_LOCK = "lock"
RUN_HISTORY = "history.jsonl"
PROFILE_MANIFEST = "profile.json"
_ELSEWHERE = "write the result to another file"
_WRITTEN = ".fluinad-checksums.json"
_WRITTEN_FORMAT = Format()
_COMPRESSED = {".gz": "gz", ".bz2": "bz2", ".xz": "xz", ".zst": "zst"}


def check_destination(output: StrPath, inputs: Iterable[StrPath | None] = ()) -> None:
    """Refuse a place that is no place for a result."""
    path = Path(os.path.realpath(output))
    if _is_among(path, inputs):
        cause = "is also an input"
    elif _is_profile(path.parent):
        cause = "is inside a profile"
    elif any(map(is_run_folder, path.parents)):
        cause = "is inside a run's history"
    else:
        return
    raise FluinadError(f"{output} {cause}; {_ELSEWHERE}")


def check_replaceable(output: StrPath, ours: bytes) -> None:
    """Only an empty file is, or an earlier result, whose start matches the pattern `ours`."""
    if os.path.isfile(output) and not _standard_stream(output):
        with open(output, "rb") as file:
            if (start := file.read(2**20)) and not re.match(ours, start):
                raise FluinadError(f"{output} exists, and is no earlier result; {_ELSEWHERE}")


def _is_among(path: Path, files: Iterable[StrPath | None]) -> bool:
    return path.is_file() and any(f and os.path.exists(f) and path.samefile(f) for f in files)


class ResultFolder:
    """A folder for results that do not show whose they are, such as plain text.

    A hidden file there has the checksums of what we wrote.
    """

    def __init__(self, folder: StrPath) -> None:
        if os.path.exists(folder) and not os.path.isdir(folder):
            raise FluinadError(f"{folder} is a file; the result goes to a folder")
        self._file = Path(folder, _WRITTEN)
        self._known: dict[str, list[str]] = {}
        if self._file.exists():
            self._known = _WRITTEN_FORMAT.upgrade(read_json(self._file), self._file)["files"]

    def places(self, inputs: Sequence[StrPath], *others: str) -> list[Path]:
        """For a result of each side of a text, under its file's name, and then for `others`."""
        names = [Path(file).name for file in inputs]
        if len({*names, *others}) < len(names) + len(others):
            sides = ["source", *(f"factor{n}" for n in range(1, len(names) - 1)), "target"]
            names = [f"{side}.{name}" for side, name in zip(sides, names, strict=True)]
        return [self._file.with_name(name) for name in (*names, *others)]

    def check(
        self,
        paths: Sequence[Path],
        inputs: Sequence[StrPath],
        is_ours: Callable[[Path], bool] = lambda path: False,
    ) -> None:
        """Refuse to replace others' files. `is_ours` is asked about those of no known checksum."""
        for path in filter(os.path.lexists, paths):
            if _is_among(path, inputs):
                raise FluinadError(f"{path} is also an input; give -o another folder")
            is_plain = path.is_file() and not path.is_symlink()
            if not (
                is_plain and (checksum(path) in self._known.get(path.name, ()) or is_ours(path))
            ):
                raise FluinadError(
                    f"{path} exists, and is no earlier result or has been edited; "
                    "give -o another folder"
                )

    @contextmanager
    def writing(self, paths: Sequence[Path]) -> Iterator[list[IO[bytes]]]:
        """Open the files, compressed as their names say. They move in once all are whole."""
        from xopen import xopen

        with ExitStack() as moves:
            drafts = {path: moves.enter_context(replacing(path)) for path in paths}
            with ExitStack() as files:
                yield [
                    files.enter_context(xopen(d, "wb", format=_COMPRESSED.get(p.suffix), threads=0))
                    for p, d in drafts.items()
                ]
            for path, draft in drafts.items():  # After a kill, either may be the one in place.
                self._known[path.name] = [*self._known.get(path.name, [])[-1:], checksum(draft)]
            write_json(self._file, _WRITTEN_FORMAT.stamp({"files": self._known}))


@contextmanager
def writing(output: StrPath) -> Iterator[IO[bytes]]:
    """Open a user's output. A link is written through, and a plain file is replaced when whole."""
    if stream := _standard_stream(output):
        with open(stream, "wb", closefd=False) as file:
            yield file
    elif os.path.exists(output) and not os.path.isfile(output):
        with open(output, "wb") as file:
            yield file
    else:
        with replacing(Path(os.path.realpath(output))) as draft, draft.open("wb") as file:
            yield file


def _standard_stream(output: StrPath) -> int | None:
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.stat(output), os.fstat(descriptor)):
                return descriptor
    return None


def _is_profile(folder: Path) -> bool:
    return (folder / PROFILE_MANIFEST).exists() and (folder / "vectors.npy").exists()


def is_run_folder(folder: Path) -> bool:
    marks = (os.path.exists(folder / name) for name in (RUN_HISTORY, RUN_LOCK))
    return folder.name in RUN_FOLDERS and any(marks)
