"""Reading a glossary: TBX, a workbook, or CSV as the usual tools export it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from xml.etree.ElementTree import Element

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.readers.bilingual.format import Tags
from fluinad_monitor.readers.bilingual.markup import language_of, name_of, root_of, units
from fluinad_monitor.readers.headers import SIDES, Columns
from fluinad_monitor.readers.lines import check_rereadable, ending_of, head_of
from fluinad_monitor.readers.sheets import Row, dialect_of
from fluinad_monitor.readers.tables import SheetTable, SheetTables
from fluinad_monitor.readers.varieties import matching_tags, variety_of
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.terms import term_words

_HEADERS = {"term"}.union(*SIDES)
_STATUS = re.compile(r"status|authori[sz]ation|usage$", re.I)
_NOT_TO_USE = re.compile(
    r"deprecated|superseded|forbidden|prohibited|obsolete|rejected|banned|not[ _-]?recommended"
    r"|do[ _-]?not[ _-]?use",
    re.I,
)
_YES = ("true", "yes", "1", "x")

Pair = tuple[str, str]


def read_terms(path: StrPath, languages: Tags = (None, None)) -> list[list[str]]:
    """Read a glossary (TBX, CSV or a workbook) as sorted [source term, translation] pairs.

    `languages` are the source and target language of the text being checked.
    """
    check_rereadable([path])
    is_tbx = root_of(head_of(path)) in ("martif", "tbx") or ending_of(path) == "tbx"
    read = _from_tbx if is_tbx else _from_tables
    pairs = {(" ".join(s.split()), " ".join(t.split())) for s, t in read(path, languages)}
    if not pairs:
        raise FluinadError(f"{path} has no terms in both languages")
    return list(map(list, sorted(pairs)))


def _chosen(path: StrPath, tags: Sequence[str], languages: Tags) -> list[list[str]]:
    """The source's tags and the target's. A language that is not known is the one that is left.

    A bare code such as `pt` allows the terms of each of its varieties.
    """
    side_tags = [_tags_for(code, tags) if code else [] for code in languages]
    left: defaultdict[str, list[str]] = defaultdict(list)
    for tag in tags:
        if variety_of(tag).language not in {
            variety_of(code).language for code in languages if code
        }:
            left[variety_of(tag).language].append(tag)
    lacks = [
        code for code, matching in zip(languages, side_tags, strict=True) if code and not matching
    ]
    if lacks or len(left) != side_tags.count([]) > 0:
        need = (
            f"the text needs {' and '.join(lacks)}" if lacks else "it is unclear which two to use"
        )
        raise FluinadError(
            f"{path} has terms in {', '.join(tags[:12])}, but {need}; give the training text's "
            "--source and its --language, or keep two columns, headed source and target"
        )
    others = iter(left.values())
    return [matching or next(others) for matching in side_tags]


def _tags_for(code: str, tags: Sequence[str]) -> list[str]:
    """The named variety if the glossary has it, or else every variety of the language."""
    language = variety_of(code).language
    named = matching_tags(code, tags) if code != language else []
    return named or [tag for tag in tags if variety_of(tag).language == language]


def _from_tbx(path: StrPath, languages: Tags) -> Iterator[Pair]:
    entries = []
    for concept, _ in units(path, ("termEntry", "conceptEntry")):
        sections = (child for child in concept if name_of(child) in ("langSet", "langSec"))
        entries.append([(language_of(s), term) for s in sections for term in _allowed_terms(s)])
    tags = list(dict.fromkeys(tag for entry in entries for tag, _ in entry))
    if tags:
        chosen = _chosen(path, tags, languages)
        for entry in entries:
            sources, targets = (
                [term for tag, term in entry if tag in side_tags] for side_tags in chosen
            )
            yield from product(sources, targets)


def _allowed_terms(section: Element) -> Iterator[str]:
    for group in section:
        if not any(_bans(_category(note), note.text or "") for note in group.iter()):
            terms = ("".join(e.itertext()) for e in group.iter() if name_of(e) == "term")
            yield from filter(term_words, terms)


def _category(note: Element) -> str:
    """TBX names a note by its `type` in the DCA style, and by its element in the DCT style."""
    category = note.get("type") or name_of(note)
    is_flag = _NOT_TO_USE.match(category)
    return "status" if name_of(note) == "termNote" and not is_flag else category


def _bans(category: str, value: str) -> bool:
    """Whether a term's note says not to use it, as a status or as a flag like `forbidden`."""
    if _NOT_TO_USE.match(category):
        return value.strip().lower() in _YES
    return bool(_STATUS.search(category) and _NOT_TO_USE.match(value.strip()))


