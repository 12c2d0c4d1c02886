"""The user's terms: what each source term must be translated as."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Stored
from fluinad_monitor.models.kind import Fitting, ModelKind
from fluinad_monitor.storage import StrPath, read_json, write_json
from fluinad_monitor.text.lines import read_lines
from fluinad_monitor.text.terms import TermFinder, term_words

_FILE = "glossary.json"
_DELIMITERS = "\t;,"
_SIDES = ({"source", "src"}, {"target", "tgt", "trg", "translation"})
# In a compound. A short source term there often means something else, as `Hand` in `Handschuh`.
_SHORTEST_PARTS = {True: 6, False: 4}
_HEADERS = {"term"}.union(*_SIDES)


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


def read_terms(path: StrPath) -> list[list[str]]:
    """Two columns of a CSV or TSV file. Each translation of a term has a row."""
    lines = [f"{line}\n" for line in read_lines(path)]
    tables = [list(_rows(path, lines, delimiter)) for delimiter in _DELIMITERS]
    rows = max(tables, key=lambda table: sum(len(cells) > 1 for _, cells in table))
    first = next((place for place, (_, cells) in enumerate(rows) if len(cells) > 1), None)
    if first is None:
        raise FluinadError(
            f"{path} needs a source term and a target term on each line, with a tab, comma or "
            "semicolon between them"
        )
    rows = rows[first:]  # What stands above the table is its title.
    columns = _columns([cells for _, cells in rows])
    pairs = [(number, [(cells[n:] or [""])[0] for n in columns]) for number, cells in rows]
    if _is_header(pairs[0][1]):
        del pairs[0]
    for number, pair in pairs:
        if not all(map(term_words, pair)):
            raise FluinadError(f"line {number} of {path} lacks a source term or a target term")
    if not pairs:
        raise FluinadError(f"{path} has a header, and no terms")
    return [list(pair) for pair in sorted({tuple(pair) for _, pair in pairs})]


def _rows(path: StrPath, lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [" ".join(cell.split()) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not cells[0].startswith(("# ", "sep=")):
                yield reader.line_num, cells
    except csv.Error as error:
        raise FluinadError(f"line {reader.line_num} of {path} is not CSV: {error}") from error


def _columns(table: list[list[str]]) -> list[int]:
    """Those that the header names as source and target, or else the first two that are in use."""
    header = [set(term_words(cell.replace("_", " "))) for cell in table[0]]
    named = [
        [n for n, words in enumerate(header) if words & side and words <= _HEADERS | {"text"}]
        for side in _SIDES
    ]
    if all(named) and named[0][0] != named[1][0]:
        return [places[0] for places in named]
    used = sorted({n for cells in table for n, cell in enumerate(cells) if cell})
    return [*used, used[-1] + 1][:2]


def _is_header(pair: list[str]) -> bool:
    """Any other header, such as `German, English`, is a term that does no harm."""
    return all(_HEADERS.intersection(term_words(cell.replace("_", " "))) for cell in pair)


def _fit(fitting: Fitting) -> tuple[Glossary, Stored]:
    pairs = read_terms(fitting.options.glossary or "")
    write_json(fitting.folder / _FILE, pairs)
    return Glossary(pairs), {"terms": len(pairs)}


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
