"""Writing a result where the user asked for it, but never over what we did not write."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.storage import StrPath, replacing

RUN_FOLDER = "fluinad"
HIDDEN = "_"  # Hugging Face's Trainer uploads nothing whose name starts so.
RUN_FOLDERS = (RUN_FOLDER, HIDDEN + RUN_FOLDER)
RUN_LOCK = "lock"
RUN_HISTORY = "history.jsonl"
PROFILE_MANIFEST = "profile.json"
_ELSEWHERE = "write the result to another file"


def check_destination(output: StrPath, inputs: Iterable[StrPath | None] = ()) -> None:
    """Refuse an output path that is an input file, or is in a profile or run history folder."""
    path = Path(os.path.realpath(output))
    if is_among(path, inputs):
        cause = "is also an input"
    elif _is_profile(path.parent):
        cause = "is inside a profile"
    elif any(map(is_run_folder, path.parents)):
        cause = "is inside a run's history"
    else:
        return
    raise FluinadError(f"{output} {cause}; {_ELSEWHERE}")


def check_replaceable(output: StrPath, ours: bytes) -> None:
    """Refuse to replace a file, unless it is empty or its start matches the pattern `ours`."""
    if not os.path.isfile(output) or _standard_stream(output):
        return
    with open(output, "rb") as file:
        start = file.read(2**20)
    if start and not re.match(ours, start):
        raise FluinadError(f"{output} exists, and is not an earlier result; {_ELSEWHERE}")


def is_among(path: Path, files: Iterable[StrPath | None]) -> bool:
    """Whether `path` is the same file as any of `files`, under whatever name."""
    return path.is_file() and any(f and os.path.exists(f) and path.samefile(f) for f in files)


@contextmanager
def writing(output: StrPath) -> Iterator[IO[bytes]]:
    """Open an output path that the user named, replacing a plain file only once it is complete.

    A link is written through.
    """
    stream = _standard_stream(output)
    if stream:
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
    """Whether `folder` is one in which the monitor keeps the history of a training run."""
    marks = (os.path.exists(folder / name) for name in (RUN_HISTORY, RUN_LOCK))
    return folder.name in RUN_FOLDERS and any(marks)
