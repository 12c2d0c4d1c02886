"""The capitalised words of a sentence, which is where names are looked for."""

import re
from typing import NamedTuple

import regex

_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_CAPITALISED = regex.compile(r"(?<![\p{Cased}\p{M}])\p{Lu}[\p{Cased}\p{M}]+")
_ASCII_CAPITALISED = re.compile(r"[A-Z](?<![A-Za-z].)[A-Za-z]+")
_SENTENCE_BREAK = regex.compile(r"(?:^|[.!?:…。\"“„«‘¿¡(\[–—]|\s['-])[\W\d]*$")
_LOOK_BACK = 8


class Capitalised(NamedTuple):
    """A capitalised word, and how it stands in its sentence."""

    text: str
    opens_sentence: bool  # Then its capital says nothing.
    continues: bool  # Whether it directly follows the capitalised word before it.


def letter_runs(text: str) -> list[str]:
    return _LETTERS.findall(text)


def capitals_in(text: str) -> list[str]:
    """The capitalised words alone, which is much quicker than finding where each stands."""
    return (_ASCII_CAPITALISED if text.isascii() else _CAPITALISED).findall(text)


def capitalised_words(text: str) -> list[Capitalised]:
    """
    >>> [tuple(word) for word in capitalised_words("Ask Ada King. I did.")]
    [('Ask', True, False), ('Ada', False, True), ('King', False, True)]
    """
    found, last_end = [], -2
    for match in _CAPITALISED.finditer(text):
        start = match.start()
        after_word = text[max(start - 2, 0) : start].rstrip().isalpha()
        opens = not after_word and bool(
            _SENTENCE_BREAK.search(text, max(start - _LOOK_BACK, 0), start)
        )
        found.append(Capitalised(match[0], opens, start == last_end + 1))
        last_end = match.end()
    return found
