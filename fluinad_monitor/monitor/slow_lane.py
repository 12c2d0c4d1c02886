"""The slow lane: questions for slow models, answered beside training and kept on disk."""

import logging
import math
import threading
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import orjson

from fluinad_monitor.errors import describe
from fluinad_monitor.models.slow import Question, SlowModel
from fluinad_monitor.storage import json_lines

log = logging.getLogger(__name__)

Models = Mapping[str, SlowModel]
Questions = Mapping[str, Sequence[Question]]  # By the name of the model that they are for.
_Jobs = SimpleQueue[tuple[Questions, threading.Event] | None]


class SlowLane:
    """A thread that works through questions in the order that they came."""

    def __init__(self, models: Models, journal: Path) -> None:
        self._models = models
        for line in journal.read_bytes().splitlines() if journal.exists() else ():
            with suppress(ValueError, TypeError):  # A kill can cut off the last line.
                key, *answer = orjson.loads(line)
                for model in models.values():  # A key holds its model's revision.
                    model.answers[key] = answer
        self._jobs, closing = _Jobs(), threading.Event()
        self._waiting: dict[int, threading.Event] = {}
        thread = threading.Thread(
            target=_work, args=(models, journal, self._jobs, closing), daemon=True
        )
        thread.start()
        self.close = weakref.finalize(self, _end, thread, self._jobs, closing)

    @property
    def is_behind(self) -> bool:
        return not all(done.is_set() for done in self._waiting.values())

    def answer(self, questions: Questions, seconds: float) -> bool:
        """Have these answered, and say whether that was done within so many seconds."""
        if not self._knows(questions):
            job = hash(tuple(map(tuple, questions.values())))
            if job not in self._waiting or self._waiting[job].is_set():
                self._waiting[job] = threading.Event()
                self._jobs.put((questions, self._waiting[job]))
            self._waiting[job].wait(None if seconds == math.inf else max(seconds, 0))
        return self._knows(questions)

    def _knows(self, questions: Questions) -> bool:
        return all(self._models[name].knows(some) for name, some in questions.items())


def _work(models: Models, journal: Path, jobs: _Jobs, closing: threading.Event) -> None:
    for questions, done in iter(jobs.get, None):
        for name, some in questions.items():
            try:
                for answers in () if closing.is_set() else models[name].work_through(some):
                    # It is only a cache, so a full disk or a cut line costs no more than time.
                    with suppress(OSError), journal.open("ab") as file:
                        lines = json_lines([key, *one] for key, one in answers.items())
                        file.write(lines and b"\n" + lines)
                    if closing.is_set():
                        break
            except Exception as error:  # Such as a GPU that is out of memory.
                log.warning(
                    f"the {name.replace('_', ' ')} failed, and will be asked again: "
                    f"{describe(error)[:300]}"
                )
        done.set()


def _end(thread: threading.Thread, jobs: _Jobs, closing: threading.Event) -> None:
    closing.set()
    jobs.put(None)
    if thread is not threading.current_thread():
        thread.join()
