"""`prepare` on text alone, and with a parent that is only a Sockeye folder's files."""

import gzip
import json
import random
import re
import tracemalloc
from collections import Counter
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import fluinad_monitor as fluinad
from fluinad_monitor.data import rehearsal
from fluinad_monitor.data.bitext import drawn
from fluinad_monitor.run.mixtures import is_known_mixture
from tests.probes.test_probe import BPE, in_subwords
from tests.toy_task import read, snapshot, write


def rows(*files):
    return list(zip(*map(read, map(Path, files)), strict=True))


def unique(pairs):
    return list(dict(pairs).items())


@pytest.fixture
def text(task, tmp_path, monkeypatch):
    """The medical domain is the new one. Returns its files, and then the general domain's."""
    monkeypatch.chdir(tmp_path)
    return task.files("medical"), task.files("general")


def sockeye_folder(folder, files, *, tokens=None, length=14, **arguments):
    """What Sockeye leaves of a model, but for weights that could be loaded."""
    words = tokens or {word for file in files[:2] for line in read(file) for word in line.split()}
    for side in ("src", "trg"):
        vocabulary = {word: n for n, word in enumerate(["<unk>", "</s>", *sorted(words)])}
        write(folder / f"vocab.{side}.0.json", [json.dumps(vocabulary)])
    names = ("source", "target", "validation_source", "validation_target")
    arguments = dict(zip(names, map(str, files), strict=True)) | arguments
    arguments |= {"max_seq_len": [length, length], "decode_and_evaluate": 50, "output": str(folder)}
    write(folder / "args.yaml", [yaml.safe_dump(arguments)])
    write(folder / "version", ["0.0"])  # No interpreter has this Sockeye, so none is asked.
    write(folder / "params.best", ["weights"])
    return folder


