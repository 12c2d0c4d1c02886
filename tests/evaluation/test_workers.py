import os
import signal
import weakref

import pytest

import fluinad_monitor as fluinad
from fluinad_monitor.errors import public
from fluinad_monitor.evaluation import files
from fluinad_monitor.evaluation.workers import in_order
from fluinad_monitor.metrics.sentences import Sentences
from tests.toy_task import write


def test_more_processes_give_the_same_result_and_segments(profile, task, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "BATCH_SIZE", 7)
    hyp = write(tmp_path / "hyp", task.output(wrong=30, start=40))
    one, three = (
        fluinad.score(
            profile, hyp, ref=task.dev_trg, src=task.dev_src, segments=tmp_path / str(n), jobs=n
        )
        for n in (1, 3)
    )
    assert one.fi_percent == 25
    assert three.to_dict() == one.to_dict()
    assert (tmp_path / "3").read_bytes() == (tmp_path / "1").read_bytes()


def test_a_number_of_jobs_that_is_none_is_refused(profile, task, refusal):
    command = ["score", "--profile", profile.path, "--hyp", task.dev_trg, "--ref", task.dev_trg]
    assert "--jobs" in refusal(*command, "--jobs", 0)


def test_tasks_are_read_only_a_little_ahead():
    tasks = iter(range(1000))
    answers = in_order(lambda task: (task, os.getpid()), tasks, 2)
    first, worker = next(answers)
    answers.close()
    assert (first, worker != os.getpid()) == (0, True)
    assert next(tasks) < 10


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_worker_is_an_error_and_no_hang(number):
    previous = signal.signal(signal.SIGTERM, lambda *_: None)  # The command line has a handler.
    try:
        with pytest.raises(fluinad.FluinadError, match="a worker process was killed"):
            public(lambda: list(in_order(lambda _: os.kill(os.getpid(), number), range(5), 2)))()
    finally:
        signal.signal(signal.SIGTERM, previous)


def test_nothing_keeps_a_batch_once_it_is_scored(profile, task, tmp_path, monkeypatch):
    """The collector cannot free a cycle that runs through an array of objects."""
    batches, read = [], Sentences.read

    def noted(*arguments):
        batches.append(weakref.ref(sentences := read(*arguments)))
        return sentences

    monkeypatch.setattr(Sentences, "read", noted)
    monkeypatch.setattr(files, "BATCH_SIZE", 40)
    hyp = write(tmp_path / "hyp", task.output(wrong=30, start=40))
    fluinad.score(profile, hyp, ref=task.dev_trg, src=task.dev_src)
    assert len(batches) >= 9
    assert not [one for one in batches if one() is not None]
