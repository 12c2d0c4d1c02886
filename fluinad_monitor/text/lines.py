"""Reading segments from files, counted the way Sockeye counts them."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from xopen import xopen

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.storage import StrPath

log = logging.getLogger(__name__)

Paths = StrPath | Sequence[StrPath] | None


@dataclass
class TrainerFile:
    """A file that a trainer reads with U+FFFD for each invalid byte, so that we must as well."""

    path: StrPath
    warned: bool = False

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    __str__ = __fspath__


def path_list(paths: Paths) -> list[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())


def parallel_text(source: StrPath | None, target: StrPath | None) -> tuple[StrPath, StrPath] | None:
    """What `--source` and `--target` name, if anything."""
    if bool(source) != bool(target):
        raise FluinadError("--source and --target go together")
    return (source, target) if source and target else None


def check_rereadable(paths: Sequence[StrPath]) -> None:
    for path in paths:
        if os.path.exists(path) and not os.path.isfile(path):
            raise FluinadError(f"{path} must be a plain file, because it is read twice")


def read_lines(path: StrPath) -> Iterator[str]:
    """The lines of a UTF-8 file, compressed or not, without their line ends."""
    line, spoilt = None, 0
    errors = "replace" if isinstance(path, TrainerFile) else "strict"
    name = os.fspath(path)
    try:
        with xopen(name, "rt", encoding="utf-8-sig", errors=errors, threads=0) as file:
            for line in file:
                spoilt += "\ufffd" in line
                yield line.rstrip("\n")
    except UnicodeDecodeError as error:
        raise FluinadError(f"{path} is not UTF-8 text; convert it, for one with iconv") from error
    except Exception as error:  # Each decompressor has errors of its own.
        cause = getattr(error, "strerror", None) or error
        raise FluinadError(f"cannot read {path}: {cause}") from error
    if line is None:
        raise FluinadError(f"{path} is empty")
    if spoilt and isinstance(path, TrainerFile) and not path.warned:
        path.warned = True
        log.warning(
            f"{path} has bytes that are not UTF-8 in {spoilt:,} of its lines; like the trainer, "
            "the monitor reads each as U+FFFD"
        )


def read_parallel(paths: Sequence[StrPath]) -> Iterator[tuple[str, ...]]:
    return in_step(paths, list(map(read_lines, paths)))


def in_step(paths: Sequence[StrPath], texts: Sequence[Iterable[str]]) -> Iterator[tuple[str, ...]]:
    """Rows of aligned lines. Files of different lengths are an error, not a shorter result.

    Only blank lines, such as an editor leaves, may follow the end of the shortest.
    """
    rows = zip_longest(*texts)
    for done, row in enumerate(rows):
        if None in row:
            counts, all_blank = [done] * len(paths), True
            for later in chain([row], rows):
                all_blank &= not "".join(filter(None, later)).strip()
                counts = [n + (line is not None) for n, line in zip(counts, later, strict=True)]
            if all_blank:
                return
            sizes = ", ".join(f"{path} has {n}" for path, n in zip(paths, counts, strict=True))
            hint = ""
            if done > 2 and counts[0] > done and not counts[0] % done:
                hint = f" (if the first is an n-best list, keep one line in {counts[0] // done})"
            raise FluinadError(f"the files must have the same number of lines: {sizes}{hint}")
        yield row


def row_key(row: Sequence[str]) -> tuple[str, ...]:
    """A trainer strips line ends, and can shuffle a byte-order mark into its sample."""
    return tuple(line.lstrip("\ufeff").strip() for line in row)
