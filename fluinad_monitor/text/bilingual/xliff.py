"""Localisation files in XLIFF 1.2 and 2."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.bilingual.format import Format, Tags, best_match, two_of
from fluinad_monitor.text.bilingual.markup import (
    Inline,
    children,
    language_of,
    name_of,
    root_of,
    units,
)

_UNITS = ("trans-unit", "unit")
_ATTRIBUTES = (("source-language", "srcLang"), ("target-language", "trgLang"))


def _own_tags(unit: Element, above: Sequence[Element]) -> list[str]:
    source, target = (
        next((e.get(name, "") for e in above for name in names if e.get(name)), "")
        for names in _ATTRIBUTES
    )
    return [source, target or "".join(map(language_of, children(unit, "target")[:1]))]


def _languages(path: StrPath, wanted: Sequence[str] | None) -> Tags:
    tags = list({tag: None for found in units(path, _UNITS) for tag in _own_tags(*found) if tag})
    if len(tags) < 2:  # The target's is optional.
        return (wanted[0], wanted[1]) if wanted else (tags[0] if tags else None, None)
    return two_of(path, tags, wanted)


def _segments(unit: Element) -> Iterator[tuple[Element, Element | None]]:
    """In version 1.2, a unit's own division into sentences is marked in `seg-source`."""

    def marks(sides: list[Element]) -> dict[str | None, Element]:
        inside = (one for side in sides for one in side.iter() if name_of(one) == "mrk")
        return {one.get("mid"): one for one in inside if one.get("mtype") == "seg"}

    for part in children(unit, "segment") or [unit]:
        targets = children(part, "target")
        theirs, ours = marks(children(part, "seg-source")), marks(targets)
        if theirs and (ours or not targets):
            yield from ((source, ours.get(name)) for name, source in theirs.items())
        else:
            yield from ((one, next(iter(targets), None)) for one in children(part, "source"))


def _pairs(path: StrPath, tags: Tags) -> Iterator[tuple[str, str]]:
    """A segment that is not translated yet has a blank target, so that the lines stay in step."""
    for unit, above in units(path, _UNITS):
        marked = [one.get("translate") for one in (*above, unit) if one.get("translate")]
        own = _own_tags(unit, above)
        fits = [
            not (one and tag) or best_match(tag, [one]) for tag, one in zip(tags, own, strict=True)
        ]
        is_turned = not all(fits) and all(map(best_match, tags, ([one] for one in own[::-1])))
        if marked[-1:] != ["no"] and (all(fits) or is_turned):
            for source, target in _segments(unit):
                inline = Inline()
                pair = inline.text(source), "" if target is None else inline.text(target)
                yield (pair[1], pair[0]) if is_turned else pair


XLIFF = Format(lambda path, head, alone: root_of(head) == "xliff", _languages, _pairs)
