"""The one exception that users are meant to see, and messages that are safe to show."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

# Control characters, and the bytes of a file name that are not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class FluinadError(Exception):
    """A problem with the user's input or set-up. The message is one line and names the cause."""

    def __str__(self) -> str:
        return printable(Exception.__str__(self))


class _FileError(FluinadError, OSError):
    """Programs may catch it as either."""


@contextmanager
def naming_file_errors() -> Iterator[None]:
    """Decorates each public call, so that a file that is in the way is a `FluinadError` too."""
    try:
        yield
    except OSError as error:
        if isinstance(error, FluinadError | BrokenPipeError):
            raise
        named = _FileError(describe(error))
        named.errno = error.errno
        raise named from error


def printable(text: str) -> str:
    r"""A name or message with its escape codes spelt out.

    >>> print(printable("run\x1b[31m"))
    run\x1b[31m
    """
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def describe(error: BaseException) -> str:
    """One line for any exception."""
    if isinstance(error, FluinadError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    else:
        text = f"{type(error).__name__}: {' '.join(str(error).split())}"
    return printable(text)


def missing_extra(feature: str, extra: str) -> FluinadError:
    """The error for an optional dependency, with the command that installs it."""
    import shlex
    import sys
    from importlib.metadata import requires

    needs = [r.split(";")[0] for r in requires("fluinad-monitor") or [] if f'== "{extra}"' in r]
    command = shlex.join([sys.executable, "-m", "pip", "install", *needs])
    return FluinadError(f"{feature} needs the '{extra}' extra; run: {command}")
