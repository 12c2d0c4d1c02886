"""Sentences that a program hands over, in whatever container it keeps them."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.text.tagged import Tagged

References = Iterable[str] | Iterable[Iterable[str]]


def sentence_list(sentences: Iterable[str], what: str) -> list[str]:
    """Copy any container of sentences into a list, and check that each is a string.

    It is read by iterating, never by index: a sorted pandas Series keeps its old index. `what`
    names the sentences in an error.
    """
    lines = _items(sentences, what)
    for number, line in enumerate(lines, 1):
        if not isinstance(line, str):
            kind = "NaN" if isinstance(line, float) and line != line else type(line).__name__
            raise FluinadError(f"{what} must be strings, but item number {number} is {kind}")
        try:
            line.encode()
        except UnicodeEncodeError as error:
            raise FluinadError(
                f"{what} must be text, but item number {number} holds raw bytes"
            ) from error
    return [line if isinstance(line, Tagged) else str(line) for line in lines]


def reference_streams(references: References | None) -> list[list[str]]:
    """Turn one or several sets of references into a list of lines for each set, as in sacrebleu."""
    items = [] if references is None else _items(references, "references")
    if items and all(map(_is_container, items)):
        return [sentence_list(stream, "references") for stream in items]
    return [sentence_list(items, "references")] if items else []


def _is_container(value: object) -> bool:
    is_iterable = isinstance(value, Iterable) or hasattr(value, "__getitem__")
    return is_iterable and not isinstance(value, str | bytes)


def _items(container: Any, what: str) -> list[Any]:
    if not _is_container(container) or isinstance(container, Mapping | Set):
        kind = "one string" if isinstance(container, str) else type(container).__name__
        raise FluinadError(f"{what} must be a list of sentences, not {kind}")
    return list(container)
