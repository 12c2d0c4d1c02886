"""Whatever happens to the monitor, a real Sockeye run ends with the weights it would have had."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from functools import cache

import psutil
import pytest

from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder
from tests.sockeye_runs import Run, finish, wait_for
from tests.toy_task import history, read

LAST = 6
EVERY = list(range(1, LAST + 1))


@pytest.fixture(scope="module")
def unharmed(task, tmp_path_factory):
    """Plain Sockeye's final weights. It does not resume bit for bit, so they depend on where."""

    @cache
    def weights(resumed_from=None):
        run = Run(task, tmp_path_factory.mktemp("plain") / "model")
        for checkpoints in filter(None, (resumed_from, LAST)):
            run.plain(checkpoints)
        return run.weights(LAST)

    return weights


@pytest.fixture
def run(task, tmp_path):
    return Run(task, tmp_path / "model")


@contextmanager
def training(run, *options, prefix=()):
    """Yields the trainer's process once checkpoint 1 is saved, and a reader of its messages."""
    log = run.folder.with_name("stderr")
    with log.open("w") as file:
        command = [*prefix, *run.command(LAST, *options)]
        process = subprocess.Popen(command, stderr=file, start_new_session=True)
    try:
        wait_for(lambda: (run.folder / "params.fi_best").exists() or process.poll() is not None)
        yield process, log.read_text
        process.wait(600)
    finally:
        process.kill()
    wait_for(lambda: not run.scorers(), seconds=10)


def freeze_scorer_until_asked(run):
    """Returns the scorer, stopped, once the trainer is mid-checkpoint and waiting for it."""
    (scorer,) = run.scorers()
    scorer.suspend()
    trainer = scorer.parent()
    wait_for(lambda: trainer.cpu_percent(0.5) == 0)
    return scorer


def assert_whole(run, process, weights):
    assert process.returncode == 0
    assert run.weights(LAST) == weights
    assert [line["checkpoint"] for line in history(run.folder)] == EVERY


def test_a_killed_scorer_is_restarted_and_a_second_monitor_refused(run, profile, unharmed):
    with training(run, "--profile", profile.path) as (process, log):
        scorer = freeze_scorer_until_asked(run)
        assert scorer.environ()["CUDA_VISIBLE_DEVICES"] == ""
        run.arguments.append("--overwrite-output")
        assert "another monitor is running" in finish(run.command(1), status=2)
        scorer.kill()
    assert "the scorer was killed by signal 9" in log()
    assert_whole(run, process, unharmed())
    assert None not in run.metrics("fi-val")


def test_a_hung_scorer_is_given_up_on(run, profile, unharmed):
    with training(run, "--profile", profile.path, "--timeout", 10) as (process, log):
        run.scorers()[0].suspend()
    assert "no answer in 10 s" in log()
    assert_whole(run, process, unharmed())


def test_a_scorer_that_raises_leaves_gaps_that_are_filled_later(run, profile, unharmed):
    manifest = run.folder / "fluinad/profile/profile.json"
    with training(run, "--profile", profile.path) as (process, log):
        whole = manifest.read_bytes()
        manifest.write_bytes(whole[:50])
        run.scorers()[0].kill()
        wait_for(lambda: "profile.json is damaged" in log())
        manifest.write_bytes(whole)
    assert_whole(run, process, unharmed())


def test_writes_that_fail_as_on_a_full_disk_cost_nothing_for_good(run, profile, unharmed):
    with training(run, "--profile", profile.path) as (process, log):
        (scorer,) = run.scorers()
        limits = scorer.rlimit(psutil.RLIMIT_FSIZE)
        scorer.rlimit(psutil.RLIMIT_FSIZE, (500, limits[1]))
        wait_for(lambda: "cannot store checkpoint" in log())
        scorer.rlimit(psutil.RLIMIT_FSIZE, limits)
    assert "File too large" in log()
    assert_whole(run, process, unharmed())
    assert not list(run.folder.rglob("*.tmp"))


def test_a_read_only_folder_stops_the_history_but_not_the_run(run, profile, unharmed, cli):
    # Root ignores permissions, so take that power from it.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    run.monitored(2, "--profile", profile.path)
    subprocess.run(["chmod", "-R", "a-w", run.folder / "fluinad"], check=True)
    with training(run, prefix=prefix) as (process, log):
        pass
    assert "Permission denied" in log()
    assert log().count("checkpoint 4: FI") == 1, "the backlog must not be scored again and again"
    assert (len(history(run.folder)), process.returncode) == (2, 0)
    assert None not in run.metrics("fi-val")
    subprocess.run(["chmod", "-R", "u+w", run.folder / "fluinad"], check=True)
    cli("watch", run.folder, "--once")
    assert_whole(run, process, unharmed(2))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_run_interrupted_mid_checkpoint_stops_where_an_unbroken_one_would(
    run, lenient, unharmed, number
):
    rule = ["--stop", "target", "--target-fi", 100, "--patience", 5, "--warmup", 1]
    with training(run, "--profile", lenient.path, *rule) as (process, _):
        freeze_scorer_until_asked(run)
        os.killpg(process.pid, number)
    assert process.returncode == -number
    saved = SockeyeFolder(run.folder).saved_checkpoint()
    file = run.folder / "fluinad/history.jsonl"
    file.write_bytes(file.read_bytes()[:-30])

    assert f"stopping at checkpoint {LAST}" in run.monitored(LAST + 3, *rule)
    assert [line["checkpoint"] for line in history(run.folder)] == EVERY
    assert len(read(run.folder / "metrics")) == LAST
    assert run.weights(LAST) == unharmed(saved)


def test_a_profile_from_a_newer_release_is_refused_before_training(run, profile, tmp_path):
    newer = shutil.copytree(profile.path, tmp_path / "newer")
    (newer / "profile.json").write_text('{"format": 99}')
    assert "newer fluinad-monitor" in finish(run.command(1, "--profile", newer), status=2)
    assert not (run.folder / "log").exists()
