import gzip
import json
import re
import tracemalloc
from dataclasses import replace

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.probes import KINDS
from fluinad_monitor.probes.editing import Editor
from fluinad_monitor.probes.hardening import Hardener
from fluinad_monitor.probes.name import FOR_PROBES
from fluinad_monitor.probes.suite import SuiteMaker
from fluinad_monitor.text.translation import Limits
from tests import scripted
from tests.probes.test_probe import BPE, in_subwords
from tests.toy_task import read, snapshot, write


@pytest.fixture
def corpus(files):
    return tuple(files(scripted.pairs(2000, seed=7), "train").values())


def pairs(done):
    return list(zip(read(done.source), read(done.target), strict=True))


def added(done, corpus):
    own = set(zip(*map(read, corpus), strict=True))
    return [pair for pair in pairs(done) if pair not in own]


def letters(text):
    return re.sub(r"[\W_]", "", text.lower())


def test_the_corpus_stays_whole_and_each_new_pair_is_a_translation(corpus, tmp_path, cli):
    command = ["harden", "--source", corpus[0], "--target", corpus[1], "-o", tmp_path / "out"]
    assert "added 6" in cli(*command, "--share", 0.31)[1]
    done = fluinad.harden(*corpus, tmp_path / "out")
    assert json.loads(cli(*command, "--format", "json")[1]) == done.to_dict()
    assert (done.source.name, list(done.kinds)) == ("train.src", [kind.name for kind in KINDS])
    own, new = list(zip(*map(read, corpus), strict=True)), added(done, corpus)
    assert [pair for pair in pairs(done) if pair in set(own)] == own
    assert len(new) == done.added == pytest.approx(600, abs=8)
    # The scripted translator copies a mistyped word.
    unlike = [s for s, t in new if letters(scripted.translate(s)) != letters(t)]
    assert len(unlike) == done.kinds["typo"]
    assert sum(pair in new for pair in pairs(done)[:1300]) == pytest.approx(300, abs=50)


def test_it_shares_no_sentence_name_or_number_with_the_probes(corpus, files, tmp_path):
    rows = list(zip(*map(read, corpus), strict=True))[:1000]
    done = fluinad.harden(*corpus, tmp_path / "out", src=files(rows)["src"], share=2)
    text = "\n".join(source for source, _ in added(done, corpus))
    assert not any(source.lower().rstrip(".") in text.lower() for source, _ in rows)
    assert not any(name in text for name in FOR_PROBES)
    numbers = {letters(found) for found in re.findall(r"\d[\d.,]{2,}", text)}
    probes = SuiteMaker(rows, 1, None).suite(1000).probes
    assert len(numbers) > 200
    assert numbers.isdisjoint(letters(probe.inserted) for probe in probes)


def test_for_a_model_it_adds_what_that_fails(corpus, dev, command, tmp_path):
    done = fluinad.harden(*corpus, tmp_path / "out", model=command("capitals"), **dev)
    assert done.kinds == {"capitals": 600}
    assert "passes all" in done.off["joined"]
    assert fluinad.harden(*corpus, tmp_path / "out", model=command(), **dev).added == 0
    with pytest.raises(fluinad.FluinadError, match="no probe rates"):
        fluinad.harden(*corpus, tmp_path / "out", model=command("junk"), **dev)


def test_it_avoids_the_characters_that_the_vocabulary_lacks(corpus, dev, command, tmp_path):
    (probed,) = fluinad.probe(command("verbatim"), **dev, count=20)
    kinds = {"verbatim": replace(probed.kinds["verbatim"], unknown=["{", "e"])}
    done = fluinad.harden(
        *corpus, tmp_path / "out", model=replace(probed, kinds=probed.kinds | kinds)
    )
    assert (done.kinds, "{" in done.source.read_text()) == ({"verbatim": 600}, False)


def test_any_number_of_jobs_and_a_cluster_give_the_same_files(corpus, tmp_path, monkeypatch):
    from distributed import Client
    from joblib import parallel_config

    monkeypatch.setattr("fluinad_monitor.data.hardening_step._PAIRS_A_TASK", 300)
    one, two, other = (
        pairs(fluinad.harden(*corpus, tmp_path / "out", **more))
        for more in ({}, {"jobs": 2}, {"seed": 2})
    )
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    with Client(**options), parallel_config("dask"):
        assert one == two == pairs(fluinad.harden(*corpus, tmp_path / "out", jobs=-1)) != other


