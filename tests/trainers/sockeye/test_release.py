"""`release`, with the real Sockeye 3."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

import fluinad_monitor as fluinad
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder
from tests.pages import show
from tests.sockeye_runs import Run, finish, wait_for
from tests.toy_task import read, snapshot, write


@pytest.fixture(scope="module")
def parent(task, profile, tmp_path_factory):
    run = Run(task, tmp_path_factory.mktemp("parent") / "model", "--checkpoint-interval", 100)
    run.monitored(20, "--profile", profile.path)
    return run


@pytest.fixture(scope="module")
def adapted(task, parent, tmp_path_factory):
    """It learns to end each sentence with two full stops, which the general text does not."""
    more = [*parent.parent_arguments(), "--checkpoint-interval", 100, "--decode-and-evaluate", 60]
    run = Run(task, tmp_path_factory.mktemp("child") / "m", *more)
    mixed = [
        write(run.folder.with_name(f"text.{n}"), [x + " ." * (n % 2) for x in read(file)])
        for n, file in enumerate(task.files("general"))
    ]
    files = zip(("-s", "-t", "-vs", "-vt"), mixed, strict=True)
    run.arguments += [word for pair in files for word in pair]
    run.monitored(10, "--dev-set", "general", task.dev_src, task.dev_trg)
    return run.folder


def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "run", symlinks=True)


def lines_decoded(folder):
    return [
        x
        for f in folder.glob("fluinad/decodes/*")
        for x in ((f.name, r[:26]) for r in read(f) if r)
    ]


def test_a_run_with_no_parent_gives_a_model_that_plain_sockeye_loads(parent, task, tmp_path, cli):
    run = copy(parent.folder, tmp_path)
    status, out, _ = cli("release", run, "--probes", 10, "--format", "json")
    done = json.loads(out)
    assert (status, done["model"]) == (0, str(run / "release"))
    assert done["verdict"] in ("same", "better")
    assert done["reasons"][0].startswith("Compared with Sockeye's best, this model is")
    assert "held back from the dev set" in done["reasons"][-1]
    assert done["results"][""]["segments"] == 120 - 32
    assert "of 10 probes" in out or {
        len(k["outcomes"]) for k in done["probes"]["kinds"].values()
    } == {10}

    command = [sys.executable, "-m", "sockeye.translate", "--use-cpu", "-m", done["model"]]
    finish([*command, "-i", task.dev_src, "-o", tmp_path / "output"])
    bleu = fluinad.score(None, tmp_path / "output", ref=task.dev_trg).bleu
    assert bleu == pytest.approx(done["results"][""]["bleu"], abs=5)
    stored = b"".join(file.read_bytes() for file in (run / "release").iterdir())
    assert not [x for x in (*task.sources, *task.references) if x[:-2].encode() in stored]
    assert done["verdict"] in read(run / "release/RELEASE.md")[0]

    before = snapshot(run / "release")
    assert (run / "release/params.best").stat().st_size <= (run / "params.best").stat().st_size
    assert fluinad.release(run, probes=10).model == run / "release"
    assert "never replaced" in cli("release", run, "-o", run / "release")[2]
    assert snapshot(run / "release-1") == before


def test_a_loss_writes_no_model_until_it_is_accepted_by_name(
    adapted, parent, task, tmp_path, cli, page
):
    run, general = copy(adapted, tmp_path), ["--src", task.dev_src, "--ref", task.dev_trg]
    command = ["release", run, *general, "--against", parent.folder, "--probes", 0]
    status, out, _ = cli(*command)
    assert (status, out.splitlines()[0]) == (1, "WORSE. No model is written.")
    assert not (run / "release").exists()
    summary = show(page, fluinad.report(run, tmp_path / "page.html")).locator("#summary")
    expect(summary.locator(".headline")).to_contain_text("Do not ship this model")
    expect(summary).to_contain_text(out.splitlines()[1])

    decoded = lines_decoded(run)
    assert cli(*command, "--accept", "looping")[0] == 1
    accepting = shlex.split(out.split("`")[-2])
    assert cli(*accepting[1:])[0] == 0
    assert "is accepted" in (run / "release/RELEASE.md").read_text()
    assert lines_decoded(run) == decoded


def test_it_goes_on_after_a_kill_and_decodes_nothing_twice(adapted, tmp_path, page):
    run = copy(adapted, tmp_path)
    command = [sys.executable, "-m", "fluinad_monitor", "release", run, "--probes", "0"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        wait_for(lambda: len(list(run.glob("fluinad/decodes/*"))) > 1)
        process.kill()
    before = lines_decoded(run)
    done = fluinad.release(run, probes=0, accept="general")
    assert set(before) < set(after := lines_decoded(run))
    assert len(after) == len(set(after))
    assert (done.against, done.verdict in ("better", "mixed")) == ("the parent", True)
    assert done.results["general"].segments == 30
    summary = show(page, fluinad.report(run, tmp_path / "page.html")).locator("#summary")
    expect(summary.locator(".headline")).to_have_text("Use the release")
    expect(summary.locator(".verdict")).to_have_text(done.verdict)


def test_what_is_wrong_with_the_call_is_refused_before_any_decode(parent, task, refusal):
    before = snapshot(parent.folder)
    assert "go together" in refusal("release", parent.folder, "--src", task.dev_src)
    assert "no model folder" in refusal("release", parent.folder, "--against", task.dev_src)
    assert "no --dev-set does" in refusal("release", parent.folder, "--max-forgetting", "a=1")
    assert snapshot(parent.folder) == before


def test_a_model_with_other_subwords_is_no_baseline(parent, tmp_path, refusal):
    other = tmp_path / "other"
    SockeyeFolder(parent.folder).copy_without_weights(other)
    shutil.copyfile(parent.folder / "params.best", other / "params.best")
    words = json.loads((other / "vocab.src.0.json").read_text())
    pieces = {piece for word in words for piece in (f"{word[:2]}@@", word[2:])}
    (other / "vocab.src.0.json").write_text(json.dumps(dict.fromkeys(pieces, 0)))
    assert "other subwords" in refusal("release", parent.folder, "--against", other)
