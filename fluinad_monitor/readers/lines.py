"""Reading segments from files, counted the way Sockeye counts them."""

import io
import json
import logging
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from xopen import xopen

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.readers.structured import refuse_structured
from fluinad_monitor.storage import StrPath

log = logging.getLogger(__name__)

_MOST_RETURNS = 1_000
_LINES_TO_RECOGNISE = 40
_HEAD_BYTES = 2**16
_ENDING = re.compile(r"\.(\w+?)(?:\.(?:gz|bz2|xz|zst))?$")

Paths = StrPath | Sequence[StrPath] | None


@dataclass
class TrainerFile:
    """A path marked to be read as a trainer reads it, with U+FFFD for each invalid byte."""

    path: StrPath
    warned: bool = False

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    __str__ = __fspath__


class Derived(ABC):
    """A stand-in for a plain text file, which makes its lines from a file of another format."""

    path: StrPath

    @abstractmethod
    def lines(self) -> Iterator[str]:
        """The lines that the plain file would have, without line ends."""

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return os.fspath(self.path)


def path_list(paths: Paths) -> list[StrPath]:
    """One path, several or None, as a list."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())


def check_rereadable(paths: Sequence[StrPath]) -> None:
    """Refuse a pipe or a device, which cannot be read twice."""
    for path in paths:
        if os.path.exists(path) and not os.path.isfile(path):
            raise FluinadError(f"{path} must be a plain file, because it is read twice")


def ending_of(path: StrPath) -> str:
    """The ending of a file's name in lower case, before any that compression added.

    >>> ending_of("a.b/Memory.TMX.gz"), ending_of("a.b/text")
    ('tmx', '')
    """
    match = _ENDING.search(os.fspath(path).lower())
    return match[1] if match else ""


def head_of(path: StrPath) -> bytes:
    """Read a file's first bytes, decompressed, or return no bytes if it cannot be read.

    The error is left for `read_lines` to report.
    """
    with suppress(Exception), xopen(os.fspath(path), "rb", threads=0) as file:
        return file.read(_HEAD_BYTES)
    return b""


def head_text(head: bytes) -> str:
    """A file's first bytes as text, to recognise its format by."""
    return head.decode(json.detect_encoding(head), "ignore")


def text_lines(path: StrPath, encoding: str | None = None, errors: str = "strict") -> Iterator[str]:
    """The lines of a file, compressed or not, with their line ends.

    Without an `encoding`, it is UTF-8, or what its byte-order mark says.
    """
    try:
        with xopen(os.fspath(path), "rb", threads=0) as file:
            buffered = io.BufferedReader(file)  # type: ignore[type-var]
            chosen = encoding or json.detect_encoding(buffered.peek(4)[:4])
            yield from io.TextIOWrapper(buffered, chosen, errors, newline="")
    except UnicodeError as error:
        raise FluinadError(
            f"{path} is not {encoding or 'UTF-8'} text; save it as UTF-8, or convert it with iconv"
        ) from error
    except Exception as error:  # Each decompressor has errors of its own.
        cause = getattr(error, "strerror", None) or error
        raise FluinadError(f"cannot read {path}: {cause}") from error


def read_lines(path: StrPath, returns: list[int] | None = None) -> Iterator[str]:
    """The lines of a plain text file, compressed or not, without their line ends.

    Once the file is read, the list `returns` holds the number of each line that a stray carriage
    return ended.
    """
    inner = path.path if isinstance(path, TrainerFile) else path
    if isinstance(inner, Derived):
        yield from inner.lines()
        return
    spoilt, strays, has_feeds = 0, list[int](), False
    # A trainer's output is taken as it stands, since it may be all that a young model can write.
    is_output = isinstance(path, TrainerFile) and path.warned
    for number, line in enumerate(_plain_lines(path, is_output=is_output), 1):
        spoilt += "\ufffd" in line
        if line[-1] != "\r":
            has_feeds = has_feeds or line[-1] == "\n"
        elif len(strays) < _MOST_RETURNS:
            strays.append(number)
        yield line.rstrip("\r\n")
    if returns is not None and has_feeds and not is_output:
        returns += (stray for stray in strays if stray < number)
    if spoilt and isinstance(path, TrainerFile) and not path.warned:
        path.warned = True
        log.warning(
            f"{path} has bytes that are not UTF-8 in {spoilt:,} of its lines; like the trainer, "
            "the monitor reads each as U+FFFD"
        )


def _plain_lines(path: StrPath, *, is_output: bool) -> Iterator[str]:
    """A file's lines with their ends. An empty file is refused, and so is a structured input."""
    errors = "replace" if isinstance(path, TrainerFile) else "strict"
    lines = text_lines(path, "utf-8-sig" if is_output else None, errors)
    head = list(islice(lines, _LINES_TO_RECOGNISE))
    if not head:
        raise FluinadError(f"{path} is empty")
    if not is_output:
        refuse_structured(path, "".join(head))
    return chain(head, lines)


def read_parallel(paths: Sequence[StrPath]) -> Iterator[tuple[str, ...]]:
    """The rows of several files whose lines are aligned."""
    returns: list[list[int]] = [[] for _ in paths]
    return in_step(paths, list(map(read_lines, paths, returns)), returns)


def in_step(
    paths: Sequence[StrPath], texts: Sequence[Iterable[str]], returns: Sequence[list[int]]
) -> Iterator[tuple[str, ...]]:
    """Zip the lines of parallel files into rows, and raise if the files differ in length.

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
    strays = [
        (n, place) for place, numbers in enumerate(returns) for n in numbers if n not in shared
    ]
    if strays:
        line, place = min(strays)
        raise FluinadError(
            f"line {line - returns[place].index(line)} of {paths[place]} has a carriage return "
            "inside it, which ends a line, so the files slip out of step there; remove those "
            "with `tr -d '\\r'`"
        )


def row_key(row: Sequence[str]) -> tuple[str, ...]:
    """Strip a corpus row of outer spaces and byte-order marks, to match it in a trainer's copy.

    A trainer strips line ends, and can shuffle a byte-order mark into its sample.
    """
    return tuple(line.lstrip("\ufeff").strip() for line in row)
