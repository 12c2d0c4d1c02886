"""Streaming XML in constant memory, and turning inline tags into those that the checks know."""

import os
import re
from collections.abc import Container, Iterator
from typing import IO
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse
from xopen import xopen

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.readers.lines import head_text
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.verbatim import split_verbatim

MOST_UNIT_BYTES = 2**20
MOST_DEPTH = 100
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_PROLOG_PART = re.compile(r"(?s)\s*(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)")
_ROOT = re.compile(r"\s*<([\w:]+)")
_AROUND_TEXT = ("g", "pc", "hi")
_OPENING, _CLOSING, _ALONE = ("bpt", "bx", "sc"), ("ept", "ex", "ec"), ("ph", "x", "it", "ut")
_CODES = (*_OPENING, *_CLOSING, *_ALONE)


def root_of(head: bytes) -> str:
    """The name of the outermost element of a file that begins with `head`, if it is XML."""
    text, start = head_text(head), 0
    while part := _PROLOG_PART.match(text, start):
        start = part.end()
    match = _ROOT.match(text, start)
    return match[1].rpartition(":")[2].lower() if match else ""


def name_of(element: Element) -> str:
    """An element's name, without its namespace."""
    return element.tag.rpartition("}")[2]


def language_of(element: Element) -> str:
    """An element's language attribute, or an empty string."""
    return element.get(_LANGUAGE) or element.get("lang") or ""


def children(element: Element, name: str) -> list[Element]:
    """An element's direct children of this name, in any namespace."""
    return [child for child in element if name_of(child) == name]


class _Limited:
    """A file that refuses to be read past the limit for one unit, before that fills the memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.unit_bytes: int | None = None  # None between units.

    def read(self, size: int = -1) -> bytes:
        if (self.unit_bytes or 0) > MOST_UNIT_BYTES:
            raise ValueError(f"a segment is over the limit of {MOST_UNIT_BYTES // 2**20} MB")
        content = self._file.read(size)
        if self.unit_bytes is not None:
            self.unit_bytes += len(content)
        return content


def units(path: StrPath, names: Container[str]) -> Iterator[tuple[Element, list[Element]]]:
    """Stream the elements of an XML file that have one of `names`, each with its ancestors.

    A file that declares entities is refused.
    """
    try:
        with xopen(os.fspath(path), "rb", threads=0) as file:
            yield from _units(_Limited(file), names)
    except DefusedXmlException as error:
        raise FluinadError(f"{path} declares XML entities, which are never expanded") from error
    except Exception as error:  # The parser and each decompressor have errors of their own.
        if os.path.isfile(path) and not os.path.getsize(path):
            raise FluinadError(f"{path} is empty") from error
        raise FluinadError(f"cannot read {path} as XML: {error}") from error


def _units(file: _Limited, names: Container[str]) -> Iterator[tuple[Element, list[Element]]]:
    opened: list[Element] = []
    unit: Element | None = None
    for event, element in iterparse(file, ("start", "end")):
        if event == "start":
            _descend(opened, element)
            unit = _unit_from(element, unit, names, file)
            continue
        opened.pop()
        if unit is not None and element is unit:
            yield unit, opened
            unit = file.unit_bytes = None
        if unit is None and opened:
            opened[-1].remove(element)


def _descend(opened: list[Element], element: Element) -> None:
    opened.append(element)
    if len(opened) > MOST_DEPTH:
        raise ValueError(f"its tags are nested deeper than the limit of {MOST_DEPTH}")


def _unit_from(
    element: Element, unit: Element | None, names: Container[str], file: _Limited
) -> Element | None:
    """The unit that is open once `element` starts. A unit or segment restarts the byte count."""
    if unit is None and name_of(element) in names:
        file.unit_bytes = 0
        return element
    if unit is not None and name_of(element) == "segment":
        file.unit_bytes = 0
    return unit


def _is_deleted(element: Element) -> bool:
    """Whether it is a deletion that Trados or memoQ tracks."""
    is_memoq = any(key.endswith("tctype") and value == "del" for key, value in element.items())
    return is_memoq or element.get("mtype", "").endswith("-deleted")


def is_bare_tags(segment: Element) -> bool:
    """Whether an XML segment holds only inline formatting tags, and no text to translate."""
    if (segment.text or "").strip() or any((child.tail or "").strip() for child in segment):
        return False
    return all(name_of(c) in _CODES or _is_deleted(c) or is_bare_tags(c) for c in segment)


class Inline:
    """Turns a TMX or XLIFF unit's segments into text, numbering inline tags alike in each one."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._closing: dict[str, str] = {}  # For each tag that is open in the present segment.
        self._unnamed = 0

    def text(self, segment: Element) -> str:
        """A segment's text. A tag that holds a code which the checks know becomes that code."""
        self._closing, self._unnamed = {}, 0
        return self._inside(segment)

    def _number(self, element: Element) -> int:
        name = _first_attribute(element, "x", "id", "i")
        if not name:
            self._unnamed += 1
            name = f" {self._unnamed}"
        return self._numbers.setdefault(name, len(self._numbers) % 99 + 1)

    def _inside(self, element: Element) -> str:
        parts = (self._tag(child) + (child.tail or "") for child in element)
        return (element.text or "") + "".join(parts)

    def _tag(self, element: Element) -> str:
        name = name_of(element)
        if name == "cp" or _is_deleted(element):
            return ""
        if name in _AROUND_TEXT:
            number = self._number(element)
            return f"<g{number}>{self._inside(element)}</g{number}>"
        if name not in _CODES:
            return self._inside(element)
        partner = _first_attribute(element, "i", "rid", "startRef", "id")
        if name in _CLOSING and partner in self._closing:
            return self._closing.pop(partner)
        prose, known = split_verbatim(element.text or "")
        if known and not prose.strip():
            return element.text or ""
        number = self._number(element)
        if name in _OPENING:
            self._closing[partner] = f"</g{number}>"
            return f"<g{number}>"
        return f"<x{number}/>"


def _first_attribute(element: Element, *names: str) -> str:
    return next(filter(None, map(element.get, names)), "")
