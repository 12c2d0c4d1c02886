"""Tables as people keep them: CSV, TSV and `.xlsx`, with a header that may name languages."""

import csv
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

from babel import Locale

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.language_codes import language_code
from fluinad_monitor.text.lines import read_lines

DELIMITERS = "\t;,"
SIDES = ({"source", "src"}, {"target", "tgt", "trg", "translation"})
_FILLERS = {"term", "terms", "text", "segment", "string", "sentence", "language", "lang", "name"}
_MARKED = re.compile(r"[(\[]\s*([a-z]{2,3}(?:[-_][a-z0-9]{2,4}){0,2})\s*[)\]]", re.I)
_TAG = re.compile(r"\b[a-z]{2,3}(?:[-_](?:[A-Za-z]{2}|[A-Z][a-z]{3}|\d{3})){1,2}\b")
_LINES_TO_LOOK_AT = 200
_MOST_UNPACKED = 2**30

Row = tuple[int, list[str]]  # Its line, and its cells up to the last that is filled.


def is_workbook(path: StrPath) -> bool:
    return str(path).lower().endswith((".xlsx", ".xlsm"))


def delimiter_of(path: StrPath, among: str = DELIMITERS) -> str:
    """The one that parts most of the first lines."""

    def parted(delimiter: str) -> int:
        return sum(
            len(cells) > 1 for _, cells in islice(rows_of(path, delimiter), _LINES_TO_LOOK_AT)
        )

    return max(among, key=parted)


def rows_of(path: StrPath, delimiter: str | None = None, *, quoted: bool = True) -> Iterator[Row]:
    """Those that are not empty. Without `quoted`, a quotation mark is a letter like any other."""
    if is_workbook(path):
        found = _workbook_rows(path)
    else:
        found = _text_rows(path, delimiter or delimiter_of(path), quoted)
    for line, row in found:
        cells = [" ".join(cell.split()) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not (line == 1 and cells[0].startswith("sep=")):
            yield line, cells


def _text_rows(path: StrPath, delimiter: str, quoted: bool) -> Iterator[Row]:
    lines = (f"{line}\n" for line in read_lines(path))
    reader = csv.reader(
        lines, delimiter=delimiter, skipinitialspace=True, quotechar='"' if quoted else None
    )
    try:
        yield from ((reader.line_num, row) for row in reader)
    except csv.Error as error:
        raise FluinadError(f"line {reader.line_num} of {path} is not CSV: {error}") from error


def _workbook_rows(path: StrPath) -> Iterator[Row]:
    """Up to the first sheet that holds a table."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(one.file_size for one in archive.infolist()) > _MOST_UNPACKED:
                raise ValueError("it unpacks to over 1 GB")
        with open(path, "rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True):
                sheet.reset_dimensions()
                rows = enumerate(sheet.iter_rows(values_only=True), 1)
                is_used = False
                for line, row in rows:
                    is_used |= sum(cell is not None for cell in row) > 1
                    yield line, ["" if cell is None else str(cell) for cell in row]
                if is_used:
                    return
    except Exception as error:  # A damaged workbook fails in many ways.
        raise FluinadError(f"cannot read {path} as a workbook: {error}") from error


@cache
def _language_names() -> dict[str, str]:
    """Each language's code, by itself, by its name in English, and by its names in some others."""
    names: dict[str, str] = {}
    for locale in map(Locale, ("de", "es", "fr", "it", "ja", "nl", "pl", "pt", "ru", "zh", "en")):
        names |= {name.lower(): str(c) for c, name in locale.languages.items() if "_" not in str(c)}
    codes = {c: c for c in map(str, Locale("en").languages) if len(c) == 2 and c != "id"}
    return names | codes


def heading(cell: str) -> tuple[int | None, str | None]:
    """The side and the language that a column's title names. A column of notes names neither.

    >>> [heading(cell) for cell in ("Source (de-DE)", "Term [en]", "Note [en]", "French", "ID")]
    [(0, 'de-DE'), (None, 'en'), (None, None), (None, 'fr'), (None, None)]
    """
    tags = [tag for tag in (*_MARKED.findall(cell), *_TAG.findall(cell)) if _is_language(tag)]
    rest = re.sub(r"\([^()]*\)|\[[^\[\]]*\]", " ", cell)
    words = re.findall(r"[^\W_]+", (rest.replace(tags[0], " ") if tags else rest).lower())
    side = next((place for place, names in enumerate(SIDES) if names.intersection(words)), None)
    name = " ".join(word for word in words if word not in _FILLERS.union(*SIDES))
    if name and name not in _language_names():
        return None, None
    inner = (_language_names().get(one.lower()) for one in re.findall(r"[(\[](\w+)[)\]]", cell))
    return side, tags[0] if tags and not name else _language_names().get(name) or next(inner, None)


def _is_language(tag: str) -> bool:
    return language_code(tag) in Locale("en").languages or language_code(tag) in ("tl", "no")


def language_columns(header: Sequence[str]) -> dict[str, int]:
    """By language, the source's first if the header says which that is. Each has its first."""
    found: dict[str, int] = {}
    titles = list(map(heading, header))
    for place in sorted(range(len(header)), key=lambda n: titles[n][0] != 0):
        if tag := titles[place][1]:
            found.setdefault(tag, place)
    return found if len(found) > 1 else {}


def side_columns(header: Sequence[str]) -> list[int] | None:
    """Those that are headed source and target."""
    named = [heading(cell)[0] for cell in header]
    return [named.index(0), named.index(1)] if {0, 1} <= set(named) else None
