"""Tables with a column of sources and one of translations."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.bilingual.format import Format, Tags, two_of
from fluinad_monitor.text.sheets import (
    DELIMITERS,
    Row,
    delimiter_of,
    is_workbook,
    language_columns,
    rows_of,
    side_columns,
)
from fluinad_monitor.text.wrappers import wrapper_of

_NAME = re.compile(r"\.(?P<kind>csv|tsv|tab)(?:\.(?:gz|bz2|xz|zst))?$", re.I)
_MOST_ROWS = 0.9
_ROWS_TO_LOOK_AT = 200
_ROWS_OF_A_TITLE = 6
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def _is_csv(path: StrPath) -> bool:
    return bool((name := _NAME.search(str(path))) and name["kind"].lower() == "csv")


def _rows(path: StrPath) -> Iterator[Row]:
    """From its header on, or else from its first row of two cells. A title may stand above."""
    head = list(islice(rows := _all_rows(path), _ROWS_OF_A_TITLE))
    headers = (n for n, (_, c) in enumerate(head) if language_columns(c) or side_columns(c))
    start = next(chain(headers, (n for n, (_, cells) in enumerate(head) if cells[1:])), 0)
    return chain(head[start:], rows)


def _all_rows(path: StrPath) -> Iterator[Row]:
    """A spreadsheet quotes the cells of a TSV file, and a corpus does not."""
    if is_workbook(path):
        return rows_of(path)
    if (delimiter := delimiter_of(path, DELIMITERS) if _is_csv(path) else "\t") != "\t":
        return rows_of(path, delimiter)
    some = islice(rows_of(path, delimiter, quoted=False), 50 * _ROWS_TO_LOOK_AT)
    marked = [cell for _, cells in some for cell in cells if '"' in cell]
    is_quoted = bool(marked) and all(map(_QUOTED.fullmatch, marked))
    return rows_of(path, delimiter, quoted=is_quoted)


def _recognises(path: StrPath, head: bytes, alone: bool) -> bool:
    """A toolkit's output with scores beside it is no table, nor is prose with some commas."""
    if is_workbook(path):
        return True
    lines = [line for line in head.decode("utf-8-sig", "ignore").splitlines() if line.strip()]
    if not (_NAME.search(str(path)) or (alone and b"\t" in head)) or wrapper_of(
        lines[:-1] or lines
    ):
        return False
    first, *others = [cells for _, cells in islice(_rows(path), _ROWS_TO_LOOK_AT)] or [[]]
    # Prose has commas, and seldom tabs.
    fitting = (len(cells) == len(first) if _is_csv(path) else len(cells) > 1 for cells in others)
    is_even = sum(fitting) >= (_MOST_ROWS if _is_csv(path) else 0.5) * len(others)
    return bool(
        language_columns(first) or side_columns(first) or (first[1:] and others and is_even)
    )


def _languages(path: StrPath, wanted: Sequence[str] | None) -> Tags:
    _, header = next(_rows(path), (0, []))
    if columns := language_columns(header):
        return two_of(path, list(columns), wanted)
    if len(header) != 2 and not side_columns(header):
        raise FluinadError(
            f"{path} has {len(header)} columns; head two of them source and target, or with "
            "their languages"
        )
    return (wanted[0], wanted[1]) if wanted else (None, None)


def _pairs(path: StrPath, tags: Tags) -> Iterator[tuple[str, str]]:
    rows = (cells for _, cells in _rows(path))
    header = next(rows)
    by_language = language_columns(header)
    named = [by_language[tag or ""] for tag in tags] if by_language else side_columns(header)
    for cells in rows if named else chain([header], rows):
        if not named and len(cells) > 2:
            raise FluinadError(f"{path} has two columns, but more in “{' | '.join(cells)[:80]}”")
        source, target = ((cells[place:] or [""])[0] for place in named or (0, 1))
        yield source, target


TABLE = Format(_recognises, _languages, _pairs)
