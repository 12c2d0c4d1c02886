"""Progress on standard error: bars on a terminal, and plain lines in a log."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from tqdm import tqdm

from fluinad_monitor.errors import printable

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 30

T = TypeVar("T")


def counting(lines: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    return tqdm(lines, label, total, unit=" lines", unit_scale=True, leave=False, disable=None)


def with_time_left(lines: Iterable[T], label: str, total: int) -> Iterator[T]:
    """For slow work. A log gets a line every so often in place of the bar."""
    began = said = time.monotonic()
    with tqdm(desc=printable(label), total=total, unit=" lines", leave=False, disable=None) as bar:
        for done, line in enumerate(lines, 1):
            bar.update()
            if bar.disable and (now := time.monotonic()) - said > _SECONDS_BETWEEN_LINES:
                said, left = now, tqdm.format_interval((now - began) / done * (total - done))
                log.info(f"{label}: {done:,} of {total:,} lines, {left} left")
            yield line


@contextmanager
def stages(total: int) -> Iterator[Callable[[str], None]]:
    """Yield a function to call as each stage begins."""
    layout = "{bar:20} {n}/{total} [{elapsed}] {desc}"
    begun = 0
    with tqdm(total=total, bar_format=layout, leave=False, disable=None) as bar:

        def begin(stage: str) -> None:
            nonlocal begun
            bar.n, begun = begun, begun + 1
            bar.set_description_str(stage)
            if bar.disable:
                log.info(f"[{begun}/{total}] {stage}")

        yield begin
