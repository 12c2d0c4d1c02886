"""Localisation files in XLIFF 1.2 and 2."""

from collections.abc import Iterator, Sequence
from functools import partial
from xml.etree.ElementTree import Element

from fluinad_monitor.readers.bilingual.format import BilingualFormat, BilingualRecord, File, Tags
from fluinad_monitor.readers.bilingual.markup import (
    Inline,
    children,
    is_bare_tags,
    language_of,
    name_of,
    root_of,
    units,
)

_UNITS = ("trans-unit", "unit")
_ATTRIBUTES = (("source-language", "srcLang"), ("target-language", "trgLang"))
_UNTRANSLATED_STATES = {"new", "needs-translation", "needs-l10n", "initial"}


def _tags(unit: Element, above: Sequence[Element]) -> Tags:
    source, target = (
        next((e.get(name) for e in above for name in names if e.get(name)), None)
        for names in _ATTRIBUTES
    )
    target = target or "".join(map(language_of, children(unit, "target")[:1])) or None
    return source, None if target == source else target


def _marked_sentences(sides: list[Element]) -> dict[str | None, Element]:
    marks = (mark for side in sides for mark in side.iter() if name_of(mark) == "mrk")
    return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}


def _segments(part: Element) -> list[tuple[Element, Element | None]]:
    """Each source with its target. Version 1.2 marks a unit's sentences in `seg-source`."""
    targets = children(part, "target")
    sentences = _marked_sentences(children(part, "seg-source"))
    translations = _marked_sentences(targets)
    if sentences and (translations or not targets):
        return [(source, translations.get(name)) for name, source in sentences.items()]
    return [(source, next(iter(targets), None)) for source in children(part, "source")]


def _records(file: File) -> Iterator[BilingualRecord]:
    """A segment that is not translated yet stays, so that the lines are in step with an output."""
    for unit, above in units(file.path, _UNITS):
        marks = [element.get("translate") for element in (*above, unit) if element.get("translate")]
        if marks[-1:] == ["no"]:
            continue
        tags = _tags(unit, above)
        for part in children(unit, "segment") or [unit]:
            states = {element.get("state") for element in (part, *children(part, "target"))}
            for source, target in _segments(part):
                is_draft = target is None or is_bare_tags(target)
                is_draft = is_draft or not states.isdisjoint(_UNTRANSLATED_STATES)
                yield BilingualRecord(tags, partial(_text, (source, target), Inline()), is_draft)


def _text(sides: Sequence[Element | None], inline: Inline, index: int) -> str:
    side = sides[index]
    return "" if side is None else inline.text(side)


XLIFF = BilingualFormat(
    ("xlf", "xliff", "sdlxliff", "mqxliff", "mxliff"),
    lambda file: root_of(file.head) == "xliff",
    lambda file: partial(_records, file),
)