def _from_tables(path: StrPath, languages: Tags) -> Iterator[Pair]:
    tables = SheetTables(path, dialect_of(path))
    if not tables:
        raise FluinadError(
            f"{path} needs a source term and a target term on each line, with a tab, comma or "
            "semicolon between them"
        )
    is_empty = True
    for table, table_rows in groupby(tables.rows(), lambda pair: pair[0]):
        rows = [row for _, row in table_rows if not row.cells[0].startswith("# ")]
        is_empty = False
        if table.columns and not _is_pair_of_terms(table, languages):
            yield from _below_header(path, table.first, table.columns, rows, languages)
        else:
            yield from _first_two(path, [table.first, *rows] if table.columns else rows)
    if is_empty:
        raise FluinadError(f"{path} has a header, and no terms")


def _is_pair_of_terms(table: SheetTable, languages: Tags) -> bool:
    """A first row such as `it, es` looks like a header, but names neither of the languages."""
    cells = table.first.cells
    if len(cells) != 2 or max(map(len, cells)) > 3 or {"src", "tgt", "trg"} & set(cells):
        return False
    return not any(_tags_for(code, cells) for code in languages if code) and any(languages)


def _below_header(
    path: StrPath, header: Row, columns: Columns, rows: list[Row], languages: Tags
) -> Iterator[Pair]:
    tags = list(dict.fromkeys(tag for row in rows for tag in columns.tags_in(row.cells) if tag))
    chosen = _chosen(path, tags, languages) if len(tags) > 1 else None
    for row in rows:
        terms = columns.texts_in(row.cells)
        for index in _banned(header, columns, row):
            terms[index] = ""
        if chosen:  # A term base need not have each term in each language.
            tagged = list(zip(columns.tags_in(row.cells), terms, strict=True))
            sides = (
                [t for tag, t in tagged if tag in side_tags and term_words(t)]
                for side_tags in chosen
            )
            sources, targets = sides
            yield from product(sources, targets)
        elif not _banned(header, columns, row):
            yield _whole_pair(path, row, terms)


def _banned(header: Row, columns: Columns, row: Row) -> list[int]:
    """The indexes of the terms that a status bans. It follows its term, or is for the row."""
    banned: list[int] = []
    for index, (title, cell) in enumerate(zip(header.cells, row.cells, strict=False)):
        if index not in columns.indexes and _bans(title, cell):
            before = [column for column in columns.indexes if column < index]
            banned += [columns.indexes.index(max(before))] if before else range(len(columns.tags))
    return banned


def _first_two(path: StrPath, rows: list[Row]) -> Iterator[Pair]:
    used = sorted({index for row in rows for index, cell in enumerate(row.cells) if cell})
    columns = Columns(tuple([*used, max(used, default=0) + 1][:2]), (None, None))
    for row in rows:
        terms = columns.texts_in(row.cells)
        if not (row is rows[0] and all(map(_is_title, terms))):
            yield _whole_pair(path, row, terms)


def _whole_pair(path: StrPath, row: Row, terms: list[str]) -> Pair:
    if not all(map(term_words, terms)):
        raise FluinadError(f"{row.named(path)} lacks a source term or a target term")
    return terms[0], terms[1]


def _is_title(cell: str) -> bool:
    return not _HEADERS.isdisjoint(term_words(cell.replace("_", " ")))
