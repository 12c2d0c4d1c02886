"""From a run that forgets, by each printed command, to a run on prepared text."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.data import parent_translator
from tests.sockeye_runs import Run, finish
from tests.toy_task import history, read, write


@pytest.fixture(scope="module")
def parent(task, tmp_path_factory):
    more = ["--shared-vocab", "--checkpoint-interval", 400, "--max-seq-len", 26]
    run = Run(task, tmp_path_factory.mktemp("parent") / "model", *more)
    run.plain(20)
    return run


def test_a_run_that_forgets_leads_to_prepare_and_that_to_a_run_that_does_not(
    parent, task, tmp_path, cli, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    more = ["--shared-vocab", "--checkpoint-interval", 200, "--max-seq-len", 26]
    more += ["--decode-and-evaluate", -1, *parent.parent_arguments()]
    plain = Run(task, Path("plain"), *more, domain="medical")
    printed = plain.monitored(10, "--dev-set", "old", task.dev_src, task.dev_trg)
    assert "expect a model that is trained on it alone to forget" in printed
    (warned,) = re.findall("`(fluinad prepare .*?)`", printed)

    refused = fluinad.release("plain", probes=0)
    assert (refused.verdict, refused.next_command) == ("mixed", shlex.split(warned))
    status, out, err = cli(*refused.next_command[1:], "--format", "json")
    assert status == 0, err
    prepared = json.loads(out)
    assert (list(prepared["hardening"]), prepared["parent"]) == (["joined"], str(parent.folder))
    assert "Train again on plain-prepared" in fluinad.release("plain", probes=0).next_step

    schedule = ["--max-updates", 200, "--checkpoint-interval", 200, "--decode-and-evaluate", -1]
    program = [sys.executable, "-m", "fluinad_monitor", *prepared["next_command"][1:]]
    assert "`fluinad prepare " not in finish([*program, *schedule])  # No such command is advised.
    before, after = (
        line["dev_sets"]["old"]["bleu"] for line in history(Path("plain-prepared/model"))
    )
    forgotten = history(plain.folder)[-1]["dev_sets"]["old"]["bleu"]
    assert after - forgotten > 0.6 * (before - forgotten) > 10


def test_old_sources_are_translated_once_and_bad_translations_are_dropped(
    parent, task, tmp_path, monkeypatch
):
    sources = [*read(task.train_src)[:60], *(f"{line[:-1]} 75 ." for line in task.sources[:10])]
    more = {"parent": parent.folder, "old_source": write(tmp_path / "old", sources), "dev": 30}
    done = fluinad.prepare(*task.files("medical")[:2], tmp_path / "first", **more)
    written = dict(zip(read(done.source), read(done.target), strict=True))
    assert sum(line in written for line in sources[:60]) > 50
    assert not any(line in written for line in sources[60:])  # The parent loses their numbers.
    assert done.old_share == pytest.approx(0.25, abs=0.01)

    monkeypatch.setattr(parent_translator.CachedTranslator, "decode", None)
    again = fluinad.prepare(*task.files("medical")[:2], tmp_path / "second", **more)
    assert again.target.read_bytes() == done.target.read_bytes()


def test_a_release_names_the_characters_that_it_cannot_write(parent, task, tmp_path):
    fluinad.watch(parent.folder, once=True)
    references = write(
        tmp_path / "ref", [f"{line} é€" for line in task.references[:3]] + task.references[3:]
    )
    more = {
        "src": write(tmp_path / "src", [f"{line} ." for line in task.sources]),
        "ref": references,
    }
    done = fluinad.release(parent.folder, tmp_path / "other", probes=0, **more)
    assert done.unwritable == ["é", "€"]
    assert "cannot write the characters é €" in (done.model / "RELEASE.md").read_text("utf-8")
