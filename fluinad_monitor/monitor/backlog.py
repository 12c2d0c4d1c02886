"""A run's questions for the judge, answered beside training and kept on disk."""

import logging
import math
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import orjson

from fluinad_monitor.errors import describe
from fluinad_monitor.models.judge import Answer, Judge, Question
from fluinad_monitor.storage import json_lines

log = logging.getLogger(__name__)

_Jobs = SimpleQueue[tuple[Sequence[Question], threading.Event] | None]


class Backlog:
    """A thread works through the questions in the order that they came."""

    def __init__(self, judge: Judge, journal: Path) -> None:
        self._judge = judge
        for line in journal.read_bytes().splitlines() if journal.exists() else ():
            with suppress(ValueError, TypeError):  # A kill can cut off the last line.
                key, *answer = orjson.loads(line)
                judge.answers[key] = Answer(*answer)
        self._jobs, closing = _Jobs(), threading.Event()
        self._waiting: dict[int, threading.Event] = {}
        thread = threading.Thread(
            target=_work, args=(judge, journal, self._jobs, closing), daemon=True
        )
        thread.start()
        self.close = weakref.finalize(self, _end, thread, self._jobs, closing)

    @property
    def is_behind(self) -> bool:
        return not all(done.is_set() for done in self._waiting.values())

    def answer(self, questions: Sequence[Question], seconds: float) -> bool:
        """Have these answered, and say whether that was done within so many seconds."""
        if not self._knows(questions):
            job = hash(tuple(questions))
            if job not in self._waiting or self._waiting[job].is_set():
                self._waiting[job] = threading.Event()
                self._jobs.put((questions, self._waiting[job]))
            self._waiting[job].wait(None if seconds == math.inf else max(seconds, 0))
        return self._knows(questions)

    def _knows(self, questions: Sequence[Question]) -> bool:
        return all(self._judge.key(question) in self._judge.answers for question in questions)


def _work(judge: Judge, journal: Path, jobs: _Jobs, closing: threading.Event) -> None:
    for questions, done in iter(jobs.get, None):
        try:
            for answers in () if closing.is_set() else judge.work_through(questions):
                # It is only a cache, so a full disk or a cut line costs no more than time.
                with suppress(OSError), journal.open("ab") as file:
                    file.write(
                        b"\n" + json_lines([key, *answer] for key, answer in answers.items())
                    )
                if closing.is_set():
                    break
        except Exception as error:  # Such as a GPU that is out of memory.
            log.warning(f"the judge failed, and will be asked again: {describe(error)[:300]}")
        finally:
            done.set()


def _end(thread: threading.Thread, jobs: _Jobs, closing: threading.Event) -> None:
    closing.set()
    jobs.put(None)
    if thread is not threading.current_thread():
        thread.join()
