"""Starts that are refused, resumed or made in odd surroundings, on the real Sockeye 3."""

import os
import shutil
import subprocess
import sys

import pytest

import fluinad_monitor as fluinad
from tests.sockeye_runs import Run, finish, wait_for
from tests.toy_task import discarded, history, read, snapshot, write


def test_a_refused_start_changes_nothing_and_an_accepted_one_tidies_up(task, profile, tmp_path):
    run = Run(task, tmp_path / "model")
    run.monitored(2, "--profile", profile.path, "--margin", 7)
    fluinad.select(run.folder, apply=True)
    before, accepted = snapshot(run.folder), list(run.arguments)
    run.arguments += ["--batch-size", 8]
    dev_set = ["--dev-set", "more", task.dev_src, task.dev_trg]
    assert "Mismatch in arguments" in finish(run.command(3, *dev_set), status=1)
    assert snapshot(run.folder) == before

    (run.folder / "tmp.training_state").mkdir()
    (run.folder / "tmp.training_state/params").symlink_to("../params.00003")
    run.arguments = accepted
    run.monitored(3)
    assert os.readlink(run.folder / "params.best") == "params.00003"

    before = snapshot(run.folder / "fluinad")
    run.arguments += ["--overwrite-output", "--source-vocab", tmp_path / "absent"]
    finish(run.command(1, "--profile", profile.path), status=1)
    assert snapshot(run.folder / "fluinad") == before


def test_a_resume_with_a_changed_dev_set_gets_a_history_of_its_own(task, profile, tmp_path):
    dev = [write(tmp_path / path.name, read(path)) for path in (task.dev_src, task.dev_trg)]
    run = Run(task, tmp_path / "model", "-vs", dev[0], "-vt", dev[1])
    run.monitored(2, "--profile", profile.path)
    old = history(run.folder)
    for path in dev:
        write(path, read(path)[1:])
    assert "the validation set has changed" in run.monitored(4)
    assert list(fluinad.watch(run.folder, once=True)) == [3, 4]
    assert discarded(run.folder) == old


def test_an_invalid_byte_a_latin_1_folder_and_a_closed_standard_error(task, tmp_path, monkeypatch):
    # PyTorch's own event writer fails on such a folder, and Sockeye trains without it.
    hide = "import sys; sys.modules['torch.utils.tensorboard'] = None"
    monkeypatch.setenv("PYTHONPATH", str(write(tmp_path / "site/sitecustomize.py", [hide]).parent))
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    files = [shutil.copy(path, folder) for path in task.files("general")]
    for path in files:
        with open(path, "r+b") as file:
            file.write(b"\xff")
    more = ["-vs", files[2], "-vt", files[3], "--decode-and-evaluate", -1]
    run = Run(task, folder / "model", *more, data=["-s", files[0], "-t", files[1]])
    finish(["sh", "-c", 'exec "$@" 2>&-', "sh", *run.command(1)])
    assert "not UTF-8 in 1 of its lines" in run.monitored(2)
    assert [line["segments"] for line in history(run.folder)] == [120, 120]
    assert not (run.folder / "fluinad/lock").read_bytes()
    select = [sys.executable, "-m", "fluinad_monitor", "select", run.folder, "--format", "paths"]
    assert os.path.isfile(subprocess.check_output(select).strip())
    assert "is selected" in fluinad.report(run.folder, folder / "r.html").read_text("utf-8")


def test_text_that_is_too_small_for_a_profile_is_still_trained_on(task, tmp_path):
    source, target = (write(tmp_path / p.name, read(p)[:8] * 9) for p in task.files("general")[:2])
    run = Run(task, tmp_path / "model", data=["-s", source, "-t", target])
    assert "at least 20" in finish(run.command(1, "--stop", "risen"), status=2)
    assert "without the monitor" in run.monitored(1)
    assert (run.folder / "params.best").exists()


def test_no_log_level_hides_that_scoring_has_failed(task, profile, tmp_path):
    run = Run(task, tmp_path / "model", "--loglevel", "ERROR")
    run.monitored(1, "--profile", profile.path)
    shutil.rmtree(run.folder / "fluinad/segments")
    (run.folder / "fluinad/segments").write_text("in the way")
    log = run.monitored(2)
    assert "cannot store checkpoint 2" in log
    assert "checkpoint 2: FI" not in log


@pytest.mark.parametrize("crash", [False, True], ids=["finishes", "crashes"])
def test_watch_ends_with_a_resumed_trainer_that_logs_nothing(task, profile, tmp_path, crash):
    run = Run(task, tmp_path / "model", "--loglevel", "ERROR", "--no-logfile")
    run.plain(1)
    for file in run.folder.iterdir():
        os.utime(file, (0, 0))
    command = [
        run.python,
        "-m",
        "sockeye.train",
        *run.arguments,
        "--max-updates",
        9999 if crash else 60,
    ]
    watch = [run.python, "-m", "fluinad_monitor", "watch", run.folder, "--profile", profile.path]
    with (
        subprocess.Popen(list(map(str, command))) as trainer,
        subprocess.Popen(watch, stderr=subprocess.PIPE, text=True) as watcher,
    ):
        try:
            wait_for((run.folder / "params.00003").exists)
            if crash:
                trainer.kill()
            log = watcher.communicate(timeout=120)[1]
        finally:
            trainer.kill()
            watcher.kill()
    assert watcher.returncode == 0
    assert [log.count(f"checkpoint {n}: FI") for n in (1, 2, 3)] == [1, 1, 1]


def test_sockeye_3_0_is_refused_by_name(tmp_path, monkeypatch, refusal):
    monkeypatch.chdir(tmp_path)  # Its version is all that is read before the refusal.
    write(tmp_path / "sockeye/__init__.py", ["__version__ = '3.0.15'"])
    assert "3.0.15 is not supported" in refusal("train", "--", "-o", "x")


def test_decodes_of_an_earlier_dev_set_are_told_by_sockeyes_own_bleu(task, profile, tmp_path, cli):
    src, ref = (
        write(tmp_path / "dev.src", task.sources),
        write(tmp_path / "dev.trg", task.references),
    )
    run = Run(task, tmp_path / "model", "-vs", src, "-vt", ref, "--checkpoint-interval", 60)
    run.plain(6)
    for file in (src, ref):
        write(file, read(file)[1:])
    run.plain(9)
    err = cli("watch", run.folder, "--once", "--profile", profile.path)[2]
    assert "checkpoint 1, 2 is not scored: the validation set has changed" in err
    assert [line["checkpoint"] for line in history(run.folder)] == [3]
