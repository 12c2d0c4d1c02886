"""Finding the columns of text, and their languages, from the titles in a table's header."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from babel import Locale
from babel.core import get_global

from fluinad_monitor.text.language_codes import language_code

_TARGETS = {"target", "tgt", "trg"}
SIDES = ({"source", "src"}, _TARGETS | {"translation"})
# These name a side only where no title has one of the usual words.
_OTHER_SOURCES = {"input", "inputs", "original", "prompt", "msgid", "sources", "sentence1"}
_OTHER_SOURCES |= {"quelle", "quelltext", "ausgangstext", "origen", "原文"}
_REFERENCES = {
    "reference",
    "ref",
    "translated",
    "msgstr",
    "targets",
    "sentence2",
    "completion",
    "pe",
}
_REFERENCES |= {"ziel", "zieltext", "übersetzung", "cible", "traduction", "destino", "traducción"}
_REFERENCES |= {"訳文", "译文"}
_OUTPUTS = {"output", "outputs", "hypothesis", "hyp", "prediction", "mt"}
_LANGUAGE_WORDS = {"language", "lang", "locale"}
_FILLERS = {"term", "terms", "text", "segment", "string", "sentence", "name", "code"}
_SIDE_WORDS = _OTHER_SOURCES.union(_REFERENCES, _OUTPUTS, *SIDES)
_NUMBERING = ("id", "no", "nr")  # Beside two languages, not Indonesian, Norwegian or Ndebele.
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_LONGEST_TITLE = 80


class Heading(NamedTuple):
    """What a table column's title says of the column: its role, such as source, and language."""

    role: str = ""  # A word such as `source` or `output`.
    tag: str | None = None
    names_language: bool = False  # As `source_lang` does, whose cells may be codes and not text.
    is_text: bool = False  # It is no more than `text` or the like.


class Columns(NamedTuple):
    """The positions and languages of a table's source and translation columns, source first."""

    indexes: tuple[int, ...]
    tags: tuple[str | None, ...]
    tag_indexes: tuple[int | None, ...] = ()  # The columns that name each row's two languages.

    def texts_in(self, cells: Sequence[str]) -> list[str]:
        """A row's texts, with the source first."""
        return [_cell(cells, index) for index in self.indexes]

    def tags_in(self, cells: Sequence[str]) -> tuple[str | None, ...]:
        """The language tags of a row's texts, from the header or from the row's own cells."""
        if not self.tag_indexes:
            return self.tags
        source, target = (
            heading(_cell(cells, index)).tag or _cell(cells, index) or tag
            for index, tag in zip(self.tag_indexes, self.tags, strict=True)
        )
        return source, None if source == target else target


def _cell(cells: Sequence[str], index: int | None) -> str:
    return cells[index] if index is not None and index < len(cells) else ""


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", text).lower())


@cache
def _languages() -> dict[str, str]:
    """Each language's tag by its codes, by its name in English, and by its names in some others."""
    tags: dict[str, str] = {}
    for locale in map(Locale, ("de", "es", "fr", "it", "ja", "nl", "pl", "pt", "ru", "zh", "en")):
        for tag, name in locale.languages.items():
            tags[" ".join(_words(name))] = str(tag).replace("_", "-")
    aliases = (code for code in get_global("language_aliases") if len(code) == 3)
    codes = [*(code for code in aliases if len(language_code(code) or "") == 2), "tl"]
    codes += [str(code) for code in Locale("en").languages if "_" not in str(code)]
    return tags | {code: code for code in codes}


@cache
def _subtags() -> dict[str, str]:
    """Each script's and region's subtag, by itself and by its name in English."""
    names = {**Locale("en").scripts, **Locale("en").territories}
    by_name = {" ".join(_words(name)): str(code) for code, name in names.items()}
    return by_name | {str(code).lower(): str(code) for code in names} | {"uk": "GB"}


def _tag_of(words: Sequence[str]) -> str | None:
    """The tag for a language's code or name, which a script and a region may follow."""
    for length in range(len(words), 0, -1):
        language, rest = _languages().get(" ".join(words[:length])), words[length:]
        parts = [" ".join(rest)] if " ".join(rest) in _subtags() else rest
        if language and all(part in _subtags() for part in parts):
            return "-".join([language, *(_subtags()[part] for part in parts)])
    return None


