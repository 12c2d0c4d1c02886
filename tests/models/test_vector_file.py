import gzip
import io
import zipfile

import numpy as np
import pytest

from fluinad_monitor import FluinadError
from fluinad_monitor.models.table import VECTOR_LENGTH, WordTable
from fluinad_monitor.models.vector_file import read_vectors
from fluinad_monitor.text.interned import Interned
from fluinad_monitor.text.keys import token_keys
from fluinad_monitor.text.pipeline import Rules

ROWS = "Paris 3 4\nThe 1 0\nthe 0 1\nno\u00a0break 1 1\nthin\u2009one 1 1\n. . . 1 1\n<unk> 1 1\n"


def binary(end=b"\n"):
    rows = (line.rsplit(" ", 2) for line in ROWS.replace(". . .", "...").split("\n")[:-1])
    body = (f"{word} ".encode() + np.array(xy, "<f4").tobytes() + end for word, *xy in rows)
    return b"7 2\n" + b"".join(body)


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return content.getvalue()


def vector(table, word):
    return (table.sums(token_keys(Interned.of([[word]])))[0] / VECTOR_LENGTH).tolist()


@pytest.mark.parametrize(
    "content",
    [
        ROWS.encode(),
        f"7 2\n{ROWS}".encode(),
        f"\ufeff7 2\n{ROWS}\n".replace("\n", " \r\n").encode(),
        gzip.compress(ROWS.encode(), mtime=0),
        binary(),
        gzip.compress(binary(end=b""), mtime=0),
        zipped(words=ROWS, README="About these vectors"),
        zipped(words=binary()),
    ],
)
def test_each_form_of_the_file_gives_the_same_vectors(tmp_path, content):
    (tmp_path / "words.vec").write_bytes(content)
    table = read_vectors(tmp_path / "words.vec", Rules())
    assert len(table.matrix) == 7
    assert vector(table, "paris") == pytest.approx([0.6, 0.8])
    assert vector(table, "the") == [0, 1]
    assert vector(table, "<unk>") == vector(table, "no") == vector(table, ".") == [0, 0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a 1 2 3\nb 1\n", "expected a word and 3 numbers"),
        ("just some words\n", "not a fastText or GloVe"),
        ("5 2\na 1 2\n", "holds 1 of 5"),
        ("a 1 2\nb nan 1\n", "'b' is not finite"),
        (binary()[:-4], "holds 6 of 7"),
        (zipped(small=ROWS, large=ROWS), "`unzip .*words.vec small`"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", "fastText model; give the .vec file"),
        (b"\x80\x04\x95", "pickle"),
        (b"\x93NUMPY\x01\0", "binary, and not in word2vec's format"),
        (ROWS.encode("utf-16"), "iconv"),
        ("", "empty"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, content, cause):
    (tmp_path / "words.vec").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    with pytest.raises(FluinadError, match=cause):
        read_vectors(tmp_path / "words.vec", Rules())


def test_stored_vectors_are_memory_mapped(tmp_path):
    WordTable.of(["a", "b"], np.eye(2, dtype=np.int16) * VECTOR_LENGTH).save(tmp_path, "vectors")
    table = WordTable.load(tmp_path, "vectors")
    assert isinstance(table.matrix.base, np.memmap)
    assert isinstance(table.index.base, np.memmap)
    assert vector(table, "b") == [0, 1]
