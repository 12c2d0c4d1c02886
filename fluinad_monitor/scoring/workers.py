"""Sharing a stream of tasks among processes that have the profile's models without loading them."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any, TypeVar

from fluinad_monitor.options import check_jobs

Task = TypeVar("Task")
Answer = TypeVar("Answer")
_TASKS_A_WORKER = 2
_work: Callable[[Any], Any]


def process_count(jobs: int) -> int:
    check_jobs(jobs)
    if jobs < 0:
        from joblib import cpu_count  # It knows a container's limit, and is slow to import.

        return max(int(cpu_count()) + 1 + jobs, 1)
    return jobs


def in_order(work: Callable[[Task], Answer], tasks: Iterable[Task], jobs: int) -> Iterator[Answer]:
    """Like `map`, and like it reads only a few tasks ahead.

    The workers are forked, where joblib's would each load their own copy of the language model.
    """
    if jobs == 1:
        yield from map(work, tasks)
        return
    waiting = deque[Future[Answer]]()
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _begin, (work,)) as pool:
        for task in tasks:
            waiting.append(pool.submit(_do, task))
            if len(waiting) > _TASKS_A_WORKER * jobs:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _begin(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers for Ctrl-C.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(task: object) -> Any:
    return _work(task)
