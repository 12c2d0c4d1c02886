"""Progress on standard error: bars on a terminal, and plain lines in a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from tqdm import tqdm

from fluinad_monitor.errors import printable

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 30

T = TypeVar("T")


class _BesideBars(logging.Handler):
    """A handler that writes above any progress bar, unless the program has one of its own."""

    def emit(self, record: logging.LogRecord) -> None:
        if not logging.getLogger().handlers:
            level = "warning: " if record.levelno >= logging.WARNING else ""
            tqdm.write(f"fluinad: {level}{printable(record.getMessage())}", sys.stderr)


def show_log() -> None:
    """Show this package's log messages inside another program, such as a trainer.

    The level is INFO, unless that program has set one.
    """
    logger = logging.getLogger(__package__)
    if logger.level == logging.NOTSET:
        logger.setLevel(logging.INFO)
        logger.handlers = logger.handlers or [_BesideBars()]


def counting(lines: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Pass lines through, with a progress bar if standard error is a terminal."""
    return tqdm(lines, label, total, unit=" lines", unit_scale=True, leave=False, disable=None)


def with_time_left(
    lines: Iterable[tuple[int, T]], label: str, costs: Sequence[int]
) -> Iterator[tuple[int, T]]:
    """Yield (index, line) pairs unchanged, while showing the time left to process them all.

    `costs` has each line's share of the work, by its index. A terminal gets a bar, and a log gets a
    line every half minute.
    """
    began = last_logged = time.monotonic()
    spent, total, layout = 0, sum(costs), "{l_bar}{bar}| {remaining} left"
    with tqdm(
        desc=printable(label), total=total, bar_format=layout, leave=False, disable=None
    ) as bar:
        for done, line in enumerate(lines, 1):
            bar.update(costs[line[0]])
            spent += costs[line[0]]
            now = time.monotonic()
            if bar.disable and now - last_logged > _SECONDS_BETWEEN_LINES:
                last_logged = now
                left = tqdm.format_interval((now - began) / spent * (total - spent))
                log.info(f"{label}: {done:,} of {len(costs):,} lines, {left} left")
            yield line


@contextmanager
def stages(total: int) -> Iterator[Callable[[str], None]]:
    """Show progress through `total` stages. Yields a function to call as each one begins."""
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