def test_subwords_and_factors_stay_as_the_trainer_needs_them(corpus, tmp_path):
    plain = fluinad.harden(*corpus, tmp_path / "plain")
    for file in corpus:
        write(file, list(map(in_subwords, read(file))))
    factor = write(tmp_path / "factor", [re.sub(r"\S+", "F", line) for line in read(corpus[0])])
    few, full = (
        fluinad.harden(*corpus, tmp_path / name, source_factors=factor, segment=segment)
        for name, segment in (("few", None), ("full", BPE))
    )
    assert (list(few.kinds), full.kinds) == (["joined", "punctuation"], plain.kinds)
    for done in (few, full):
        assert all(
            in_subwords(line.replace("@@ ", "")) == line for pair in pairs(done) for line in pair
        )
        assert read(done.source_factors[0]) == [re.sub(r"\S+", "F", s) for s in read(done.source)]


def test_bad_pairs_are_kept_but_never_edited(corpus, tmp_path):
    bad = [
        ("Xzx one.", ""),
        ("Xzx two.", "Xzx two."),
        ("Xzx.", "Far too long to be a translation."),
    ]
    for side, file in enumerate(corpus):
        write(file, read(file) + [pair[side] for pair in bad] * 100)
    done = fluinad.harden(*corpus, tmp_path / "out", share=1)
    assert [pair for pair in pairs(done) if "xzx" in pair[0].lower()] == bad * 100


def test_it_replaces_only_its_own_files_and_keeps_compression(corpus, tmp_path, refusal):
    before, command = snapshot(tmp_path), ["harden", "--source", corpus[0], "--target"]
    assert "also an input" in refusal(*command, corpus[1], "-o", tmp_path)
    assert "has 1" in refusal(*command, write(tmp_path / "short", ["One."]), "-o", tmp_path / "x")
    write(tmp_path / "out/train.ref", ["mine"])
    assert "not an earlier result" in refusal(*command, corpus[1], "-o", tmp_path / "out")
    assert snapshot(tmp_path).items() >= before.items()
    (packed := tmp_path / "train.gz").write_bytes(gzip.compress(corpus[0].read_bytes()))
    done = fluinad.harden(packed, corpus[1], tmp_path / "packed")
    assert gzip.decompress(done.source.read_bytes()).count(b"\n") == done.pairs + done.added


def test_memory_does_not_grow_with_the_corpus(corpus, tmp_path, monkeypatch):
    for name in ("hardening_step._PAIRS_A_TASK", "harden.PAIRS_TO_LEARN_FROM"):
        monkeypatch.setattr(f"fluinad_monitor.data.{name}", 500)

    def peak(times):
        files = [write(tmp_path / f"{times}{file.suffix}", read(file) * times) for file in corpus]
        tracemalloc.start()
        fluinad.harden(*files, tmp_path / "out", share=0.05)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(1)
    assert peak(12) - peak(2) < 10 * sum(file.stat().st_size for file in corpus) / 2


def test_no_edit_reaches_into_a_placeholder_or_writes_what_the_model_cannot():
    pairs = [
        (f"{s} %m --no-sync max_wal", f"{t} %m --no-sync max_wal") for s, t in scripted.pairs(150)
    ]

    class WithoutDigits(Limits):
        def can_write(self, target):
            return not any(map(str.isdigit, target))

    editor = Editor(pairs, None, for_training=True)
    shares = {kind.name: 0.3 for kind in KINDS}
    mixed, added = Hardener(editor, pairs, shares, limits=WithoutDigits()).harden(pairs, "1")
    new = [row for row in mixed if row not in pairs]
    assert (len(new), added["joined"] > 0) == (added.total(), True)
    for source, target in new:
        assert not any(map(str.isdigit, target))
        for code in ("%m", "--no-sync", "max_wal"):
            assert source.count(code) == target.count(code)
