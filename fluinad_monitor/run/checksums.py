"""The size and checksum of weights, whether they are one file or a folder."""

import hashlib
import os
import zipfile
from functools import lru_cache
from pathlib import Path

from fluinad_monitor.storage import checksum

_ARCHIVE = b"PK\x03\x04"


def looks_whole(weights: Path) -> bool:
    """Whether a file of weights seems to be fully written.

    PyTorch and numpy write zip archives, whose directory comes last. Any other file passes.
    """
    if not weights.is_file():
        return False
    with weights.open("rb") as file:
        is_archive = _ARCHIVE.startswith(file.read(len(_ARCHIVE)))
    return not is_archive or zipfile.is_zipfile(weights)


def size_of(weights: Path) -> int:
    """Give the size in bytes of a file of weights, or of all the files in a folder."""
    return sum(file.stat().st_size for file in _files(weights))


def checksum_of(weights: Path, length: int | None = None) -> str:
    """Give a file's SHA-256, or for a folder that of the list of its files and their checksums."""
    if not weights.is_dir():
        status = weights.stat()
        return _of_file(weights, length, (status.st_ino, status.st_size, status.st_ctime_ns))
    rows = (f"{checksum_of(file)}  {file.relative_to(weights)}\n" for file in _files(weights))
    return hashlib.sha256(os.fsencode("".join(rows))).hexdigest()


@lru_cache(maxsize=4096)
def _of_file(path: Path, length: int | None, state: object) -> str:
    """Weights are large, so a file is read again only once its `state` has changed."""
    return checksum(path, length)


def _files(weights: Path) -> list[Path]:
    if not weights.is_dir():
        return [weights]
    walk = os.walk(weights, followlinks=True)
    return sorted(Path(folder, name) for folder, _, names in walk for name in names)
