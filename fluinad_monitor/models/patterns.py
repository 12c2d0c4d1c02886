"""The user's own patterns for text that a translation must keep, as `--verbatim` gives them."""

from collections.abc import Sequence
from pathlib import Path

import regex

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Stored
from fluinad_monitor.models.kind import Fitting, ModelKind
from fluinad_monitor.storage import digest

Patterns = list[regex.Pattern[str]]


def compiled(patterns: Sequence[str]) -> Patterns:
    """Compile the `--verbatim` regular expressions, for text that must be kept untranslated.

    An error names the one that is invalid.
    """
    return list(map(_compile, patterns))


def _compile(pattern: str) -> regex.Pattern[str]:
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        cause = f"--verbatim {pattern[:80]!r} is no regular expression: {error}"
        raise FluinadError(cause) from error


def with_settings(patterns: Sequence[str]) -> tuple[Patterns, Stored]:
    """Compile the `--verbatim` patterns, and return them with a dict for saving their text.

    A scoring profile stores that dict.
    """
    distinct = sorted(set(patterns))
    return compiled(distinct), {"patterns": distinct}


def _fit(fitting: Fitting) -> tuple[Patterns, Stored]:
    return with_settings(fitting.options.verbatim)


def _load(folder: Path, settings: Stored, device: str) -> Patterns:
    return compiled(settings["patterns"])


PATTERNS = ModelKind(
    "verbatim",
    "reading the patterns",
    _fit,
    _load,
    wanted=lambda fitting: fitting.options.verbatim,
    supplied=lambda options: True,
    signature=lambda settings, files: digest(settings["patterns"]),
)
