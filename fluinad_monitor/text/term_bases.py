"""Reading a glossary: TBX, a workbook, or CSV as the usual tools export it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from xml.etree.ElementTree import Element

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.bilingual.format import Tags, best_match
from fluinad_monitor.text.bilingual.markup import language_of, name_of, root_of, units
from fluinad_monitor.text.sheets import SIDES, language_columns, rows_of, side_columns
from fluinad_monitor.text.terms import term_words

_HEADERS = {"term"}.union(*SIDES)
_NOT_TO_USE = re.compile(r"deprecated|superseded|forbidden|obsolete|not ?_?recommended", re.I)

Pair = tuple[str, str]


def read_terms(path: StrPath, languages: Tags = (None, None)) -> list[list[str]]:
    """Each source term with each of its translations. `languages` are those of the text."""
    head = b""
    with suppress(OSError), open(path, "rb") as file:  # Reading says what is wrong.
        head = file.read(2**14) if file.seekable() else head
    read = _from_tbx if root_of(head) in ("martif", "tbx") else _from_table
    if not (pairs := sorted(set(read(path, languages)))):
        raise FluinadError(f"{path} has no terms in both languages")
    return list(map(list, pairs))


def _chosen(path: StrPath, tags: Sequence[str], languages: Tags) -> tuple[str, str]:
    """Where the text's language is not known, it is the one that is left."""
    found = [best_match(code, tags) for code in languages]
    left = [tag for tag in tags if tag not in found]
    lacks = [code for code, tag in zip(languages, found, strict=True) if code and not tag]
    if lacks or len(left) != found.count(None) > 0:
        need = f"the text needs {' and '.join(lacks)}" if lacks else "it is unclear which are meant"
        raise FluinadError(
            f"{path} has terms in {', '.join(tags[:12])}, but {need}; give the training text's "
            "--source and its --language, or keep two columns, headed source and target"
        )
    source, target = (tag or left.pop(0) for tag in found)
    return source, target


def _from_tbx(path: StrPath, languages: Tags) -> Iterator[Pair]:
    entries = []
    for concept, _ in units(path, ("termEntry", "conceptEntry")):
        sections = (one for one in concept if name_of(one) in ("langSet", "langSec"))
        entries.append({language_of(one): list(_terms_in(one)) for one in sections})
    if tags := list({tag: None for entry in entries for tag in entry}):
        source, target = _chosen(path, tags, languages)
        for entry in entries:
            yield from product(
                *(entry.get(best_match(t, [*entry]) or "", ()) for t in (source, target))
            )


def _terms_in(section: Element) -> Iterator[str]:
    """All but those that the term base warns against."""
    for group in section:
        notes = (one.text or "" for one in group.iter() if name_of(one) == "termNote")
        if not any(map(_NOT_TO_USE.match, notes)):
            terms = ("".join(one.itertext()) for one in group.iter() if name_of(one) == "term")
            yield from (" ".join(term.split()) for term in terms if term_words(term))


def _from_table(path: StrPath, languages: Tags) -> Iterator[Pair]:
    rows = [row for row in rows_of(path) if not row[1][0].startswith("# ")]
    first = next((place for place, (_, cells) in enumerate(rows) if len(cells) > 1), None)
    if first is None:
        raise FluinadError(
            f"{path} needs a source term and a target term on each line, with a tab, comma or "
            "semicolon between them"
        )
    rows = rows[first:]  # What stands above the table is its title.
    header, by_language = rows[0][1], language_columns(rows[0][1])
    if len(header) == 2 and not any(best_match(code, [*by_language]) for code in languages):
        by_language = by_language if max(map(len, header)) > 2 else {}  # `it, es` may be terms.
    if by_language:
        columns = [by_language[tag] for tag in _chosen(path, list(by_language), languages)]
    else:
        used = sorted({n for _, cells in rows for n, cell in enumerate(cells) if cell})
        columns = side_columns(header) or [*used, used[-1] + 1][:2]
    pairs = [(line, [(cells[n:] or [""])[0] for n in columns]) for line, cells in rows]
    if by_language or _is_header(pairs[0][1]):
        del pairs[0]
    if not pairs:
        raise FluinadError(f"{path} has a header, and no terms")
    for line, (source, target) in pairs:
        if term_words(source) and term_words(target):
            yield source, target
        elif not by_language:  # A term base need not have each term in each language.
            raise FluinadError(f"line {line} of {path} lacks a source term or a target term")


def _is_header(pair: list[str]) -> bool:
    return all(_HEADERS.intersection(term_words(cell.replace("_", " "))) for cell in pair)
