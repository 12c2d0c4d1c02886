"""The tables in a file: one for each sheet, with its header found and its title left out."""

import logging
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.readers.headers import Columns, columns_of
from fluinad_monitor.readers.sheets import ROWS_OF_A_TITLE, Dialect, Row, rows_of
from fluinad_monitor.storage import StrPath

log = logging.getLogger(__name__)


class SheetTable(NamedTuple):
    """The first row of a spreadsheet's table, and its source and translation columns if known."""

    first: Row  # The header, or without one the first row of text.
    columns: Columns | None  # None without a header.


class SheetTables:
    """Reads the rows of sentences from a CSV or TSV file, or from the sheets of a workbook.

    What is left out is reported once.
    """

    def __init__(self, path: StrPath, dialect: Dialect | None, *, is_output: bool = False) -> None:
        self._path, self._dialect = path, dialect
        rows = rows_of(path, dialect)
        if dialect:
            rows = islice(rows, ROWS_OF_A_TITLE + 1)
        heads = {
            sheet: list(islice(sheet_rows, ROWS_OF_A_TITLE + 1))
            for sheet, sheet_rows in groupby(rows, lambda row: row.sheet)
        }
        if not heads:
            raise FluinadError(f"{path} is empty")
        by_sheet = {sheet: _table(head, is_output) for sheet, head in heads.items()}
        has_header = any(table and table.columns for table in by_sheet.values())
        self._tables: dict[str, SheetTable] = {}
        for sheet, table in by_sheet.items():
            if table and (table.columns or not has_header):
                self._tables[sheet] = table
            elif table and len(heads[sheet]) > ROWS_OF_A_TITLE:
                raise FluinadError(
                    f"the sheet “{sheet}” in {path} has no header, unlike another sheet; head its "
                    "columns source and target or with their languages, or remove the sheet"
                )
        if self._tables:
            self._say_what_is_left_out(heads)

    def __bool__(self) -> bool:
        return bool(self._tables)

    def _say_what_is_left_out(self, heads: dict[str, list[Row]]) -> None:
        for sheet, head in heads.items():
            if sheet not in self._tables:
                log.warning(
                    f"left out the sheet “{sheet}” in {self._path}, which seems to hold notes"
                )
                continue
            for row in head[: head.index(self._tables[sheet].first)]:
                log.info(
                    f"left out {row.named(self._path)}, which seems to be a title: "
                    f"“{row.cells[0][:60]}”"
                )

    def rows(self) -> Iterator[tuple[SheetTable, Row]]:
        """Each row below its table's header. A header that is repeated is left out."""
        for row in rows_of(self._path, self._dialect):
            table = self._tables.get(row.sheet)
            if not table or row.line < table.first.line:
                continue
            if not (table.columns and row.cells == table.first.cells):
                yield table, row


def _table(head: list[Row], is_output: bool) -> SheetTable | None:
    wide = [row for row in head if sum(map(bool, row.cells)) > 1]
    for row in head[:ROWS_OF_A_TITLE]:
        columns = columns_of(tuple(row.cells), is_output=is_output)
        # Below a row of text, `May, Mai` is text too, and not Malay and Maithili.
        is_text = len(row.cells) == 2 and max(map(len, row.cells)) <= 3 and row not in wide[:1]
        if columns and not is_text:
            return SheetTable(row, columns)
    return SheetTable(wide[0], None) if wide else None
