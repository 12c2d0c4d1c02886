"""A process that is killed at any one of its writes resumes with nothing lost."""

import os
import random
import shutil
import signal
import sys
from itertools import count

import fluinad_monitor as fluinad
from tests.toy_task import curve, discarded, history, read, write

CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.symlink", "os.link", "os.truncate"}
SIZE = 24


def is_killed(work, at_write):
    """Run `work` in a child that is killed just before that write; False if it makes fewer."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return bool(status)
    writes = count()

    def kill(event, arguments):
        opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (opens_to_write or event in CHANGES) and next(writes) == at_write:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.addaudithook(kill)
        work()
        os._exit(0)
    finally:
        os._exit(1)


def outcome(run):
    top = fluinad.select(run, top=2).top
    assert not list(run.rglob("*.tmp"))
    return {
        "history": [line | {"time": 0, "seconds": 0} for line in history(run)],
        "curve": curve(run),
        "segments": {path.name: read(path) for path in run.glob("fluinad/segments/*")},
        "weights": {step: read(path) for step, path in top.items()},
        "best": read(run / "params.fi_best"),
    }


def every_kill(start, work, resume):
    """Yield the run after each kill and resume. The last one was not killed at all."""
    for at_write in count():
        run = shutil.copytree(start, start.with_name(f"killed-{at_write}"), symlinks=True)
        was_killed = is_killed(lambda run=run: work(run), at_write)
        resume(run)
        yield run
        if not was_killed:
            assert at_write > 10, "the writes were not seen"
            return


def test_a_monitor_that_goes_back_a_step_and_finds_a_new_best(task, profile, tmp_path):
    wrong = sorted(random.Random(1).sample(range(SIZE // 2), 5), reverse=True)
    outputs = [task.output(n)[:SIZE] for n in wrong]
    select = fluinad.SelectPolicy(keep=2, margin=100)

    def train(run, *steps):
        with fluinad.Monitor(run, profile, task.references[:SIZE], select=select) as monitor:
            for step, version in steps:
                weights = write(run / "last.pt", [f"weights {version}"])
                monitor.update(step, outputs[version], weights=weights)

    def resume(run):
        """From the step in flight if that was not recorded, and else from the next."""
        is_recorded = round(history(run)[-1]["fi_percent"] * SIZE / 100) == wrong[3]
        train(run, *[(3, 3)] * (not is_recorded), (4, 1))

    train(tmp_path / "start", (1, 0), (2, 1), (3, 2))
    *runs, unbroken = every_kill(tmp_path / "start", lambda run: train(run, (3, 3)), resume)
    expected = outcome(unbroken)
    assert expected["best"] == ["weights 3"]
    for run in runs:
        assert outcome(run) == expected
        assert history(tmp_path / "start")[2] in discarded(run)
        assert ["weights 2"] in map(read, run.glob("fluinad/discarded/*/weights/*"))


def test_following_a_trainer_and_applying_the_choice(task, profile, tmp_path):
    start = task.decode_folder(tmp_path / "start", [task.output(n) for n in (9, 7, 2)])
    for checkpoint in (1, 2, 3):
        write(start / f"params.{checkpoint:05d}", [f"weights {checkpoint}"])
    write(start / "params.best", ["the user's own average"])
    write(
        start / "fluinad/run.json",
        ['{"format": 1, "stop": {}, "select": {"margin": 100, "keep": 2}}'],
    )
    (start / "decode.output.0.00003").rename(tmp_path / "last")
    fluinad.watch(start, profile=profile.path, once=True)
    (tmp_path / "last").rename(start / "decode.output.0.00003")
    (start / "params.00002").unlink()  # Pruned, so the monitor has the only copy.

    def work(run):
        fluinad.watch(run, once=True)
        fluinad.select(run, apply=True)

    *runs, unbroken = every_kill(start, work, work)
    expected = outcome(unbroken)
    assert expected["weights"] == {3: ["weights 3"], 2: ["weights 2"]}
    for run in runs:
        assert (outcome(run), read(run / "params.best")) == (expected, ["weights 3"])
        fluinad.undo_selection(run)
        assert read(run / "params.best") == ["the user's own average"]


def test_an_event_file_that_is_cut_off_is_mended(task, profile, tmp_path):
    for step in (1, 2, 3):
        for file in tmp_path.glob("tensorboard/fluinad/*"):
            file.write_bytes(file.read_bytes()[:-99])
        with fluinad.Monitor(tmp_path, profile, task.references) as monitor:
            monitor.update(step, task.output(12))
    assert curve(tmp_path) == [(1, 10), (2, 10), (3, 10)]
