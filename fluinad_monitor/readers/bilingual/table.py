"""Tables with a column of sources and one of translations."""

import codecs
import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.readers.bilingual.format import (
    BilingualFormat,
    BilingualRecord,
    BilingualRecords,
    File,
)
from fluinad_monitor.readers.headers import heading
from fluinad_monitor.readers.lines import Derived, ending_of, head_text, text_lines
from fluinad_monitor.readers.sheets import (
    WORKBOOK_ENDINGS,
    Row,
    delimiter_of,
    dialect_of,
    first_rows,
    has_header,
    tab_dialect,
)
from fluinad_monitor.readers.tables import SheetTable, SheetTables
from fluinad_monitor.readers.wrappers import wrapper_of
from fluinad_monitor.storage import StrPath

_TSV_ENDINGS = ("tsv", "tab")
# The share of lines that must have two cells. Prose has commas, and seldom tabs.
_LEAST_PARTED = {"\t": 0.5, ";": 0.5, ",": 0.8}


def _first_lines(file: File) -> list[str]:
    lines = io.StringIO(head_text(file.head), newline="")
    return [line.rstrip("\r\n") for line in lines if line.strip()]


def _is_csv(file: File) -> bool:
    """Whether it is named CSV, or is named TSV but has a header with commas or semicolons."""
    ending = ending_of(file.path)
    if ending not in _TSV_ENDINGS or b"\t" in file.head:
        return ending == "csv"
    lines = _first_lines(file)[:1]
    return has_header(first_rows(lines, delimiter_of(lines)))


def _recognises(file: File) -> bool:
    """Neither a toolkit's output with scores beside it nor prose with some tabs is a table."""
    ending = ending_of(file.path)
    is_csv = _is_csv(file)
    if ending in WORKBOOK_ENDINGS or not (is_csv or b"\t" in file.head):
        return False
    lines = _first_lines(file)
    if wrapper_of(lines[:-1] or lines):
        return False
    is_unicode_text = file.head.startswith(codecs.BOM_UTF16_LE)  # As Excel saves it.
    is_named = ending in ("csv", *_TSV_ENDINGS) or is_unicode_text
    delimiter = delimiter_of(lines) if is_csv else "\t"
    rows = first_rows(lines, delimiter)
    if has_header(rows):
        return is_named or file.is_alone or file.needs_both
    # Line by line, one stray quotation mark does no harm. As a whole, a cell may span lines.
    with suppress(csv.Error):
        rows = max(rows, list(csv.reader(lines, delimiter=delimiter)), key=_parted_share)
    is_even = _parted_share(rows) >= _LEAST_PARTED[delimiter]
    if is_named and ending != "txt" and len(lines) > 1:
        return is_even or (file.needs_both and _parted_share(rows) > 0)
    return is_even and (file.needs_both or is_unicode_text)


def _parted_share(rows: list[list[str]]) -> float:
    """The share of the rows that have more than one cell."""
    return sum(len(cells) > 1 for cells in rows) / max(len(rows), 1)


def _open(file: File) -> BilingualRecords:
    is_tabbed = not (_is_csv(file) or ending_of(file.path) in WORKBOOK_ENDINGS)
    dialect = tab_dialect(file.path) if is_tabbed else dialect_of(file.path)
    tables = SheetTables(file.path, dialect, is_output=file.is_output)
    if not tables:
        raise FluinadError(f"{file.path} has one column, and needs a source and a target")
    return partial(_records, file, tables)


def _records(file: File, tables: SheetTables) -> Iterator[BilingualRecord]:
    for table, row in tables.rows():
        if not table.columns:
            yield BilingualRecord((None, None), _two_cells(file, table, row).__getitem__)
            continue
        if not row.sheet and len(row.cells) > table.first.width:
            raise FluinadError(
                f"{row.named(file.path)} has {len(row.cells)} cells, and the header has "
                f"{table.first.width}; put quotation marks around a cell with a delimiter inside"
            )
        texts = table.columns.texts_in(row.cells)
        if any(texts):
            yield BilingualRecord(table.columns.tags_in(row.cells), texts.__getitem__)


def _two_cells(file: File, table: SheetTable, row: Row) -> list[str]:
    """The source and the target in a table without a header, which may have a margin."""
    filled = [index for index, cell in enumerate(table.first.cells) if cell]
    if len(filled) > 2:
        raise FluinadError(
            f"{row.named(file.path)} has {len(filled)} columns; head one of them source and one "
            "target, or head them with their languages"
        )
    if any(cell and index not in filled for index, cell in enumerate(row.cells)):
        raise FluinadError(
            f"{row.named(file.path)} has more than two cells: “{' | '.join(row.cells)[:80]}”"
        )
    return [row.cells[index] if index < len(row.cells) else "" for index in filled]


@dataclass(frozen=True)
class Column(Derived):
    """Reads a one-column CSV file as plain lines, without its quoting and its header."""

    path: StrPath

    def lines(self) -> Iterator[str]:
        for number, cells in enumerate(csv.reader(text_lines(self.path), strict=True)):
            text = " ".join("".join(cells).split())
            if number or not heading(text).role:
                yield text


def is_one_column(file: File) -> bool:
    """Whether a file named `.csv` really parses as CSV with a single column."""
    if ending_of(file.path) != "csv" or wrapper_of(_first_lines(file)):
        return False
    with suppress(csv.Error):
        widths = {len(cells) for cells in csv.reader(text_lines(file.path), strict=True)}
        return max(widths, default=0) == 1
    return False


TABLE = BilingualFormat(WORKBOOK_ENDINGS, _recognises, _open)
