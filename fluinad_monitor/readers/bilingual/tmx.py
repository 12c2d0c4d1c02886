"""Translation memories in TMX."""

from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element

from fluinad_monitor.readers.bilingual.format import BilingualFormat, BilingualRecord, File
from fluinad_monitor.readers.bilingual.markup import (
    Inline,
    children,
    is_bare_tags,
    language_of,
    name_of,
    root_of,
    units,
)
from fluinad_monitor.readers.varieties import variety_of


def _records(file: File) -> Iterator[BilingualRecord]:
    source = variety_of("")
    for unit, _ in units(file.path, ("header", "tu")):
        if name_of(unit) == "header":
            source = variety_of(unit.get("srclang", ""))
            continue
        variants = list(filter(language_of, children(unit, "tuv")))
        varieties = {variant: variety_of(language_of(variant)) for variant in variants}
        variants.sort(key=lambda v: (varieties[v].language != source[0], varieties[v] != source))
        yield BilingualRecord(tuple(map(language_of, variants)), partial(_text, variants, Inline()))


def _text(variants: list[Element], inline: Inline, index: int) -> str:
    segments = children(variants[index], "seg")
    if index and all(map(is_bare_tags, segments)):
        return ""
    return " ".join(map(inline.text, segments))


TMX = BilingualFormat(
    ("tmx",), lambda file: root_of(file.head) == "tmx", lambda file: partial(_records, file)
)
