"""The spreadsheet that a translator fills in, and reading it back."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import openpyxl
from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Font
from openpyxl.worksheet.datavalidation import DataValidation

from fluinad_monitor.errors import FluinadError, printable
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.explaining.sampling import Stratum
from fluinad_monitor.formats import Format

FORMAT = Format()
MAX_ROWS = 100_000
_MAX_BYTES = 50_000_000
_WIDTHS = {"dev line": 9, "source": 45, "reference": 45, "output": 45, "findings": 28}
_WIDTHS |= {"verdict": 11, "comment": 25, "flag": 9, "chosen as": 15, "segment": 10}
_NEEDED = ("verdict", "flag", "chosen as", "segment")
_IS_WRONG = dict.fromkeys(("wrong", "error", "incorrect", "bad", "critical", "major"), True)
_IS_WRONG |= dict.fromkeys(("right", "ok", "okay", "correct", "good", "fine", "minor"), False)
_INSTRUCTION = (
    "Under verdict, choose wrong if the output would mislead a reader of the source, and right if "
    "it would not, however clumsy it is. Leave it empty if you cannot tell. The flags may be "
    "mistaken. You may sort the rows; keep this page and the last three columns as they are."
)
_EXCELS_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")

Verdicts = list[tuple[Stratum, bool]]


@dataclass(frozen=True)
class SheetFacts:
    """The run, weights and dev set that a review spreadsheet's `about` page names.

    What the page does not say is blank.
    """

    run: str
    weights: str | None
    checkpoint: int | None
    dev_set: str
    signature: str
    translations: str  # A digest of them.


def workbook(
    rows: Sequence[tuple[Stratum, Segment]],
    sizes: Mapping[Stratum, int],
    facts: Mapping[str, object],
) -> bytes:
    """Write the Excel file that a translator fills in, with `facts` on its `about` page."""
    book = openpyxl.Workbook()
    sheet, about = book.worksheets[0], book.create_sheet("about")
    sheet.title, sheet.freeze_panes = "review", "B2"
    _append(sheet, list(_WIDTHS))
    letters = dict(zip(_WIDTHS, ascii_uppercase, strict=False))
    for name, letter in letters.items():
        sheet[f"{letter}1"].font = Font(bold=True)
        sheet.column_dimensions[letter].width = _WIDTHS[name]
    for (part, flag), segment in rows:
        middle = [segment.causes, None, None, flag, part]
        _append(sheet, [segment.dev_line, *segment.texts, *middle, segment.line])
    sheet.auto_filter.ref = sheet.dimensions
    choices = DataValidation("list", '"right,wrong"', allow_blank=True)
    choices.add("{0}2:{0}{1}".format(letters["verdict"], sheet.max_row))
    sheet.add_data_validation(choices)

    for row in FORMAT.stamp({"what to do": _INSTRUCTION, **facts}).items():
        _append(about, row)
    for stratum, size in sizes.items():
        _append(about, ["segments", size, *stratum])
    for letter, width in zip("ABC", (14, 90, 15), strict=True):
        about.column_dimensions[letter].width = width
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _append(sheet: Any, values: Sequence[str | int | None]) -> None:
    """Text stays text, also when it is edited, whatever it starts with."""
    cells = [Cell(sheet, row=1, column=1) for _ in values]
    sheet.append(cells)
    for cell, value in zip(cells, values, strict=True):
        cell.alignment = Alignment(horizontal="left", vertical="top", wrap_text=True)
        if isinstance(value, str) and value:
            cell.value = _EXCELS_ESCAPE.sub("_x005F_", printable(value))
            cell.data_type, cell.quotePrefix = "s", value[0] in "=+-@'"
        elif not isinstance(value, str):
            cell.value = value


def read_workbook(path: Path) -> tuple[Verdicts, Counter[Stratum], SheetFacts]:
    """Read a review spreadsheet's right or wrong marks, sampling group sizes and `about` page."""
    sheets = _sheets(path)
    about = [row for rows in sheets for row in rows if len(row) > 1]
    version = next((row[1] for row in about if row[0] == "format" and row[1].isdigit()), None)
    counts = (row for row in about if row[0] == "segments" and row[1].isdigit() and len(row) > 3)
    sizes = Counter({Stratum(*row[2:4]): int(row[1]) for row in counts})
    if not (version and sizes):
        raise FluinadError(f"{path} is not from `fluinad review`, or has lost its `about` page")
    FORMAT.upgrade({"format": int(version)}, path)
    verdicts: dict[str, tuple[Stratum, bool]] = {}
    for number, (verdict, flag, part, segment) in _filled_rows(path, sheets):
        stratum = Stratum(part, flag)
        if stratum not in sizes or not segment:
            raise FluinadError(
                f"row {number} of {path} has lost its value under 'flag', 'chosen as' or "
                "'segment'; restore it from the sheet as it was written"
            )
        is_wrong = _IS_WRONG.get(verdict.strip(".!"))
        if is_wrong is None:
            raise FluinadError(
                f"row {number} of {path} has the verdict {verdict[:40]!r}; write right or wrong"
            )
        if verdicts.setdefault(segment, (stratum, is_wrong)) != (stratum, is_wrong):
            raise FluinadError(f"row {number} of {path} gives segment {segment} a second verdict")
    if Counter(stratum for stratum, _ in verdicts.values()) - sizes:
        raise FluinadError(f"{path} has more rows than it was written with")
    return list(verdicts.values()), sizes, _facts(about)


