"""Word vectors from a user's file: fastText's and GloVe's text, or word2vec's binary."""

import io
import os
import re
import shlex
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from typing import IO

import numpy as np
from xopen import xopen

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.models.table import WordTable, quantize
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.pipeline import UNKNOWN, Rules
from fluinad_monitor.text.ragged import Array

_ROWS_PER_CHUNK = 10_000
_HEAD_BYTES = 4_096
_HEADER = re.compile(rb"(\d+) (\d+) *\r?\n")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_WITH_GENSIM = (
    "install gensim and write it as text: "
    "python -c 'import gensim, sys; m = gensim.{}(sys.argv[1]); "
    'getattr(m, "wv", m).save_word2vec_format("words.vec")\' '
)
# By how they begin.
_REFUSED = {
    b"\xba\x16\x4f\x2f": "is a fastText model; give the .vec file that comes with it, or "
    + _WITH_GENSIM.format("models.fasttext.load_facebook_vectors"),
    b"\x80": "is a pickle, which is not safe to open; if it is gensim's and you trust it, "
    + _WITH_GENSIM.format("utils.SaveLoad.load"),
}

Chunks = Iterator[tuple[list[str], Array]]


def read_vectors(path: StrPath, rules: Rules) -> WordTable:
    """Read a fastText, GloVe or word2vec file into a table of vectors by normalised word.

    Each word is normalised as the scoring profile's text is.
    """
    rows: dict[str, int] = {}
    stored = bytearray()  # Grows in place, where joining chunks would double the peak memory.
    count = 0
    with _opened(path) as file:
        head = file.read(_HEAD_BYTES)
    with _opened(path) as file:
        promised, chunks = _reader(path, head, file)
        for words, vectors in chunks:
            finite = np.isfinite(vectors).all(axis=1)
            if not finite.all():
                raise FluinadError(
                    f"{path}: the vector of {words[finite.argmin()]!r} is not finite"
                )
            stored += quantize(vectors).tobytes()
            for row, word in enumerate(words, count):
                # Text is lower-cased, so a lower-case entry wins, and else the first cased one.
                key = rules.fold(unicodedata.normalize("NFKC", word).lower())
                if key == word or key not in rows:
                    rows[key] = row
            count += len(words)
    if count < (promised or 1):
        raise FluinadError(f"{path} is cut short: it holds {count} of {promised} word vectors")
    rows.pop(UNKNOWN, None)
    return WordTable.of_rows(rows, np.frombuffer(stored, np.int16).reshape(count, -1))


@contextmanager
def _opened(path: StrPath) -> Iterator[IO[bytes]]:
    try:
        with ExitStack() as stack:
            if zipfile.is_zipfile(path):
                archive = stack.enter_context(zipfile.ZipFile(path))
                yield stack.enter_context(archive.open(_member(path, archive)))
            else:
                yield stack.enter_context(xopen(os.fspath(path), "rb", threads=0))
    except UnicodeDecodeError as error:
        raise FluinadError(f"{path} is not UTF-8 text; convert it with iconv") from error
    except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or error
        raise FluinadError(f"cannot read {path}: {cause}") from error


def _member(path: StrPath, archive: zipfile.ZipFile) -> str:
    names = [
        n for n in archive.namelist() if not re.search(r"(?i)/$|^__MACOSX|readme|licen[cs]e", n)
    ]
    names = [name for name in names if name.endswith(".vec")] or names
    if len(names) != 1:
        command = shlex.join(["unzip", os.fspath(path), *names[:1]])
        raise FluinadError(
            f"{path} holds {len(names)} files ({', '.join(names[:5])}); extract the word vectors "
            f"that you want, as in `{command}`, and give that file"
        )
    return names[0]


def _reader(path: StrPath, head: bytes, file: IO[bytes]) -> tuple[int | None, Chunks]:
    """How many rows the file promises, and its rows."""
    if not head.strip():
        raise FluinadError(f"{path} is empty")
    for start, advice in _REFUSED.items():
        if head.startswith(start):
            raise FluinadError(f"{path} {advice}{shlex.quote(os.fspath(path))}")
    is_binary = _CONTROL_BYTE.search(head) and not head.startswith((b"\xff\xfe", b"\xfe\xff"))
    header = _HEADER.match(head)
    if is_binary and header:
        file.readline()
        return int(header[1]), _binary_chunks(file, int(header[2]))
    if is_binary:
        raise FluinadError(
            f"{path} is binary, and not in word2vec's format; write it as text, with a word and "
            "its numbers on each line"
        )
    text = io.TextIOWrapper(file, "utf-8-sig")
    lines = (line.replace("\t", " ").rstrip(" \n") for line in text if line.strip())
    first = next(lines, "")
    fields = first.split(" ")
    if len(fields) == 2 and all(map(str.isdecimal, fields)):
        return int(fields[0]), _text_chunks(path, lines, int(fields[1]))
    return None, _text_chunks(path, chain([first], lines), len(fields) - 1)


def _binary_chunks(file: IO[bytes], dimensions: int) -> Chunks:
    """Each row is a word, a space and its floats. word2vec may cut a word inside a letter."""
    row, rest = re.compile(rb"\n?([^ ]*) (.{%d})" % min(4 * dimensions, 2**20), re.DOTALL), b""
    while len(rest) < 2**21 and (block := file.read(2**23)):
        data, rows, place = rest + block, [], 0
        while match := row.match(data, place):
            rows.append(match)
            place = match.end()
        if rows:
            vectors = np.frombuffer(b"".join(match[2] for match in rows), "<f4")
            yield [m[1].decode(errors="replace") for m in rows], vectors.reshape(len(rows), -1)
        rest = data[place:]


def _text_chunks(path: StrPath, lines: Iterator[str], dimensions: int) -> Chunks:
    while chunk := list(islice(lines, _ROWS_PER_CHUNK)):
        yield _parse(path, chunk, dimensions)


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
    return words, vectors
