"""Sharing a stream of tasks among processes."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import islice
from typing import Any, TypeVar

from fluinad_monitor.options import check_jobs

Task = TypeVar("Task")
Answer = TypeVar("Answer")
_TASKS_A_WORKER = 2
_work: Callable[[Any], Any]


def process_count(jobs: int) -> int:
    """The number of processes that `--jobs` asks for. -1 is one for each core."""
    check_jobs(jobs)
    if jobs < 0:
        from joblib import cpu_count  # It knows a container's limit, and is slow to import.

        return max(int(cpu_count()) + 1 + jobs, 1)
    return jobs


def in_order(work: Callable[[Task], Answer], tasks: Iterable[Task], jobs: int) -> Iterator[Answer]:
    """Do `work` on each task in `jobs` processes, in order, reading only a few tasks ahead.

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


def on_joblib(
    work: Callable[[Task], Answer], tasks: Iterator[Task], jobs: int
) -> Iterator[tuple[Task, Answer]]:
    """Run `work` on each task in parallel with joblib, and yield each task with its answer.

    It uses joblib's present back end, which may be a cluster's.

    There are a few tasks for each worker at a time, so that memory does not grow with the stream.
    """
    from joblib import Parallel, delayed, effective_n_jobs

    with Parallel(jobs, batch_size=1) as parallel:
        while wave := list(islice(tasks, _TASKS_A_WORKER * effective_n_jobs(jobs))):
            yield from zip(wave, parallel(map(delayed(work), wave)), strict=True)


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