@lru_cache(1024)
def heading(title: str) -> Heading:
    """Parse a table column's title into a role, such as source, and a language tag.

    A column of notes has neither.

    >>> [heading(title)[:2] for title in ("Source (de-DE)", "Note [en]", "Chinese (Traditional)")]
    [('source', 'de-DE'), ('', None), ('', 'zh-Hant')]
    """
    if len(title) > _LONGEST_TITLE:
        return Heading()
    words = _words(_BRACKETS.sub(" ", title))
    role = next((word for word in words if word in _SIDE_WORDS), "")
    name = [word for word in words if word not in _FILLERS | _LANGUAGE_WORDS and word != role]
    notes = list(map(_words, _BRACKETS.findall(title)))
    tag = _tag_of(name)
    if name and not tag:
        return Heading()
    # Brackets hold a region, as in `French (Canada)`, or the whole tag, as in `French (fr-CA)`.
    refined = (_tag_of([*name, *note]) or _tag_of(note) for note in notes)
    tag = next(filter(None, refined), tag)
    if words == ["mt"]:
        tag = "mt"  # Maltese, if there is no source beside it.
    is_text = bool(words) and not (role or name)
    return Heading(role, tag, not _LANGUAGE_WORDS.isdisjoint(words), is_text)


@lru_cache(256)
def columns_of(header: tuple[str, ...], *, is_output: bool = False) -> Columns | None:
    """Find a table's source and translation columns from its header row, or None if unclear.

    In a system's output, a column such as `prediction` goes before one such as `target`.
    """
    titles = list(map(heading, header))
    target_words = [_TARGETS, _REFERENCES | {"translation"}, _OUTPUTS]
    if is_output:
        target_words = [_OUTPUTS, {"translation"}, _TARGETS, _REFERENCES]
    source = _only_column(titles, [SIDES[0], _OTHER_SOURCES])
    target = _only_column(titles, target_words)
    languages = _language_columns(header, titles, has_source=source is not None)
    if source is not None and target is not None and not (titles[source].tag and languages[1:]):
        return _two_columns(titles, source, target)
    if len({titles[index].tag for index in languages}) > 1:
        return _many_columns(titles, source, languages)
    if source is not None and languages and source not in languages:
        return _two_columns(titles, source, languages[0])
    texts = [index for index, title in enumerate(titles) if title.is_text and not title.tag]
    others = [index for index in texts or languages if index != target]
    if target is not None and len(others) == 1:
        return _two_columns(titles, others[0], target)
    return None


def _only_column(titles: Sequence[Heading], word_sets: Sequence[set[str]]) -> int | None:
    """The only column whose title has a word of a set. The first set that any title has decides.

    A title such as `Source language` is over text only if no other column can be.
    """
    about_language = [title.names_language and not title.tag for title in titles]
    has_other_text = len(titles) > 3 or any(title.is_text for title in titles)
    for is_about_language in (False,) if has_other_text else (False, True):
        candidates = [
            n for n, is_about in enumerate(about_language) if is_about == is_about_language
        ]
        for words in word_sets:
            matching = [index for index in candidates if titles[index].role in words]
            if matching:
                return matching[0] if len(matching) == 1 else None
    return None


def _language_columns(
    header: Sequence[str], titles: Sequence[Heading], *, has_source: bool
) -> list[int]:
    """The columns that name a language, the source's first. `ID`, `No.` and `MT` seldom do."""
    indexes = [n for n, title in enumerate(titles) if title.tag]
    if has_source:
        indexes = [index for index in indexes if titles[index].role != "mt"]
    numbering = {index for index in indexes if header[index].lower() == "id" and len(indexes) <= 3}
    if header and " ".join(_words(header[0])) in _NUMBERING:
        numbering.add(0)
    if len(indexes) != 2 or len(header) != 2:
        indexes = [index for index in indexes if index not in numbering]
    return sorted(indexes, key=lambda index: titles[index].role not in SIDES[0])


def _many_columns(titles: Sequence[Heading], source: int | None, languages: list[int]) -> Columns:
    """Several languages' columns. Beside English, one titled `source` only names a corpus."""
    has_english = any(language_code(titles[index].tag or "") == "en" for index in languages)
    if source is not None and source < min(languages) and not has_english:
        languages = [source, *languages]
    return Columns(tuple(languages), tuple(titles[index].tag for index in languages))


def _two_columns(titles: Sequence[Heading], source: int, target: int) -> Columns:
    codes = [
        index
        for index, title in enumerate(titles)
        if title.names_language and not title.tag and index not in (source, target)
    ]
    tag_indexes = tuple(
        next((index for index in codes if titles[index].role in words), None) for words in SIDES
    )
    tags = tuple(None if titles[i].role == "mt" else titles[i].tag for i in (source, target))
    return Columns((source, target), tags, tag_indexes if codes else ())
