"""Word vectors from a fastText or GloVe text file."""

import unicodedata
from itertools import chain, islice

import numpy as np

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.models.table import WordTable, quantize
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.lines import read_lines
from fluinad_monitor.text.pipeline import UNKNOWN
from fluinad_monitor.text.ragged import Array

_ROWS_PER_CHUNK = 10_000


def read_vectors(path: StrPath) -> WordTable:
    lines = (line.replace("\t", " ").rstrip(" ") for line in read_lines(path) if line.strip())
    first = next(lines, "")
    fields = first.split(" ")
    promised = None
    if len(fields) == 2 and all(map(str.isdecimal, fields)):
        promised, dimensions = map(int, fields)
    else:
        dimensions = len(fields) - 1
        lines = (line for line in chain([first], lines))
    rows: dict[str, int] = {}
    stored = bytearray()  # Grows in place, where joining chunks would double the peak memory.
    count = 0
    while chunk := list(islice(lines, _ROWS_PER_CHUNK)):
        words, vectors = _parse(path, chunk, dimensions)
        stored += quantize(vectors).tobytes()
        for row, word in enumerate(words, count):
            # Text is lower-cased, so a lower-case entry wins, and else the first cased one.
            lowered = unicodedata.normalize("NFKC", word).lower()
            if lowered == word or lowered not in rows:
                rows[lowered] = row
        count += len(words)
    if count < (promised or 1):
        raise FluinadError(f"{path} is cut short: it holds {count} of {promised} word vectors")
    rows.pop(UNKNOWN, None)
    return WordTable.of_rows(rows, np.frombuffer(stored, np.int16).reshape(count, dimensions))


def _parse(path: StrPath, lines: list[str], dimensions: int) -> tuple[list[str], Array]:
    words, numbers = [], []
    for line in lines:
        # The numbers are counted from the right, because a word may hold spaces.
        *word, rest = line.split(" ", max(line.count(" ") - dimensions + 1, 0))
        if not word or dimensions < 1:
            raise FluinadError(
                f"{path} is not a fastText or GloVe text file: expected a word and "
                f"{dimensions or 'its'} numbers in the row that starts {line[:30]!r}"
            )
        words.append(" ".join(word))
        numbers.append(rest)
    try:
        vectors = np.loadtxt(numbers, np.float32, delimiter=" ", comments=None, ndmin=2)
    except ValueError as error:
        raise FluinadError(f"{path} is not a fastText or GloVe text file: {error}") from error
    if not (finite := np.isfinite(vectors).all(axis=1)).all():
        raise FluinadError(f"{path}: the vector of {words[finite.argmin()]!r} is not finite")
    return words, vectors
