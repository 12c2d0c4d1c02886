import gzip
import json
import os
import random
import sys
import tracemalloc
from pathlib import Path

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.data import cleaner
from tests.sockeye_runs import finish
from tests.toy_task import read, read_jsonl, snapshot, write


def in_script(first):
    """Writes the invented language without spaces: a syllable or a letter to each character."""

    def ideographs(line):
        return "".join(
            chr(first + int(w[n : n + 2], 36)) for w in line.strip(".").split() for n in (0, 2)
        )

    def letters(line):
        return "".join(chr(first + ord(c) - ord("a")) for c in line if c.isalpha())

    return ideographs if first == 0x4E00 else letters


@pytest.fixture
def corpus(task, tmp_path):
    """A tenth of its pairs are misaligned."""
    sources, targets = read(task.train_src), read(task.train_trg)
    rows = random.Random(1).sample(range(1400), 150)
    for row, line in zip(rows, [targets[row] for row in rows[1:] + rows[:1]], strict=True):
        targets[row] = line
    files = write(tmp_path / "in/text.src", sources), write(tmp_path / "in/text.trg", targets)
    return *files, {row + 1 for row in rows}


@pytest.mark.parametrize("script", [str, in_script(0x4E00), in_script(0x0E01)], ids="lzt")
def test_misaligned_pairs_go_and_every_line_is_accounted_for(corpus, tmp_path, script):
    source, target, bad = corpus
    write(source, map(script, read(source)))
    before = snapshot(source.parent)
    done = fluinad.clean(source, target, tmp_path / "out")
    gone = {row["line"] for row in read_jsonl(tmp_path / "out/removed.jsonl")}
    assert len(gone & bad) >= 0.9 * len(bad)
    assert len(gone - bad) <= 0.1 * done.kept
    for file in (source, target):
        kept = [line for number, line in enumerate(read(file), 1) if number not in gone]
        assert read(tmp_path / "out" / file.name) == kept
    assert (done.kept, done.removed) == (len(kept), len(gone))
    assert snapshot(source.parent) == before


def test_a_sound_corpus_loses_only_its_plain_faults(task, tmp_path, cli):
    sources, targets = read(task.train_src)[:1400], read(task.train_trg)[:1400]
    targets[4], targets[9], sources[19] = sources[4], " ", sources[19] + "\ufffd"
    sources[30] = targets[30] = "* * *"
    files = write(tmp_path / "de/text", sources), write(tmp_path / "en/text", targets)
    command = ["clean", "--source", files[0], "--target", files[1], "-o", tmp_path / "out"]
    assert "kept 1,397 pairs" in cli(*command)[1]
    assert [(row["line"], row["reason"]) for row in read_jsonl(tmp_path / "out/removed.jsonl")] == [
        (5, "untranslated"),
        (10, "empty"),
        (20, "garbled"),
    ]
    assert json.loads(cli(*command, "--format", "json")[1])["source"].endswith("source.text")


def test_subwords_compression_and_windows_line_ends_change_nothing(corpus, tmp_path):
    source, target, _ = corpus
    plain = fluinad.clean(source, target, tmp_path / "plain")
    pieces = [line.replace("a", "a@@ ").replace("@@  ", " ") for line in read(source)]
    (packed := tmp_path / "text.src.gz").write_bytes(gzip.compress("\n".join(pieces).encode()))
    target.write_bytes(b"\xef\xbb\xbf" + target.read_bytes().replace(b"\n", b"\r\n"))
    done = fluinad.clean(packed, target, tmp_path / "out")
    assert read(done.target) == read(plain.target)
    assert set(gzip.decompress(done.source.read_bytes()).decode().splitlines()) < set(pieces)


def test_joblib_and_dask_give_the_same_result(corpus, tmp_path, monkeypatch):
    source, target, _ = corpus
    fluinad.clean(source, target, tmp_path / "one")
    monkeypatch.setattr(cleaner, "_PAIRS_A_TASK", 170)
    fluinad.clean(source, target, tmp_path / "two", jobs=2)
    example = Path(__file__).parents[2] / "examples/clean_on_dask.py"
    finish([sys.executable, example, source, target, tmp_path / "dask"])
    assert snapshot(tmp_path / "one") == snapshot(tmp_path / "two") == snapshot(tmp_path / "dask")