def test_the_parents_text_and_dev_set_are_found_and_mixed_in(text):
    new, old = text
    parent = sockeye_folder(Path("parent"), old)
    before = snapshot(new[0].parent), snapshot(parent)
    done = fluinad.prepare(*new[:2], "out", parent=parent, src=new[2], ref=new[3])
    assert (snapshot(new[0].parent), snapshot(parent)) == before

    written = Counter(rows(done.source, done.target))
    new_pairs, old_pairs = set(rows(*new[:2])), set(rows(*old[:2]))
    assert set(written) <= new_pairs | old_pairs
    old_count = sum(count for pair, count in written.items() if pair in old_pairs)
    assert done.old_share == old_count / written.total() == pytest.approx(0.25, abs=0.001)
    assert {written[pair] for pair in new_pairs} <= {0, done.repeats}
    assert (done.repeats, max(written[pair] for pair in old_pairs)) == (8, 1)
    first_tenth = rows(done.source, done.target)[: done.pairs // 10]
    assert sum(pair in old_pairs for pair in first_tenth) == pytest.approx(old_count / 10, abs=2)

    assert rows(*done.old_dev_sets["old"]) == rows(*old[2:])
    assert done.next_command[:4] == ["fluinad", "train", "--dev-set", "old"]
    assert is_known_mixture(read(done.target))
    assert not is_known_mixture(read(new[1]))


def test_the_forecast_counts_what_a_plain_count_does(text):
    new, old = text
    pairs = unique(rows(*new[:2]))
    pairs += [("ñ ba .", "a café ."), ("ba " * 15, "a " * 15), *rows(*new[2:])[:3]]
    files = [
        write(Path(name), side) for name, side in zip("st", zip(*pairs, strict=True), strict=True)
    ]
    parent = sockeye_folder(Path("parent"), old)
    done = fluinad.prepare(*files, "out", parent=parent, src=new[2], ref=new[3])
    vocabulary = {word for file in old[:2] for line in read(file) for word in line.split()}
    unused = vocabulary - {word for pair in pairs for word in " ".join(pair).split()}
    forecast = done.forecast
    assert forecast.unused_vocabulary == len(unused) / len(vocabulary)
    assert (forecast.lost_characters, forecast.too_long) == (["é", "ñ"], 1)
    assert (forecast.dev_segments_in_training, len(done.warnings)) == (3, 4)
    assert not set(read(new[2])) & set(read(done.source))
    assert (done.added_characters, done.parent) == ([], str(parent.absolute()))


def test_the_parents_own_domain_is_not_expected_to_be_forgotten(text):
    old = text[1]
    done = fluinad.prepare(*old[:2], "out", parent=sockeye_folder(Path("parent"), old))
    assert (done.warnings, done.old_pairs) == ([], 0)


def test_files_that_were_named_from_another_directory_are_found(text, monkeypatch):
    new, old = text
    copies = [write(Path("project/text", file.name), read(file)) for file in old]
    monkeypatch.chdir("project")
    sockeye_folder(Path("runs/model"), [file.relative_to("project") for file in copies])
    monkeypatch.chdir("..")
    done = fluinad.prepare(*new[:2], "out", parent="project/runs/model/params.best")
    assert (done.old_pairs > 0, list(done.old_dev_sets)) == (True, ["old"])


def test_with_no_old_text_it_does_the_rest_and_says_what_to_bring(text, cli):
    new = text[0]
    status, out, _ = cli(
        "prepare", "--source", new[0], "--target", new[1], "--dev", 40, "-o", "out"
    )
    assert (status, "--old-source" in out) == (0, True)
    dev = read(Path("out/dev.src"))
    assert (len(dev), set(dev) & set(read(Path("out", new[0].name)))) == (40, set())


def test_the_same_seed_gives_the_same_bytes_with_any_jobs_and_in_the_same_folder(text):
    new, old = text
    more = {"old_source": old[0], "old_target": old[1], "dev": 30}
    fluinad.prepare(*new[:2], "out", **more)
    first = {
        name: content for name, content in snapshot(Path("out")).items() if name.stem[0] != "."
    }
    fluinad.prepare(*new[:2], "out", jobs=2, **more)
    assert snapshot(Path("out")).items() >= first.items()
    fluinad.prepare(*new[:2], "other", seed=2, **more)
    assert read(Path("other", new[0].name)) != read(Path("out", new[0].name))


def test_old_pairs_that_are_set_apart_or_that_the_new_text_overrules_are_not_trained_on(text):
    new, old = text
    overruled = [(source, "the old way to say it .") for source in read(new[0])[:50]]
    sides = zip(*rows(*old[:2]), *overruled, strict=True)
    files = [write(Path(name), lines) for name, lines in zip(("os", "ot"), sides, strict=True)]
    done = fluinad.prepare(*new[:2], "out", old_source=files[0], old_target=files[1], old_share=0.5)
    dev_sources = read(done.old_dev_sets["old"][0])
    assert (len(dev_sources), set(dev_sources) & set(read(done.source))) == (
        len(read(files[0])) // 10,
        set(),
    )
    assert "the old way to say it ." not in read(done.target)
    assert done.old_share == 0.5


@pytest.mark.parametrize("front", [">>eng<< ", "translate Toy to English: "])
def test_old_sources_get_the_tag_or_prompt_that_the_new_ones_have(text, front):
    new, old = text
    source = write(Path("s"), [front + line for line in read(new[0])])
    done = fluinad.prepare(source, new[1], "out", old_source=old[0], old_target=old[1])
    assert done.old_pairs
    assert all(line.startswith(front) and line.count(front) == 1 for line in read(done.source))


def test_source_factors_stay_in_step(text):
    new, old = text

    def factor(file):
        return write(Path(f"{file.name}.f"), [re.sub(r"(\S)\S*", r"\1", x) for x in read(file)])

    saved = {"source_factors": [str(factor(old[0]))]}
    saved["validation_source_factors"] = [str(factor(old[2]))]
    parent = sockeye_folder(Path("parent"), old, **saved)
    with pytest.raises(fluinad.FluinadError, match="has 1 source factors, and the new text has 0"):
        fluinad.prepare(*new[:2], "out", parent=parent)
    done = fluinad.prepare(*new[:2], "out", parent=parent, source_factors=factor(new[0]), dev=30)
    for source, factors in ([done.source, *done.source_factors], done.dev[:2]):
        assert read(factors) == read(factor(source))
    assert f"{done.old_dev_sets['old'][0]},{done.old_dev_sets['old'][1]}" in done.next_command


def test_plain_text_is_cut_into_the_parents_subwords_or_refused(text):
    new, old = text
    cut = [write(Path(f"cut.{file.name}"), list(map(in_subwords, read(file)))) for file in old]
    parent = sockeye_folder(Path("parent"), cut, length=90)
    with pytest.raises(fluinad.FluinadError, match=r"not in the parent's subwords.*--segment"):
        fluinad.prepare(*new[:2], "out", parent=parent)
    assert not Path("out").exists()
    done = fluinad.prepare(*new[:2], "out", parent=parent, segment=BPE, src=new[2], ref=new[3])
    assert read(done.dev[1]) == list(map(in_subwords, read(new[3])))
    assert set(read(done.source)) <= {*read(cut[0]), *map(in_subwords, read(new[0]))}


def test_a_memory_and_compressed_files_give_what_plain_files_do(text):
    new, old = text
    more = {"old_source": old[0], "old_target": old[1]}
    plain = fluinad.prepare(*new[:2], "plain", **more)
    table = write(Path("new.tsv"), ["de\ten", *map("\t".join, rows(*new[:2]))])
    Path("old.tsv.gz").write_bytes(
        gzip.compress("\r\n".join(["de\ten", *map("\t".join, rows(*old[:2]))]).encode("utf-8-sig"))
    )
    done = fluinad.prepare(table, None, "tables", old_source="old.tsv.gz")
    assert (done.source.name, read(done.source)) == ("train.de", read(plain.source))


def test_a_tiny_text_is_kept_whole(text):
    files = write(Path("s"), ["ba be .", "", "bo"]), write(Path("t"), ["a b .", "x", "c"])
    done = fluinad.prepare(*files, "out")
    assert (read(done.target), done.removed) == (["a b .", "c"], {"empty": 1})


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--old-share", "1"], "old-share"),
        (["--old-share", "nan"], "old-share"),
        (["--old-share", "0.3"], "needs old-domain text"),
        (["--old-source", "OLD"], "or a --parent to translate"),
        (["--old-target", "OLD"], "go with --old-source"),
        (["--old-source", "OLD", "--old-target", "DEV"], "same number of lines"),
        (["--old-source", "missing"], "cannot read missing"),
        (["--old-source", "blank", "--old-target", "OLD"], "in --old-source blank is empty"),
        (["--src", "blank", "--ref", "OLD"], "in the dev set is empty"),
        (["--parent", "nowhere"], "neither a model folder"),
        (["--parent", "."], "not a model of Sockeye"),
        (["--dev", "5", "--src", "DEV", "--ref", "DEV"], "give only one"),
        (["--dev", "300"], "too few sound pairs"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(text, cli, flags, cause):
    new, old = text
    write(Path("blank"), [""] * len(read(old[0])))
    words = [{"OLD": old[0], "DEV": old[2]}.get(word, word) for word in flags]
    status, _, err = cli("prepare", "--source", new[0], "--target", new[1], *words, "-o", "a/out")
    assert (status, cause in err.splitlines()[-1], Path("a").exists()) == (2, True, False)


@pytest.mark.parametrize("name", ["medical.train.src", "dev.trg", "old.dev.src", "sockeye.yaml"])
def test_a_file_of_the_users_is_never_replaced(text, name):
    new, old = text
    write(Path("out", name), ["mine"])
    with pytest.raises(fluinad.FluinadError, match="not an earlier result"):
        fluinad.prepare(*new[:2], "out", parent=sockeye_folder(Path("parent"), old), dev=30)
    assert snapshot(Path("out")) == {Path(name): b"mine\n"}


@pytest.mark.slow
def test_memory_does_not_grow_with_the_old_text(text):
    new, old = text
    pairs, peaks = rows(*old[:2]), []
    for size in (20_000, 200_000):
        many = random.Random(1).choices(pairs, k=size)
        files = [write(Path(f"old.{end}"), [pair[end] for pair in many]) for end in (0, 1)]
        del many
        tracemalloc.start()
        fluinad.prepare(*new[:2], f"out{size}", old_source=files[0], old_target=files[1])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@given(st.integers(1, 60), st.integers(0, 200), st.integers(0, 99))
def test_drawing_gives_just_so_many_rows_and_none_twice_more_than_another(size, wanted, seed):
    counts = Counter(drawn(range(size), size, wanted, seed))
    assert counts.total() == wanted
    assert max(counts[n] for n in range(size)) - min(counts[n] for n in range(size)) <= 1


def test_drawing_favours_no_row():
    counts = Counter(row for seed in range(2000) for row in drawn(range(10), 10, 3, seed))
    assert all(abs(count - 600) < 80 for count in counts.values())


@given(st.integers(1, 10**7), st.integers(1, 10**7), st.floats(0.01, 0.9), st.booleans())
def test_a_given_share_is_met_and_a_chosen_one_never_wears_old_pairs_out(new, old, share, is_given):
    repeats = rehearsal.repeats_beside(new, old, share)
    count = rehearsal.old_pairs_to_write(
        new * repeats, old, rehearsal.OldShare(share, "", is_given)
    )
    assert repeats == 1 or new * repeats <= 200_000
    if is_given:
        assert abs(count - share * (count + new * repeats)) <= 1
    else:
        assert count <= 3 * old
