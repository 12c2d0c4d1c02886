"""The user's data directory, which keeps the training text that a run's folder must not hold.

Only the user can read it. A file is named after the checksum of its content, so a run finds its
text wherever its folder is moved to, and runs on the same text share one copy.
"""

import hashlib
import os
import re
from pathlib import Path

import platformdirs

from fluinad_monitor.storage import replacing

_NAME = re.compile(r"[0-9a-f]{32}\.\w+")


def folder(name: str = "training-text") -> Path:
    """Give the path of a folder in the user's data directory, which may not exist yet."""
    return platformdirs.user_data_path("fluinad-monitor", appauthor=False) / name


def private_folder(name: str) -> Path:
    """Make a folder in the data directory that only the user can open, and return its path."""
    path = folder(name)
    path.mkdir(0o700, parents=True, exist_ok=True)
    return path


def keep(content: bytes, suffix: str) -> str:
    """Save bytes to a private file in the user's data directory, and return the file's name.

    `find` takes that name.
    """
    path = folder() / (hashlib.sha256(content).hexdigest()[:32] + suffix)
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with replacing(path) as draft, open(draft, "wb", opener=_open_for_owner) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return path.name


def find(name: str | None) -> Path | None:
    """Return the path of a file saved in the user's data directory, or None if it is missing.

    `name` is what `keep` returned. The file may be deleted, or with another user or machine.
    """
    if name and _NAME.fullmatch(name) and os.path.isfile(folder() / name):
        return folder() / name
    return None


def _open_for_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
