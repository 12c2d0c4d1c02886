"""The slow lane: questions for slow models, answered beside training and kept on disk."""

import logging
import math
import threading
import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue

import orjson

from fluinad_monitor.errors import describe
from fluinad_monitor.models.slow import Answer, Answerer, Question, SlowModel
from fluinad_monitor.storage import json_lines

log = logging.getLogger(__name__)

Models = Mapping[str, SlowModel]
Questions = Mapping[str, Sequence[Question]]  # By the name of the model that they are for.


@dataclass(frozen=True)
class _Job:
    questions: Questions
    trainer_waits: bool = False
    cancelled: threading.Event = field(default_factory=threading.Event)
    done: threading.Event = field(default_factory=threading.Event)


class SlowLane:
    """A background thread that runs slow judge models beside training, and saves answers.

    It works through the questions in the order that they came.
    """

    def __init__(self, models: Models, journal: Path) -> None:
        self._models = models
        _read_journal(journal, models)
        self._worker = _Worker(models, journal)
        self._jobs: dict[int, _Job] = {}
        self._put_off: dict[int, Questions] = {}  # Until the trainer next has time to wait.
        self._worker.start()
        self.close = weakref.finalize(self, self._worker.end)

    @property
    def is_behind(self) -> bool:
        """Whether any questions are still being worked on."""
        return not all(job.done.is_set() for job in self._jobs.values())

    def answer(self, questions: Questions, seconds: float) -> bool:
        """Have the questions answered, and say whether that was done within `seconds`.

        A model that needs the trainer to wait takes as long as it needs, or with 0 is put off.
        """
        if self._knows(questions):
            return True
        key = hash(tuple(map(tuple, questions.values())))
        if not all(model.needs_trainer_to_wait for model in self._models.values()):
            self._answer_beside_training(key, questions, seconds)
        if any(model.needs_trainer_to_wait for model in self._models.values()):
            self._put_off[key] = questions
            while self._put_off and seconds > 0:
                self._answer_while_waiting(self._put_off.popitem()[1])
        return self._knows(questions)

    def _answer_beside_training(self, key: int, questions: Questions, seconds: float) -> None:
        if key not in self._jobs or self._jobs[key].done.is_set():
            self._jobs = {k: job for k, job in self._jobs.items() if not job.done.is_set()}
            self._jobs[key] = _Job(questions)
            self._worker.jobs.put(self._jobs[key])
        self._jobs[key].done.wait(None if seconds == math.inf else max(seconds, 0))

    def _answer_while_waiting(self, questions: Questions) -> None:
        job = _Job(questions, trainer_waits=True)
        self._worker.jobs.put(job)
        try:
            job.done.wait()
        finally:  # After Ctrl-C too, the trainer must not go on until its state is restored.
            job.cancelled.set()
            job.done.wait()

    def _knows(self, questions: Questions) -> bool:
        return all(self._models[name].knows(asked) for name, asked in questions.items())


class _Worker(threading.Thread):
    def __init__(self, models: Models, journal: Path) -> None:
        super().__init__(daemon=True)
        self.jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._models, self._journal = models, journal
        self._closing = threading.Event()

    def run(self) -> None:
        with ExitStack() as stack:
            beside_training = {
                name: stack.enter_context(model.beside_training())
                for name, model in self._models.items()
            }
            for job in iter(self.jobs.get, None):
                for name in job.questions:
                    model = self._models[name]
                    if not model.needs_trainer_to_wait:
                        self._try_to_answer(job, name, beside_training[name])
                    elif job.trainer_waits:
                        self._try_to_answer(job, name, model.while_trainer_waits)
                job.done.set()

    def end(self) -> None:
        self._closing.set()
        self.jobs.put(None)
        if self is not threading.current_thread():
            self.join()

    def _try_to_answer(self, job: _Job, name: str, answerer: Answerer) -> None:
        model = self._models[name]
        if self._is_over(job):
            return
        try:
            for answers in model.work_through(job.questions[name], answerer):
                self._store(
                    {key: answer for key, answer in answers.items() if model.is_lasting(answer)}
                )
                if self._is_over(job):
                    break
        except BaseException as error:  # Such as a GPU that is out of memory.
            title = name.replace("_", " ")
            log.warning(f"the {title} failed, and will be asked again: {describe(error)[:300]}")

    def _is_over(self, job: _Job) -> bool:
        return self._closing.is_set() or job.cancelled.is_set()

    def _store(self, answers: Mapping[str, Answer]) -> None:
        """The journal is only a cache, so a full disk or a cut line costs no more than time."""
        if answers:
            with suppress(OSError), self._journal.open("ab") as file:
                file.write(b"\n" + json_lines([key, *answer] for key, answer in answers.items()))


def _read_journal(journal: Path, models: Models) -> None:
    for line in journal.read_bytes().splitlines() if journal.exists() else ():
        with suppress(ValueError, TypeError):  # A kill can cut off the last line.
            key, *answer = orjson.loads(line)
            for model in models.values():  # A key holds its model's revision.
                if model.is_lasting(answer):
                    model.answers[key] = answer
