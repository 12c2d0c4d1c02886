"""Translation memories in TMX."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.bilingual.format import Format, Tags, best_match, tidy_tag, two_of
from fluinad_monitor.text.bilingual.markup import (
    Inline,
    children,
    language_of,
    name_of,
    root_of,
    units,
)


def _languages(path: StrPath, wanted: Sequence[str] | None) -> Tags:
    """It reads the whole file, since a third language may come late."""
    tags, source = dict[str, str](), None
    for unit, _ in units(path, ("header", "tu")):
        source = unit.get("srclang") if name_of(unit) == "header" else source
        for tag in filter(None, map(language_of, children(unit, "tuv"))):
            tags.setdefault(tidy_tag(tag), tag)
    first = best_match(source, list(tags.values()))
    return two_of(path, sorted(tags.values(), key=lambda tag: tag != first), wanted)


@lru_cache(256)
def _places(tags: Tags, present: tuple[str, ...]) -> tuple[int, int] | None:
    source = best_match(tags[0], present)
    target = best_match(tags[1], [tag for tag in present if tag != source])
    return (present.index(source), present.index(target)) if source and target else None


def _pairs(path: StrPath, tags: Tags) -> Iterator[tuple[str, str]]:
    """A unit that lacks either language is left out."""
    for unit, _ in units(path, ("tu",)):
        variants, inline = children(unit, "tuv"), Inline()
        if places := _places(tags, tuple(map(language_of, variants))):
            source, target = (
                " ".join(map(inline.text, children(variants[n], "seg"))) for n in places
            )
            yield source, target


TMX = Format(lambda path, head, alone: root_of(head) == "tmx", _languages, _pairs)
