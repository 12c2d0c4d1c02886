"""Writing files so that a reader, or a crash, never meets half of one."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson

from fluinad_monitor.errors import FluinadError, printable

StrPath = str | os.PathLike[str]
Move = tuple[Path, Path | None]  # From where, and to where; None deletes.


class DamagedFileError(FluinadError):
    """A stored file that cannot be read. Its arguments are the path, the cause and any remedy."""

    def __str__(self) -> str:
        path, cause, remedy = self.args
        message = f"{path} is damaged: {cause}"
        return printable(f"{message}; {remedy}" if remedy else message)


def path_from(folder: StrPath, path: Path) -> str:
    """Write `path` relative to `folder` if it is inside it, so that the folder can be moved."""
    return str(path.relative_to(folder) if path.is_relative_to(folder) else path)


def draft_of(path: Path) -> Path:
    """Give the hidden temporary path at which this process writes `path` until it is complete."""
    return path.with_name(f".{path.name[:60]}.{os.getpid()}.tmp")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which is renamed to `path` if the block succeeds."""
    draft = draft_of(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        os.replace(draft, path)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        remove(draft)


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file atomically, and flush it to the disk."""
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def remove(path: Path) -> None:
    """Remove a file, link or folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()


def move(source: Path, target: Path) -> None:
    """Move a file, link or folder, if it is there."""
    if os.path.lexists(source):
        target.parent.mkdir(parents=True, exist_ok=True)
        os.replace(source, target)


def carry_out(moves: Iterable[Move]) -> None:
    """Apply (source, target) file moves, deleting each source whose target is None."""
    for source, target in moves:
        if target:
            move(source, target)
        else:
            remove(source)


def link_or_copy(source: StrPath, target: StrPath) -> None:
    """Hard-link a large file that nothing rewrites, or copy it where no link is possible."""
    try:
        os.link(os.path.realpath(source), target)
    except OSError:
        shutil.copyfile(source, target)


def point_link(link: Path, target: str) -> None:
    """Make `link` a symbolic link to `target`, atomically."""
    if link.is_symlink() and os.readlink(link) == target:
        return
    if link.is_dir() and not link.is_symlink():  # Copying a run can turn its links into folders.
        remove(link)
    with replacing(link) as draft:
        draft.symlink_to(target)


def checksum(path: Path, length: int | None = None) -> str:
    """The SHA-256 of a file, or of its first `length` bytes."""
    sha = hashlib.sha256()
    left = path.stat().st_size if length is None else length
    with path.open("rb") as file:
        while block := file.read(min(left, 2**20)):
            sha.update(block)
            left -= len(block)
    return sha.hexdigest()


def digest(content: object) -> str:
    """Hash any value that can be written as JSON to eight hexadecimal digits."""
    return hashlib.sha256(orjson.dumps(content, option=orjson.OPT_SORT_KEYS)).hexdigest()[:8]


def pretty_json(content: object) -> str:
    """Write a value as indented JSON.

    The bytes of a file name that are not UTF-8 become escapes, which read back the same.
    """
    text = json.dumps(content, indent=2, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()


def json_lines(rows: Iterable[object]) -> bytes:
    """Encode rows as JSON Lines."""
    return b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)


def write_json(path: Path, content: object) -> None:
    """Write a value to a JSON file, atomically."""
    write_bytes(path, pretty_json(content).encode())


def read_json(path: Path, remedy: str = "") -> Any:
    """Read a JSON file. If it is damaged, the error names it and gives the `remedy`."""
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise DamagedFileError(path, str(error), remedy) from error


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write lines to a UTF-8 file, atomically."""
    write_bytes(path, "".join(f"{line}\n" for line in lines).encode(errors="replace"))
