"""Codes: tokens that are not words, such as `%m`, `--no-sync` and `max_wal_senders`.

They are told from words by their shape alone, so no syntax has to be known.
"""

import re
from collections.abc import Iterable
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

import regex

from fluinad_monitor.text.interned import remembered
from fluinad_monitor.text.scripts import UNSPACED


class CodeShape(IntEnum):
    """How surely a token such as `iPhone` or `--no-sync` must be left untranslated."""

    NAME = 0  # `H264`, `#spring`, `iPhone` or an emoji. Translators sometimes do adapt these.
    LIKELY_CODE = 1  # `$1` may be a price, `-I` may follow a dash, and `FILE_NAME` is translated.
    CODE = 2


class Code(NamedTuple):
    """A non-word token such as `--no-sync`, and how surely it must be left untranslated."""

    text: str
    shape: CodeShape


_LONG_OPTION = r"--[A-Za-z][\w-]*\w"
_SHAPES = {
    CodeShape.CODE: (
        _LONG_OPTION,
        r"%[-+#\d.*]*[A-Za-z]{1,2}(?!\w)",
        r"\\[A-Za-z]\w*",
        r"(?<![/:])(?:~|\.\.?)?/[A-Za-z][\w.-]*(?:/[\w.-]*\w)+",
        r"(?=\w*[a-z])\w*[^\W_](?:_|::)[^\W_]\w*",
    ),
    CodeShape.LIKELY_CODE: (
        r"\$\d(?!\w|[.,]\d)",
        r"@\w{2,}",
        r"-[A-Za-z](?![\w'’-])",
        r"\w*[^\W_]_[^\W_]\w*",
        r"[A-Za-z]\w+(?:\.[a-z]\w+)+",
        r"[a-z]{2,}[A-Z]\w*",
    ),
    CodeShape.NAME: (
        r"#[^\W\d]\w+",
        r"[A-Za-z]+\d\w*",
        r"[A-Za-z]*[a-z][A-Z]\w*",
        r"[A-Za-z]\w*\+\+",
    ),
}
_GROUPS = (f"(?P<{shape.name}>{'|'.join(patterns)})" for shape, patterns in _SHAPES.items())
_CODE = regex.compile(
    rf"(?<![\w%$@#\\.-])(?:{'|'.join(_GROUPS)})|(?P<NAME>\p{{Emoji_Presentation}})"
)
_WHOLE_LONG_OPTION = re.compile(rf"(?<![\w-]){_LONG_OPTION}", re.ASCII)
# These scripts put no space between a code and the next word, or its particle.
_ABUTTING = regex.compile(rf"(?:{UNSPACED}|\p{{Hangul}})+")
# Every code in ASCII has one of these, and most sentences have none.
_SIGN = re.compile(
    r"[-%$@#_\\/+:.0-9A-Z]"
    r"(?:(?<=[%$@#_\\/+])|(?<!\w-)(?<=-)\S|(?<=::|[A-Za-z]\d|[a-z][A-Z])|(?<=\w\.)[a-z])"
)
_LONGEST = 200


@remembered
def _codes_in_word(word: str) -> tuple[Code, ...]:
    if (word.isalpha() and word[1:].islower()) or len(word) > _LONGEST:
        return ()
    matches = _CODE.finditer(word)
    return tuple(Code(match[0], CodeShape[str(match.lastgroup)]) for match in matches)


def _words(text: str) -> list[str]:
    return (text if text.isascii() else _ABUTTING.sub(" ", text)).split()


def codes_in(text: str) -> list[Code]:
    """List the tokens of a text that are not words, such as options and identifiers.

    >>> [code.text for code in codes_in("Set max_size, or use -c/--clean (see a well-known FAQ).")]
    ['max_size', '-c', '--clean']
    """
    if text.isascii() and not _SIGN.search(text):
        return []
    return list(chain.from_iterable(map(_codes_in_word, _words(text))))


def without_codes(text: str) -> str:
    """Replace each token that is not a word, such as a hashtag, with a space.

    >>> without_codes("@anna likes #spring").split()
    ['likes']
    """
    for code in sorted({code.text for code in codes_in(text)}, key=len, reverse=True):
        text = text.replace(code, " ")
    return text


def without_options(text: str) -> str:
    """The text without its command-line options, whose parts would pass for words.

    >>> without_options("use --no-sync now"), without_options("well--no")
    ('use   now', 'well--no')
    """
    return _WHOLE_LONG_OPTION.sub(" ", text) if "--" in text else text


def matches_of(patterns: Iterable[regex.Pattern[str]], text: str) -> list[str]:
    """List what the user's `--verbatim` patterns match in a text."""
    matches = (match[0].strip() for pattern in patterns for match in pattern.finditer(text))
    return list(filter(None, matches))
