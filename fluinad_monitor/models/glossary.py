"""The user's terms: what each source term must be translated as."""

import logging
from collections import defaultdict
from functools import cache
from itertools import chain
from pathlib import Path

from fluinad_monitor.formats import Stored
from fluinad_monitor.linguistics.language import language_of
from fluinad_monitor.models.kind import Fitting, ModelKind
from fluinad_monitor.readers.term_bases import read_terms
from fluinad_monitor.storage import read_json, write_json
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
        self.translations: defaultdict[str, list[str]] = defaultdict(list)
        for source, target in pairs:
            self.translations[source].append(target)
        self.synonyms: defaultdict[str, list[str]] = defaultdict(list)
        for source, target in pairs:
            self.synonyms[target] += self.translations[source]
        self.finder = cache(self._finder)

    def _finder(self, language: str | None, *, of_sources: bool) -> TermFinder:
        terms = self.translations if of_sources else self.synonyms
        return TermFinder(terms, language, _SHORTEST_PARTS[of_sources])


def _fit(fitting: Fitting) -> tuple[Glossary, Stored]:
    rows, named, path = fitting.text.rows, fitting.options.language, fitting.options.glossary or ""
    has_source = len(rows[0]) > 1
    source = language_of([row[0] for row in rows]) if has_source else None
    target = (named and language_code(named)) or language_of([row[-1] for row in rows])
    variety = named if named and language_code(named) else target
    glossary = Glossary(pairs := read_terms(path, (source, variety)))
    write_json(fitting.folder / _FILE, pairs)
    finder = glossary.finder(source if has_source else target, of_sources=has_source)
    held_out = fitting.text.held_out.pairs if has_source else zip(fitting.text.held_out.targets)
    if not any(
        finder.find(row[0], nested=False) for row in chain(held_out, rows[:_LINES_TO_SEARCH])
    ):
        first, side = pairs[0][not has_source], "sources" if has_source else "text"
        log.warning(
            f"none of the {len(pairs):,} terms of {path}, such as “{first[:60]}”, occurs in the "
            f"{side}; check its languages, and which column is which"
        )
    return glossary, {"terms": len(pairs)}


def _load(folder: Path, settings: Stored, device: str) -> Glossary:
    return Glossary(read_json(folder / _FILE))


GLOSSARY = ModelKind(
    "glossary",
    "reading the glossary",
    _fit,
    _load,
    wanted=lambda fitting: fitting.options.glossary,
    supplied=lambda options: True,
)
