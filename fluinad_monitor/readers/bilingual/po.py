"""Software strings in gettext's PO files, read by Babel in its strict mode."""

import gettext
import re
from collections.abc import Iterable, Iterator
from email import message_from_string
from functools import partial

from babel.messages.catalog import Catalog, Message
from babel.messages.pofile import PoFileError, PoFileParser

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.readers.bilingual.format import (
    BilingualFormat,
    BilingualRecord,
    BilingualRecords,
    File,
)
from fluinad_monitor.readers.lines import head_text, text_lines
from fluinad_monitor.readers.structured import PO_ENTRY
from fluinad_monitor.text.language_codes import language_code

_CHARSET = re.compile(rb'(?m)^"Content-Type:[^"\n]*charset=(?!CHARSET|(?i:utf-?8))([\w-]+)')
_STRING_LINE = re.compile(r'(?:(msgctxt|msgid|msgid_plural|msgstr(?:\[\d+\])?)\s*)?(".*")')
_ESCAPE = re.compile(r"\\.")


class _Entries(Catalog):
    """A catalog that keeps every entry, and reads only the headers that we need.

    Babel's own drops a repeated entry, and fails on a date or locale in an unusual form.
    """

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Message] = []
        self.header = message_from_string("")

    def __setitem__(self, key: object, message: Message) -> None:
        if message.id:
            self.entries.append(message)
        elif message.context is None:
            self.header = message_from_string(str(message.string))
            forms = re.search(r"nplurals\s*=\s*\d+;.*", self.header.get("Plural-Forms", ""))
            self.mime_headers = [("Plural-Forms", forms[0])] if forms else []


def _checked(lines: Iterable[str]) -> Iterator[str]:
    """The lines, without the faults over which Babel would lose text in silence."""
    last_keyword = None
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or line.startswith("#"):
            yield "" if line.startswith(("#~|", "#-")) else line  # Babel takes those for faults.
            continue
        match = _STRING_LINE.fullmatch(line)
        if not match or _ESCAPE.sub("", match[2]).count('"') != 2:
            raise ValueError(f"line {number} is not a keyword with one string in quotation marks")
        keyword = match[1] or ""
        if keyword.startswith("msgstr") and last_keyword in (None, "msgstr", "msgctxt", keyword):
            raise ValueError(f"line {number} is a translation without its msgid")
        last_keyword = keyword or last_keyword
        yield f"{keyword} {match[2]}"


def _open(file: File) -> BilingualRecords:
    declared = _CHARSET.search(file.head)
    lines = text_lines(file.path, declared[1].decode() if declared else None)
    catalog = _Entries()
    try:
        PoFileParser(catalog, ignore_obsolete=True, abort_invalid=True).parse(_checked(lines))
        singular_form = _singular_form(catalog.plural_expr)
    except PoFileError as error:
        cause = str(error).rpartition(" on ")[0]
        raise FluinadError(
            f"line {error.lineno + 1} of {file.path} is not valid PO: {cause}"
        ) from error
    except (ValueError, ArithmeticError) as error:
        raise FluinadError(f"cannot read {file.path} as PO: {error}") from error
    return partial(_records, catalog, singular_form)


def _singular_form(plural_expression: str) -> int:
    """The index of the plural form for a count of 1. In Arabic, it is not the first."""
    return int(gettext.c2py(plural_expression)(1))


def _records(catalog: _Entries, singular_form: int) -> Iterator[BilingualRecord]:
    named = (catalog.header.get(name, "").strip() for name in ("X-Source-Language", "Language"))
    source, target = (tag if language_code(tag) else None for tag in named)
    tags = None if source == target else source, target
    for entry in catalog.entries:
        for pair in _pairs(entry, singular_form):
            yield BilingualRecord(tags, pair.__getitem__, entry.fuzzy)


def _pairs(entry: Message, singular_form: int) -> list[tuple[str, str]]:
    """The singular with its form, and the plural with each other form, or with the only one."""
    if isinstance(entry.id, str):
        return [(entry.id, str(entry.string or ""))]
    forms = list(entry.string or [""])
    singular = forms.pop(min(singular_form, len(forms) - 1))
    return [(entry.id[0], singular), *((entry.id[1], form) for form in forms or [singular])]


PO = BilingualFormat(
    ("po", "pot"), lambda file: bool(re.search(PO_ENTRY, head_text(file.head))), _open
)
