"""The one exception that users are meant to see, and messages that are safe to show."""

import inspect
import os
import re
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from functools import wraps
from typing import ParamSpec, TypeVar, get_args, get_origin

T = TypeVar("T")
Arguments = ParamSpec("Arguments")

# Control characters, and the bytes of a file name that are not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class FluinadError(Exception):
    """A problem with the user's input or set-up. The message is one line and names the cause."""

    def __str__(self) -> str:
        return printable(Exception.__str__(self))


def public(call: Callable[Arguments, T]) -> Callable[Arguments, T]:
    """Decorate an API function to raise `FluinadError` for faults such as a missing file.

    These are the faults that the user can mend.
    """

    @wraps(call)
    def naming_errors(*arguments: Arguments.args, **named: Arguments.kwargs) -> T:
        try:
            return call(*arguments, **named)
        except (FluinadError, BrokenPipeError):
            raise
        except OSError as error:
            raise FluinadError(describe(error)) from error
        except BrokenExecutor as error:
            raise FluinadError(
                "a worker process was killed, perhaps for lack of memory; lower --jobs"
            ) from error
        except (TypeError, AttributeError) as error:
            given = inspect.signature(call).bind_partial(*arguments).arguments | named
            for name, value in given.items():
                if _is_no_path(value, call.__annotations__.get(name)):
                    raise FluinadError(f"{name} takes a path, not {value!r:.60}") from error
            if "PathLike" in str(error):  # Inside a list or an option.
                raise FluinadError(f"a path is needed: {error}") from error
            raise

    return naming_errors


def _is_no_path(value: object, annotation: object) -> bool:
    kinds = tuple(get_origin(kind) or kind for kind in get_args(annotation))
    return os.PathLike in kinds and not isinstance(value, kinds)


def printable(text: str) -> str:
    r"""Replace control characters in a text with visible escapes, so that it is safe to print.

    >>> print(printable("run\x1b[31m"))
    run\x1b[31m
    """
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def describe(error: BaseException) -> str:
    """Describe any exception in one line that is safe to print."""
    if isinstance(error, FluinadError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    else:
        text = f"{type(error).__name__}: {' '.join(str(error).split())}"
    return printable(text)


def missing_extra(feature: str, extra: str) -> FluinadError:
    """Build the error for a missing optional dependency, with the command that installs it."""
    import shlex
    import sys
    from importlib.metadata import requires

    needs = [r.split(";")[0] for r in requires("fluinad-monitor") or [] if f'== "{extra}"' in r]
    command = shlex.join([sys.executable, "-m", "pip", "install", *needs])
    return FluinadError(f"{feature} needs the '{extra}' extra; run: {command}")
