"""JSON Lines with an object for each pair, whose keys are read like a table's header."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.readers.bilingual.format import BilingualFormat, BilingualRecord, File
from fluinad_monitor.readers.headers import Columns, columns_of, heading
from fluinad_monitor.readers.lines import ending_of, head_text, text_lines
from fluinad_monitor.readers.wrappers import JSON_KEYS

_LINES_TO_LOOK_AT = 20
_JSON_START = re.compile(r'\s*(?:\[?\{\s*"|[\[{]\s*\n)')


def _fields(line: str) -> dict[str, object]:
    """A line's keys and values. Hugging Face's translation sets have them under `translation`."""
    fields = json.loads(line)
    if not isinstance(fields, dict):
        raise ValueError("it is not an object")
    nested = fields.get("translation")
    return nested if isinstance(nested, dict) else fields


def _recognises(file: File) -> bool:
    """A toolkit's own JSON output is left to its wrapper, and is no bilingual file."""
    is_json = bool(_JSON_START.match(head_text(file.head)))
    if file.needs_both:
        return is_json or ending_of(file.path) in ("jsonl", "ndjson")
    layout = _first_layout(file) if is_json else None
    return layout is not None and not (file.is_output and set(layout[0]) & set(JSON_KEYS))


def _first_layout(file: File) -> tuple[list[str], Columns] | None:
    """The keys and the columns of the first line that has both sides."""
    for line in islice(text_lines(file.path, errors="replace"), _LINES_TO_LOOK_AT):
        with suppress(ValueError, RecursionError):
            fields = _fields(line)
            columns = _columns(fields, file)
            if columns:
                return list(fields), columns
    return None


def _columns(fields: dict[str, object], file: File) -> Columns | None:
    # Under such a key, a number is an identifier or a score, and not Indonesian or Maltese.
    keys = ("" if _is_number(value) and heading(key).tag else key for key, value in fields.items())
    return columns_of(tuple(keys), is_output=file.is_output)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not math.isnan(value)


def _records(file: File) -> Iterator[BilingualRecord]:
    keys, columns = _first_layout(file) or ([], None)
    for number, line in enumerate(text_lines(file.path), 1):
        if not line.strip():
            continue
        try:
            fields = _fields(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise FluinadError(
                f"line {number} of {file.path} is not JSON Lines, with one object a line: {cause}"
            ) from error
        own_columns = _columns(fields, file)
        if own_columns:
            keys, columns = list(fields), own_columns
        # A line that only lacks one side goes by the keys of one that has both.
        if not (columns and any(keys[index] in fields for index in columns.indexes)):
            raise FluinadError(
                f"line {number} of {file.path} has the keys {', '.join(fields)[:100]}; it needs "
                "source and target, or a key for each language"
            )
        cells = [_text(fields.get(key)) for key in keys]
        wrong = [keys[index] for index in columns.indexes if cells[index] is None]
        if wrong:
            raise FluinadError(f"line {number} of {file.path} has no text under the key {wrong[0]}")
        row = [cell or "" for cell in cells]
        yield BilingualRecord(columns.tags_in(row), columns.texts_in(row).__getitem__)


def _text(value: object) -> str | None:
    """A value as text, or None for a list or an object. Half a surrogate pair becomes U+FFFD."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, list | dict):
        return None
    return str(value) if _is_number(value) else ""


JSON_LINES = BilingualFormat(
    (), _recognises, lambda file: partial(_records, file), has_direction=False
)
