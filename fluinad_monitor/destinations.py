"""Writing a result where the user asked for it, but never over a model, a profile or an input."""

import os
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


def check_destination(output: StrPath, opening: bytes, inputs: Iterable[StrPath | None]) -> None:
    """Refuse `output` if writing it would lose something. `opening` is how the result begins."""
    path = Path(os.path.realpath(output))
    start = b""
    if path.is_file() and not _standard_stream(output):
        with path.open("rb") as file:
            start = file.read(4096)
    # Only an earlier result of the same kind may be replaced in a model folder.
    is_foreign = not opening.startswith(start[: len(opening)])
    if path.is_file() and any(p and os.path.exists(p) and path.samefile(p) for p in inputs):
        cause = "is also an input"
    elif _is_profile(path.parent):
        cause = "is inside a profile"
    elif any(map(is_run_folder, path.parents)):
        cause = "is inside a run's history"
    elif is_foreign and any(
        is_run_folder(f / name) for f in path.parents[:3] for name in RUN_FOLDERS
    ):
        cause = "is one of a run's files"
    elif b"\0" in start:
        cause = "holds something other than text, such as weights"
    else:
        return
    raise FluinadError(f"{output} {cause}; write the result to another file")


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
