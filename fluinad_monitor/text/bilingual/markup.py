"""Streaming XML in level memory, and turning inline tags into those that the checks know."""

import codecs
import os
import re
from collections.abc import Container, Iterator
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse
from xopen import xopen

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.verbatim import split_verbatim

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_ROOT = re.compile(
    r"(?s)\s*(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>)\s*)*<([\w:]+)"
)
_AROUND_TEXT = ("g", "pc", "hi")
_OPENING, _CLOSING, _ALONE = ("bpt", "bx", "sc"), ("ept", "ex", "ec"), ("ph", "x", "it", "ut")


def root_of(head: bytes) -> str:
    """The name of the outermost element, in a file that begins so."""
    is_wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    match = _ROOT.match(head.decode("utf-16" if is_wide else "utf-8-sig", "ignore"))
    return match[1].rpartition(":")[2].lower() if match else ""


def name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def language_of(element: Element) -> str:
    return element.get(_LANGUAGE) or element.get("lang") or ""


def children(element: Element, name: str) -> list[Element]:
    return [child for child in element if name_of(child) == name]


def units(path: StrPath, names: Container[str]) -> Iterator[tuple[Element, list[Element]]]:
    """Each whole element of those names, and those that it is in. Entities are refused."""
    above: list[Element] = []
    depth = 0  # Inside a unit.
    try:
        with xopen(os.fspath(path), "rb", threads=0) as file:
            for event, element in iterparse(file, ("start", "end")):
                if event == "start":
                    depth += bool(depth) or name_of(element) in names
                    above += [] if depth else [element]
                    continue
                if depth == 1:
                    yield element, above
                elif not depth:
                    above.pop()
                if not (depth := max(depth - 1, 0)) and above:
                    above[-1].remove(element)
    except DefusedXmlException as error:
        raise FluinadError(f"{path} declares XML entities, which are never expanded") from error
    except Exception as error:  # The parser and each decompressor have errors of their own.
        raise FluinadError(f"cannot read {path}: {error}") from error


class Inline:
    """One unit's inline tags, which get the same numbers in each of its languages."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def text(self, segment: Element) -> str:
        """A tag that holds a code which the checks know, such as `<b>`, becomes that code."""
        opened: dict[str, str] = {}
        unnamed = 0

        def number(element: Element) -> int:
            nonlocal unnamed
            if not (name := next(filter(None, map(element.get, ("x", "id", "i"))), None)):
                name = f" {(unnamed := unnamed + 1)}"
            return self._numbers.setdefault(name, len(self._numbers) % 99 + 1)

        def inside(element: Element) -> str:
            return (element.text or "") + "".join(tag(one) + (one.tail or "") for one in element)

        def tag(element: Element) -> str:
            name, code = name_of(element), element.text or ""
            partner = next(filter(None, map(element.get, ("i", "rid", "startRef", "id"))), "")
            if name in _AROUND_TEXT:
                return f"<g{(own := number(element))}>{inside(element)}</g{own}>"
            if name not in (*_OPENING, *_CLOSING, *_ALONE):
                return "" if name == "cp" else inside(element)
            prose, known = split_verbatim(code)
            if name in _CLOSING and partner in opened:
                return opened.pop(partner)
            if known and not prose.strip():
                return code
            if name in _OPENING:
                opened[partner] = f"</g{number(element)}>"
                return opened[partner].replace("/", "")
            return f"<x{number(element)}/>"

        return inside(segment)
