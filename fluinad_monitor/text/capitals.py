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
    """A capitalised word, and whether it opens a sentence or follows a capitalised word."""

    text: str
    opens_sentence: bool  # If so, its capital is no sign of a name.
    continues: bool  # Whether it directly follows the capitalised word before it.


def letter_runs(text: str) -> list[str]:
    """Split a text into its runs of letters, leaving out digits and punctuation."""
    return _LETTERS.findall(text)


def capitals_in(text: str) -> list[str]:
    """List the capitalised words of a text as plain strings.

    This is much quicker than `capitalised_words`, which also notes their places.
    """
    return (_ASCII_CAPITALISED if text.isascii() else _CAPITALISED).findall(text)


def capitalised_words(text: str) -> list[Capitalised]:
    """List a text's capitalised words, noting if each opens a sentence or follows another.

    >>> [tuple(word) for word in capitalised_words("Ask Ada King. I did.")]
    [('Ask', True, False), ('Ada', False, True), ('King', False, True)]
    """
    words, last_end = [], -2
    for match in _CAPITALISED.finditer(text):
        start = match.start()
        follows_a_word = text[max(start - 2, 0) : start].rstrip().isalpha()
        opens_sentence = not follows_a_word and bool(
            _SENTENCE_BREAK.search(text, max(start - _LOOK_BACK, 0), start)
        )
        words.append(Capitalised(match[0], opens_sentence, start == last_end + 1))
        last_end = match.end()
    return words