def test_memory_does_not_grow_with_the_corpus(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(cleaner, "SAMPLE_PAIRS", 500)
    monkeypatch.setattr(cleaner, "_PAIRS_A_TASK", 500)

    def peak(times):
        files = [write(tmp_path / file.name, read(file) * times) for file in corpus[:2]]
        tracemalloc.start()
        try:
            fluinad.clean(*files, tmp_path / "out")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # It loads the libraries.
    assert peak(10) < 1.2 * peak(2)


def test_mistakes_are_refused_and_write_nothing(corpus, tmp_path, refusal):
    source, target, _ = corpus

    def refused(ours=source, theirs=target, output=tmp_path / "out"):
        return refusal("clean", "--source", ours, "--target", theirs, "-o", output)

    short = write(tmp_path / "short", read(target)[:30])
    (wide := tmp_path / "wide").write_text(target.read_text().replace("a", "ä"), "latin-1")
    write(tmp_path / "other/text.src", ["someone's work"])
    before = snapshot(tmp_path)
    assert "also an input" in refused(output=source.parent)
    assert "not an earlier result" in refused(output=tmp_path / "other")
    assert "is a file" in refused(output=short)
    assert "same number of lines" in refused(theirs=short)
    assert "not UTF-8" in refused(theirs=wide)
    assert "No such file" in refused(ours=tmp_path / "absent")
    assert snapshot(tmp_path) == before
    with pytest.raises(fluinad.FluinadError, match="at least 100"):
        fluinad.clean(write(tmp_path / "few", read(source)[:30]), short, tmp_path / "out")


def test_only_what_clean_wrote_is_replaced(corpus, tmp_path, refusal):
    source, target, _ = corpus
    out = tmp_path / "data"
    command = ["clean", "--source", source, "--target", target, "-o", out]
    first = fluinad.clean(source, target, out)
    for checksums in out.glob(".*"):  # An earlier release wrote none.
        checksums.unlink()
    assert fluinad.clean(source, target, out) == first
    for file in (source, target):
        write(file, read(file)[:1000])
    assert fluinad.clean(source, target, out).kept < first.kept

    for name in ("text.trg", "removed.jsonl"):
        ours = (out / name).read_bytes()
        write(out / name, ["my own text"])
        before = snapshot(out)
        assert f"{name} exists" in refusal(*command)
        assert snapshot(out) == before
        (out / name).write_bytes(ours)
    (out / "text.src").unlink()
    (out / "text.src").symlink_to("nowhere")
    assert "text.src exists" in refusal(*command)


def test_a_killed_worker_is_an_error_that_leaves_nothing(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(cleaner, "_reasons", lambda *_: os._exit(9))
    with pytest.raises(fluinad.FluinadError, match="a worker process was killed"):
        fluinad.clean(*corpus[:2], tmp_path / "out", jobs=2)
    assert not list(tmp_path.glob("out/*"))


def test_swapped_foreign_twice_decoded_and_slipped_pairs_go_with_their_reasons(task, tmp_path, cli):
    sources, targets = read(task.train_src), read(task.train_trg)
    due = dict.fromkeys(range(701, 801), "slipped")
    targets[700:800] = targets[701:801]
    for row in range(0, 600, 15):
        sources[row], targets[row] = targets[row], sources[row]
        targets[row + 1] = f"Die Größe: {targets[row + 1]}".encode().decode("cp1252")
        targets[row + 2] = f"de boer geeft de geit vanavond {row} keer eten achter de schuur ."
        due |= {row + 1: "swapped", row + 2: "decoded twice", row + 3: "language"}
    files = ["--source", write(tmp_path / "s", sources), "--target", write(tmp_path / "t", targets)]
    out = cli("clean", *files, "-o", tmp_path / "out")[1]
    found = {row["line"]: row["reason"] for row in read_jsonl(tmp_path / "out/removed.jsonl")}
    assert found == due
    assert "lines 701 to 800 have slipped" in out


def test_options_and_names_that_are_rightly_copied_are_not_untranslated(task, tmp_path):
    sources, targets = read(task.train_src)[:400], read(task.train_trg)[:400]
    right = [
        (
            "option --if-exists requires option -c/--clean",
            "Option --if-exists benötigt Option -c/--clean",
        ),
        ("set max_wal_senders and wal_keep_size", "max_wal_senders und wal_keep_size setzen"),
        (
            "git branch [<options>] [-r | -a] [--merged]",
            "git branch [<Optionen>] [-r | -a] [--merged]",
        ),
        ("Ava Gardner, Frank Sinatra", "Ava Gardner, Frank Sinatra"),
    ]
    copies = [sources[0], sources[1].title(), f"{sources[2]} --if-exists"]
    pairs = [*((line, line) for line in copies), *right, *zip(sources, targets, strict=True)]
    done = fluinad.clean(write(tmp_path / "a.tsv", map("\t".join, pairs)), None, tmp_path / "out")
    removed = read_jsonl(done.removed_file)
    assert [row["line"] for row in removed if row["reason"] == "untranslated"] == [1, 2, 3]


def test_line_breaks_inside_segments_are_counted_and_no_break_spaces_stay(task, tmp_path, cli):
    pairs = list(zip(read(task.train_src), read(task.train_trg), strict=True))[:300]
    rows = [{"source": source, "target": target} for source, target in pairs]
    for row in rows[:7]:
        row["source"] = row["source"].replace(" ", "\r\n", 2)
        row["target"] = row["target"].replace(" ", "\u00a0", 1)
    file = write(tmp_path / "a.jsonl", map(json.dumps, rows))
    assert "14 line breaks inside 7 pairs" in cli("clean", "--source", file, "-o", tmp_path)[1]
    assert read(tmp_path / "train.source")[:7] == [source for source, _ in pairs[:7]]
    assert read(tmp_path / "train.target")[:7] == [row["target"] for row in rows[:7]]
