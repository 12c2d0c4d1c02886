"""Refusing structured text, which as prose would get a high score for its structure alone."""

import re

from fluinad_monitor.errors import FluinadError

_TO_PLAIN = "`fluinad clean --source FILE -o DIR` writes its two sides as plain text"
_ONE_A_LINE = "write its sentences one to a line"
PO_ENTRY = r'(?m)^msgid ".*\n(?:(?:"|msgid_plural ).*\n)*msgstr[ \[]'
_TIME = r"\d\d?:\d\d(?::\d\d)?[,.]\d{3}"
# Each with how it begins, and what to do. The first that fits is named.
_KINDS = (
    ("a TMX file", r"\A\s*<[?!t](?s:.{0,2000}?)(?:(?<=<t)|<t)mx[\s>]", _TO_PLAIN),
    ("an XLIFF file", r"\A\s*<[?!x](?s:.{0,2000}?)(?:(?<=<x)|<x)liff[\s>]", _TO_PLAIN),
    (
        "an HTML page",
        r"(?i)\A\s*(?:<!doctype html|<html[\s>](?s:.{0,500}?)<(?:head|body))",
        _ONE_A_LINE,
    ),
    (
        "XML",
        r"\A\s*<(?:\?xml |!DOCTYPE |(?:resources|martif|tbx|TS|srcset|refset|tstset)[\s>])",
        _ONE_A_LINE,
    ),
    ("a Gettext PO file", PO_ENTRY, _TO_PLAIN),
    ("WebVTT subtitles", r"\AWEBVTT\b", _ONE_A_LINE),
    ("SubRip subtitles", rf"(?m)^{_TIME} *--> *{_TIME}", _ONE_A_LINE),
    ("SubStation subtitles", r"\A\s*\[Script Info\]", _ONE_A_LINE),
    ("an Apple strings file", r'(?m)(?:^"[^"\n]+" *= *".*"; *\r?\n(?:.*\n){0,3}?){2}', _ONE_A_LINE),
    (
        "a properties or Fluent file",
        r"(?m)(?:^[a-z][\w-]*[._-][\w.-]+ ?= ?.+\n\s*){4}",
        _ONE_A_LINE,
    ),
    ("YAML", r"(?m)\A(?:(?:#.*|---.*|\r?)\n)*[\w-]+: *\r?\n +[\w\"'-]+:[ \r\n]", _ONE_A_LINE),
    ("RTF", r"\A\{\\rtf", _ONE_A_LINE),
    ("a zip archive or an Office document", r"\APK\x03\x04", _ONE_A_LINE),
)
_MOST_CHARACTERS = 8_000


def refuse_structured(path: object, head: str) -> None:
    """Refuse a file whose beginning, `head`, shows markup, subtitles or the like."""
    for name, pattern, advice in _KINDS:
        if re.search(pattern, head[:_MOST_CHARACTERS]):
            raise FluinadError(f"{path} holds {name}, and not plain sentences; {advice}")
