"""Wrapping Sockeye's functions, and keeping the hook's own faults away from them."""

from __future__ import annotations

import functools
import logging
import sys
from contextlib import contextmanager
from typing import Any, Callable, Iterator

log = logging.getLogger("fluinad")


class _PastTheLogLevel(logging.Handler):
    """A way for our warnings to reach the user, which no `--loglevel` may hide."""

    def emit(self, record: logging.LogRecord) -> None:
        for handler in logging.root.handlers or [logging.StreamHandler()]:
            if not logging.root.handlers or record.levelno < handler.level:
                handler.handle(record)


log.addHandler(_PastTheLogLevel(logging.WARNING))


def require(owner: Any, name: str) -> Any:
    """Get an attribute of a Sockeye module or class, or exit saying which Sockeye to install."""
    if not hasattr(owner, name):
        sys.exit(
            f"in this Sockeye, {owner.__name__} has no {name}, which the monitor needs; install "
            "Sockeye 1.18.106, 2.3.24 or 3.1.34, or train with plain Sockeye and follow the run "
            "with `fluinad watch`"
        )
    return getattr(owner, name)


def around(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """A decorator that replaces `owner.name` with a wrapper, which is passed the original first."""
    original = require(owner, name)

    def install(wrapper: Callable[..., Any]) -> None:
        @functools.wraps(original)
        def wrapped(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)

        setattr(owner, name, wrapped)

    return install


@contextmanager
def warn_on_error(task: str) -> Iterator[None]:
    """Turn any error in the block into a warning that says which `task` failed."""
    try:
        yield
    except Exception as error:
        log.warning("could not %s: %s. Training goes on.", task, error)
