"""Reading segments from files, counted the way Sockeye counts them."""

import os
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from xopen import xopen

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.storage import StrPath

Paths = StrPath | Sequence[StrPath] | None


def path_list(paths: Paths) -> list[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())


def read_lines(path: StrPath) -> Iterator[str]:
    """The lines of a UTF-8 file, compressed or not, without their line ends."""
    line = None
    try:
        with xopen(os.fspath(path), "rt", encoding="utf-8-sig", threads=0) as file:
            for line in file:
                yield line.rstrip("\n")
    except UnicodeDecodeError as error:
        raise FluinadError(f"{path} is not UTF-8 text; convert it, for one with iconv") from error
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise FluinadError(f"cannot read {path}: {cause}") from error
    if line is None:
        raise FluinadError(f"{path} is empty")


def read_parallel(paths: Sequence[StrPath]) -> Iterator[tuple[str, ...]]:
    """Rows of aligned lines. Files of different lengths are an error, not a shorter result."""
    rows = zip_longest(*map(read_lines, paths))
    for done, row in enumerate(rows):
        if None in row:
            counts, all_blank = [done] * len(paths), True
            for later in chain([row], rows):
                all_blank &= not "".join(filter(None, later)).strip()
                counts = [n + (line is not None) for n, line in zip(counts, later, strict=True)]
            sizes = ", ".join(f"{path} has {n}" for path, n in zip(paths, counts, strict=True))
            hint = (
                " (the extra lines are blank, and a blank line is a segment)" if all_blank else ""
            )
            raise FluinadError(f"the files must have the same number of lines: {sizes}{hint}")
        yield row
