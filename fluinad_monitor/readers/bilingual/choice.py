"""Choosing the two languages to take from a bilingual or multilingual file."""

from collections.abc import Collection, Sequence
from itertools import permutations
from typing import NamedTuple

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.readers.bilingual.format import Tags
from fluinad_monitor.readers.varieties import Variety, matching_tags, variety_of
from fluinad_monitor.storage import StrPath

RecordTags = tuple[str | None, ...]
_TAGS_TO_NAME = 12


class LanguageChoice(NamedTuple):
    """The source and target language chosen from a multilingual file, and where each is found."""

    tags: Tags
    indexes: dict[RecordTags, tuple[int, int]]  # A record that lacks either language has none.


def choose_languages(
    path: StrPath, seen: Collection[RecordTags], wanted: Sequence[str] | None
) -> LanguageChoice:
    """Choose a multilingual file's source and target language: `wanted`, or else its only two.

    `seen` has the language tags of the file's records.
    """
    # A record of one language does not show which language is the source.
    ordered = sorted(seen, key=lambda tags: len(tags) < 2)
    known = list(dict.fromkeys(tag for tags in ordered for tag in tags if tag))
    if wanted:
        sources, targets = _as_wanted(path, known, wanted)
        names: Tags = (wanted[0], wanted[1])
    else:
        sources, targets = _only_two(path, known, ordered)
        names = (next(iter(sources), None), next(iter(targets), None))
    indexes = {}
    for tags in seen:
        choices = _indexes(tags, sources, targets)
        if len({(variety_of(tags[s] or ""), variety_of(tags[t] or "")) for s, t in choices}) > 1:
            raise _question(path, known)
        if choices:
            indexes[tags] = choices[0]
    if indexes:
        return LanguageChoice(names, indexes)
    if wanted and not (sources and targets):
        lacking = " and ".join(w for w, t in zip(wanted, (sources, targets), strict=True) if not t)
        raise FluinadError(
            f"{path} lacks the language {lacking}; its languages are {_listed(known)}"
        )
    raise FluinadError(f"{path} has no segment in two languages; it has {_listed(known)}")


def _as_wanted(
    path: StrPath, known: list[str], wanted: Sequence[str]
) -> tuple[list[str], list[str]]:
    """A bare code takes every region of its language, but two scripts are never mixed."""
    sources, targets = (matching_tags(tag, known) for tag in wanted)
    if set(sources) & set(targets):  # As from `en` into `en-GB`.
        sources = [tag for tag in sources if tag not in targets[:1]]
        targets = [tag for tag in targets if tag not in sources]
    for tags in (sources, targets):
        if len({variety_of(tag).script for tag in tags}) > 1:
            raise _question(path, known)
    return sources, targets


def _only_two(
    path: StrPath, known: list[str], seen: Sequence[RecordTags]
) -> tuple[list[str], list[str]]:
    varieties: dict[Variety, list[str]] = {}
    for tag in known:
        varieties.setdefault(variety_of(tag), []).append(tag)
    groups = list(varieties.values())
    if len(groups) == 1 and len(known) == 2 and tuple(known) in seen:  # As `en` into `en-US`.
        groups = [known[:1], known[1:]]
    has_unnamed_source = any(tags[0] is None and any(tags) for tags in seen if tags)
    if has_unnamed_source and not any(len(tags) > 1 and all(tags) for tags in seen):
        groups.insert(0, [])
    if len(groups) > 2:
        raise _question(path, known)
    groups += [[], []]
    return groups[0], groups[1]


def _indexes(tags: RecordTags, sources: list[str], targets: list[str]) -> list[tuple[int, int]]:
    """Each way to take a source and a target from a record. An unnamed language is either."""
    choices = [
        (source, target)
        for source, target in permutations(range(len(tags)), 2)
        if tags[source] in (None, *sources) and tags[target] in (None, *targets)
    ]
    return [
        (source, target) for source, target in choices if tags[source] and tags[target]
    ] or choices


def _listed(tags: Sequence[str]) -> str:
    return ", ".join(tags[:_TAGS_TO_NAME]) or "none that is named"


def _question(path: StrPath, known: Sequence[str]) -> FluinadError:
    return FluinadError(
        f"{path} has the languages {_listed(known)}; name two with --pair SOURCE TARGET"
    )
