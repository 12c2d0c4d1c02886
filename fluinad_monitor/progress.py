"""Progress on standard error: bars on a terminal, and plain lines in a log."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from tqdm import tqdm

log = logging.getLogger(__name__)

T = TypeVar("T")


def counting(lines: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    return tqdm(lines, label, total, unit=" lines", unit_scale=True, leave=False, disable=None)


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
