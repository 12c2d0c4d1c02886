"""Reading segments from files, counted the way Sockeye counts them."""

import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from xopen import xopen

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.structured import refuse_structured

log = logging.getLogger(__name__)

_MOST_RETURNS = 1_000
_LINES_TO_RECOGNISE = 40

Paths = StrPath | Sequence[StrPath] | None


@dataclass
class TrainerFile:
    """A file that a trainer reads with U+FFFD for each invalid byte, so that we must as well."""

    path: StrPath
    warned: bool = False

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    __str__ = __fspath__


class Derived(ABC):
    """The base of what stands for a plain file, and makes its lines from some other kind."""

    path: StrPath

    @abstractmethod
    def lines(self) -> Iterator[str]:
        """Without line ends."""

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return os.fspath(self.path)


def path_list(paths: Paths) -> list[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())


def check_rereadable(paths: Sequence[StrPath]) -> None:
    for path in paths:
        if os.path.exists(path) and not os.path.isfile(path):
            raise FluinadError(f"{path} must be a plain file, because it is read twice")


def read_lines(path: StrPath, returns: list[int] | None = None) -> Iterator[str]:
    """The lines of a UTF-8 file, compressed or not, without their line ends.

    At its end, `returns` has the lines that a stray carriage return ended.
    """
    if isinstance(inner := path.path if isinstance(path, TrainerFile) else path, Derived):
        yield from inner.lines()
        return
    line, spoilt, strays, has_feeds = None, 0, list[int](), False
    errors = "replace" if isinstance(path, TrainerFile) else "strict"
    name, is_output = os.fspath(path), isinstance(path, TrainerFile) and path.warned
    try:
        with xopen(name, "rt", encoding="utf-8-sig", errors=errors, newline="", threads=0) as file:
            head = list(islice(file, _LINES_TO_RECOGNISE))
            if not is_output:  # That may be all that a young model can write.
                refuse_structured(path, "".join(head))
            for number, line in enumerate(chain(head, file), 1):
                spoilt += "\ufffd" in line
                if line[-1] != "\r":
                    has_feeds = has_feeds or line[-1] == "\n"
                elif len(strays) < _MOST_RETURNS:
                    strays.append(number)
                yield line.rstrip("\r\n")
    except FluinadError:
        raise
    except UnicodeDecodeError as error:
        raise FluinadError(f"{path} is not UTF-8 text; convert it, for one with iconv") from error
    except Exception as error:  # Each decompressor has errors of its own.
        cause = getattr(error, "strerror", None) or error
        raise FluinadError(f"cannot read {path}: {cause}") from error
    if line is None:
        raise FluinadError(f"{path} is empty")
    if returns is not None and has_feeds and not is_output:
        returns += (stray for stray in strays if stray < number)
    if spoilt and isinstance(path, TrainerFile) and not path.warned:
        path.warned = True
        log.warning(
            f"{path} has bytes that are not UTF-8 in {spoilt:,} of its lines; like the trainer, "
            "the monitor reads each as U+FFFD"
        )


def read_parallel(paths: Sequence[StrPath]) -> Iterator[tuple[str, ...]]:
    returns: list[list[int]] = [[] for _ in paths]
    return in_step(paths, list(map(read_lines, paths, returns)), returns)


def in_step(
    paths: Sequence[StrPath], texts: Sequence[Iterable[str]], returns: Sequence[list[int]]
) -> Iterator[tuple[str, ...]]:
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
            _check_returns(paths, returns)
            if all_blank:
                return
            sizes = ", ".join(f"{path} has {n}" for path, n in zip(paths, counts, strict=True))
            hint = ""
            if done > 2 and counts[0] > done and not counts[0] % done:
                hint = f" (if the first is an n-best list, keep one line in {counts[0] // done})"
            raise FluinadError(f"the files must have the same number of lines: {sizes}{hint}")
        yield row
    _check_returns(paths, returns)


def _check_returns(paths: Sequence[StrPath], returns: Sequence[list[int]]) -> None:
    """A trainer ends a line at a carriage return, so from there on its sides would not match."""
    shared = set.intersection(*map(set, returns))
    strays = [(n, place) for place, some in enumerate(returns) for n in some if n not in shared]
    if strays:
        line, place = min(strays)
        raise FluinadError(
            f"line {line - returns[place].index(line)} of {paths[place]} has a carriage return "
            "inside it, which ends a line, so the files slip out of step there; take those out "
            "with `tr -d '\\r'`"
        )


def row_key(row: Sequence[str]) -> tuple[str, ...]:
    """A trainer strips line ends, and can shuffle a byte-order mark into its sample."""
    return tuple(line.lstrip("\ufeff").strip() for line in row)
