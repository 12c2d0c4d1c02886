"""The user's terms: what each source term must be translated as."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path

from fluinad_monitor.formats import Stored
from fluinad_monitor.linguistics.language import language_of
from fluinad_monitor.models.kind import Fitting, ModelKind
from fluinad_monitor.readers.bilingual.format import Tags
from fluinad_monitor.readers.term_bases import read_terms
from fluinad_monitor.storage import StrPath, digest, read_json, write_json
from fluinad_monitor.text.language_codes import language_code
from fluinad_monitor.text.terms import TermFinder

log = logging.getLogger(__name__)

_FILE = "glossary.json"
# In a compound. A short source term there often means something else, as `Hand` in `Handschuh`.
_SHORTEST_PARTS = {True: 6, False: 4}
_LINES_TO_SEARCH = 20_000


class Glossary:
    """A list of source terms, each with its allowed translations."""

    def __init__(self, pairs: list[list[str]]) -> None:
        self.pairs = pairs
        self.translations: defaultdict[str, list[str]] = defaultdict(list)
        for source, target in pairs:
            self.translations[source].append(target)
        self.synonyms: defaultdict[str, list[str]] = defaultdict(list)
        for source, target in pairs:
            self.synonyms[target] += self.translations[source]
        self.finder = cache(self._finder)

    @property
    def settings(self) -> Stored:
        """What a profile notes of a glossary that is given to one call, and so is in no file."""
        return {"terms": len(self.pairs), "digest": digest(self.pairs)}

    def _finder(self, language: str | None, *, of_sources: bool) -> TermFinder:
        terms = self.translations if of_sources else self.synonyms
        return TermFinder(terms, language, _SHORTEST_PARTS[of_sources])


def read_glossary(
    path: StrPath, languages: Tags, lines: Sequence[str], *, are_sources: bool
) -> Glossary:
    """Read a glossary file, and warn if none of its terms occurs in the given lines of text.

    `are_sources` says whether `lines` are in the source or the target language.
    """
    glossary = Glossary(read_terms(path, languages))
    language = languages[0 if are_sources else 1]
    finder = glossary.finder(language and language_code(language), of_sources=are_sources)
    if not any(finder.find(line, nested=False) for line in lines[:_LINES_TO_SEARCH]):
        first = glossary.pairs[0][0 if are_sources else 1]
        side = "sources" if are_sources else "text"
        log.warning(
            f"none of the {len(glossary.pairs):,} terms of {path}, such as “{first[:60]}”, occurs "
            f"in the {side}; check its languages, and which column is which"
        )
    return glossary


def _fit(fitting: Fitting) -> tuple[Glossary, Stored]:
    rows, named, path = fitting.text.rows, fitting.options.language, fitting.options.glossary or ""
    has_source = len(rows[0]) > 1
    source = language_of([row[0] for row in rows]) if has_source else None
    target = named if named and language_code(named) else language_of([row[-1] for row in rows])
    held_out = fitting.text.held_out.pairs if has_source else zip(fitting.text.held_out.targets)
    lines = [row[0] for row in chain(held_out, rows)]
    glossary = read_glossary(path, (source, target), lines, are_sources=has_source)
    write_json(fitting.folder / _FILE, glossary.pairs)
    return glossary, {"terms": len(glossary.pairs)}


def _load(folder: Path, settings: Stored, device: str) -> Glossary:
    return Glossary(read_json(folder / _FILE))


GLOSSARY = ModelKind(
    "glossary",
    "reading the glossary",
    _fit,
    _load,
    wanted=lambda fitting: fitting.options.glossary,
    supplied=lambda options: True,
    signature=lambda settings, files: settings.get("digest") or files("glossary"),
)
