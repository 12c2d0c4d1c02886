import gzip

import pytest

from fluinad_monitor import FluinadError
from fluinad_monitor.readers.lines import read_lines, read_parallel


@pytest.mark.parametrize(
    "content",
    [
        b"one\ntwo\n",
        b"\xef\xbb\xbfone\ntwo\n",
        b"one\r\ntwo\r\n",
        b"one\rtwo\r",
        b"one\ntwo",
        "one\r\ntwo\r\n".encode("utf-16"),
        gzip.compress("\ufeffone\ntwo".encode("utf-16-be"), mtime=0),
        gzip.compress(b"\xef\xbb\xbfone\r\ntwo", mtime=0),
    ],
)
def test_ordinary_ways_to_save_a_file_read_alike(tmp_path, content):
    (tmp_path / "text").write_bytes(content)
    assert list(read_lines(tmp_path / "text")) == ["one", "two"]


def test_segments_are_counted_as_sockeye_counts_them(tmp_path):
    from sockeye.utils import smart_open

    path = tmp_path / "text"
    path.write_bytes("a\u2028b\nc\u0085d\x0ce\r\n\nf\rg\n".encode())
    with smart_open(str(path)) as file:
        assert len(list(read_lines(path))) == len(file.readlines()) == 5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("café\n".encode("latin-1"), "not UTF-8"),
        (b"", "empty"),
        (b"\xef\xbb\xbf", "empty"),
        (gzip.compress(b"line\n" * 100, mtime=0)[:-12], "cannot read"),
        (None, "No such file"),
    ],
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(FluinadError, match=cause) as error:
        list(read_lines(tmp_path / "bad.txt"))
    assert "bad.txt" in str(error.value)


def test_different_lengths_give_both_names_and_counts(tmp_path):
    (tmp_path / "short").write_text("x\n" * 2)
    (tmp_path / "long").write_text("x\n" * 7)
    with pytest.raises(FluinadError, match=r"short has 2, .*long has 7"):
        list(read_parallel([tmp_path / "short", tmp_path / "long"]))


def test_blank_lines_may_follow_the_end_but_not_push_text_past_it(tmp_path):
    (clean := tmp_path / "clean").write_text("x\ny\n")
    (padded := tmp_path / "padded").write_text("x\ny\n\n \n")
    assert list(read_parallel([clean, padded])) == [("x", "x"), ("y", "y")]
    assert list(read_parallel([padded, clean])) == [("x", "x"), ("y", "y")]
    padded.write_text("x\n\ny\n")
    with pytest.raises(FluinadError, match="padded has 3"):
        list(read_parallel([clean, padded]))
