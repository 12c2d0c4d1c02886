"""Parallel text on disk: the one type that cleaning, hardening and rehearsal read and write."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from random import Random
from typing import IO, TypeVar

from fluinad_monitor.probes.editing import Row
from fluinad_monitor.progress import counting
from fluinad_monitor.readers.bilingual import corpus, for_rewriting, plain_name
from fluinad_monitor.readers.lines import Paths, check_rereadable, path_list, read_parallel
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.corpus import Sample

T = TypeVar("T")


@dataclass(frozen=True)
class Bitext:
    """A parallel corpus as line-aligned files: a source, any source factors, and a target.

    It is read as a stream of rows, any number of times, so its size costs no memory.
    """

    files: Sequence[StrPath]

    @classmethod
    def of(cls, source: StrPath | None, target: StrPath | None, factors: Paths = None) -> "Bitext":
        """The user's corpus, as two plain files or as one file with both sides."""
        source, target = corpus(source, target)
        files = for_rewriting([source, *path_list(factors), target])
        check_rereadable(files)
        return cls(files)

    def __iter__(self) -> Iterator[Row]:
        return read_parallel(self.files)

    @property
    def names(self) -> list[str]:
        """What each file is called in a folder of results."""
        return list(map(plain_name, self.files))

    def sample(self, size: int, seed: int) -> Sample[Row]:
        """Draw up to `size` rows at random. The sample also knows how many there were in all."""
        sample = Sample[Row](size, seed)
        sample.offer(counting(self, "Sampling"))
        return sample


@dataclass(frozen=True)
class StagedBitext(Bitext):
    """A parallel corpus in temporary files between two processing steps, with its row count."""

    size: int

    @classmethod
    def write(cls, rows: Iterable[Row], stem: Path, width: int) -> "StagedBitext":
        """Write rows of `width` lines each, to files whose paths start with `stem`."""
        paths = staged_paths(stem, width)
        size = 0
        with ExitStack() as stack:
            files = [stack.enter_context(path.open("wb")) for path in paths]
            for row in rows:
                write_row(files, row)
                size += 1
        return cls(paths, size)

    def __iter__(self) -> Iterator[Row]:
        """Lines come back as they were written, whatever other format they may look like."""
        with ExitStack() as stack:
            files = [stack.enter_context(open(path, "rb")) for path in self.files]
            for lines in zip(*files, strict=True):
                yield tuple(line[:-1].decode() for line in lines)


def staged_paths(stem: Path, width: int) -> list[Path]:
    """Name the temporary files of a parallel corpus: `stem.0`, `stem.1`, up to `width` files."""
    return [stem.with_name(f"{stem.name}.{side}") for side in range(width)]


def write_row(files: Sequence[IO[bytes]], row: Row) -> None:
    """Write one row of a parallel corpus: its source, factors and target, each to its own file."""
    for file, line in zip(files, row, strict=True):
        file.write(f"{line}\n".encode())


def in_batches(rows: Iterable[T], size: int) -> Iterator[list[T]]:
    """Split a stream into lists of `size` rows."""
    stream = iter(rows)
    return iter(lambda: list(islice(stream, size)), [])


def drawn(rows: Iterable[T], size: int, wanted: int, seed: int) -> Iterator[T]:
    """Draw `wanted` of a stream's `size` rows at random, in their order, keeping none in memory.

    If more are wanted than there are, each row comes as often as any other, or once more.
    """
    random = Random(seed).random
    copies, further = divmod(wanted, size) if size else (0, 0)
    for index, row in enumerate(rows):
        is_drawn = random() * (size - index) < further
        further -= is_drawn
        for _ in range(copies + is_drawn):
            yield row


def interleaved(texts: Sequence[StagedBitext]) -> Iterator[Row]:
    """Merge the rows of several parallel corpora, spreading each evenly over the result."""

    def with_positions(text: StagedBitext) -> Iterator[tuple[float, Row]]:
        return (((index + 0.5) / text.size, row) for index, row in enumerate(text))

    merged = heapq.merge(*map(with_positions, texts), key=lambda entry: entry[0])
    return (row for _, row in merged)
