"""The rows of tables as people keep them: CSV, TSV and `.xlsx` workbooks."""

import csv
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.readers.headers import columns_of
from fluinad_monitor.readers.lines import ending_of, text_lines
from fluinad_monitor.storage import StrPath

WORKBOOK_ENDINGS = ("xlsx", "xlsm")
ROWS_OF_A_TITLE = 6  # The header is among so many first rows.
_DELIMITERS = "\t;,"
_LINES_TO_LOOK_AT = 200
_MOST_UNPACKED = 2**30
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')


class Row(NamedTuple):
    """A non-empty row of a CSV file, TSV file or workbook: its cells, sheet and line number."""

    sheet: str  # Empty outside a workbook.
    line: int
    cells: list[str]  # Up to the last that is filled.
    width: int  # With the empty cells after those.

    def named(self, path: StrPath) -> str:
        """The row's place, for a message."""
        if self.sheet:
            return f"row {self.line} of the sheet “{self.sheet}” in {path}"
        return f"line {self.line} of {path}"


class Dialect(NamedTuple):
    """The delimiter of a CSV or TSV file, and whether its cells are quoted."""

    delimiter: str
    is_quoted: bool = True  # Or else a quotation mark is a letter like any other.


def dialect_of(path: StrPath) -> Dialect | None:
    """Detect the delimiter and quoting of a CSV or TSV file. Return None for a workbook."""
    if ending_of(path) in WORKBOOK_ENDINGS:
        return None
    delimiter = delimiter_of(list(islice(text_lines(path), _LINES_TO_LOOK_AT)))
    return tab_dialect(path) if delimiter == "\t" else Dialect(delimiter)


def delimiter_of(lines: list[str]) -> str:
    """Guess a table's delimiter: the one that yields a header, or else the most even rows."""

    def fit(delimiter: str) -> tuple[bool, int]:
        rows = first_rows(lines, delimiter)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return has_header(rows), max(widths.values(), default=0)

    return max(_DELIMITERS, key=fit)


def first_rows(lines: Iterable[str], delimiter: str) -> list[list[str]]:
    """Split a table file's first lines into cells, each line alone, to detect the file's format.

    So a fault in one line does not spread to the next.
    """
    filled = islice(filter(str.strip, lines), _LINES_TO_LOOK_AT)
    readers = (csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter) for line in filled)
    rows = []
    for reader in readers:
        with suppress(csv.Error):
            rows.append([cell.strip() for cell in next(reader)])
    return rows


def has_header(rows: list[list[str]]) -> bool:
    """Whether one of a table's first rows is a header naming its source and translation columns."""
    return any(columns_of(tuple(cells)) for cells in rows[:ROWS_OF_A_TITLE])


def tab_dialect(path: StrPath) -> Dialect:
    """Work out whether a tab-separated file quotes its cells.

    A spreadsheet does, and a corpus does not.
    """
    widths: set[int] = set()
    filled = 0
    marks = Counter[str]()
    for line in filter(str.strip, text_lines(path)):
        cells = line.rstrip("\r\n").split("\t")
        widths.add(len(cells))
        filled += sum(any(map(str.isalpha, cell)) for cell in cells)
        marks.update(_kind_of_quoting(cell) for cell in cells if '"' in cell)
    if marks["stray"]:
        is_quoted = marks["escaped"] > marks["stray"] or (len(widths) > 1 and _spans_lines(path))
    else:
        is_quoted = bool(marks["escaped"]) or not 0 < 2 * marks["needless"] <= filled / 2
    return Dialect("\t", is_quoted)


def _kind_of_quoting(cell: str) -> str:
    if not _QUOTED.fullmatch(cell):
        return "stray"
    if '"' in cell[1:-1]:
        return "escaped"
    return "needed" if re.search("[,;]|^$", cell[1:-1]) else "needless"


def _spans_lines(path: StrPath) -> bool:
    """Whether quotation marks keep a line break or a tab inside a cell, and swallow no rows."""
    spans = False
    with suppress(csv.Error):
        for cells in csv.reader(text_lines(path), delimiter="\t", strict=True):
            for cell in cells:
                has_break = "\n" in cell or "\r" in cell
                if has_break and "\t" in cell:
                    return False
                spans = spans or has_break or "\t" in cell
    return spans


def rows_of(path: StrPath, dialect: Dialect | None) -> Iterator[Row]:
    """Yield the non-empty rows of a CSV or TSV file, or of each sheet of a workbook."""
    for sheet, line, row in _text_rows(path, dialect) if dialect else _workbook_rows(path):
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not (line == 1 and cells[0].startswith("sep=")):
            yield Row(sheet, line, cells, len(row))


def _text_rows(path: StrPath, dialect: Dialect) -> Iterator[tuple[str, int, list[str]]]:
    reader = csv.reader(
        text_lines(path),
        delimiter=dialect.delimiter,
        quotechar='"' if dialect.is_quoted else None,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            yield "", line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = "a quotation mark that is not closed, or not doubled inside a cell"
        if "field limit" in str(error):
            cause = f"a cell over the limit of {csv.field_size_limit():,} characters, or {cause}"
        raise FluinadError(f"line {line} of {path} has {cause}") from error


def _workbook_rows(path: StrPath) -> Iterator[tuple[str, int, list[str]]]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED:
                raise ValueError("it unpacks to over the limit of 1 GB")
        with open(path, "rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True):
                sheet.reset_dimensions()
                for line, row in enumerate(sheet.iter_rows(values_only=True), 1):
                    yield sheet.title, line, ["" if c is None else unescape(str(c)) for c in row]
    except Exception as error:  # A damaged workbook fails in many ways.
        raise FluinadError(f"cannot read {path} as a workbook: {error}") from error