def _facts(about: Sequence[Sequence[str]]) -> SheetFacts:
    """A sheet of an earlier release names only a checkpoint, and not the weights."""
    facts = {row[0]: row[1] for row in about}
    number = facts.get("checkpoint", "")
    return SheetFacts(
        run=facts.get("run", ""),
        weights=facts.get("weights") or (f"checkpoint {number}" if number else None),
        checkpoint=int(number) if number.isdecimal() else None,
        dev_set=facts.get("dev set", ""),
        signature=facts.get("signature", ""),
        translations=facts.get("translations", ""),
    )


def _filled_rows(path: Path, sheets: list[list[list[str]]]) -> Iterator[tuple[int, list[str]]]:
    """Columns are found by their headings, wherever they have been moved."""
    for rows in sheets:
        headings = ([cell.lower() for cell in row] for row in rows)
        for start, heading in enumerate(headings, 1):
            if set(_NEEDED) <= set(heading):
                for number, row in enumerate(rows[start:], start + 1):
                    cells = dict(zip(heading, row, strict=False))
                    verdict, *rest = (cells.get(name, "") for name in _NEEDED)
                    if verdict:
                        yield number, [verdict.lower(), *rest]
                return
    raise FluinadError(f"{path} has no row with the headings {', '.join(_NEEDED)}")


def _sheets(path: Path) -> list[list[list[str]]]:
    """Every cell as text."""
    if path.stat().st_size > _MAX_BYTES:
        raise FluinadError(f"{path} is over {_MAX_BYTES // 10**6} MB, the limit for a sheet")
    content = io.BytesIO(path.read_bytes())
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles, which are not read.
            book = openpyxl.load_workbook(content, read_only=True, data_only=True)
            return [_rows(sheet) for sheet in book.worksheets]
    except Exception as error:  # The archive, its XML and its cells each fail in their own way.
        raise FluinadError(f"{path} is not an Excel workbook; save it as .xlsx") from error


def _rows(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # Some programs state them wrongly.
    rows = islice(sheet.iter_rows(values_only=True), 2 * MAX_ROWS)
    return [list(map(_text, row)) for row in rows]


def _text(cell: object) -> str:
    """Google Sheets writes 1 as 1.0."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else " ".join(str(cell).split())
