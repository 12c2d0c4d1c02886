"""A language's words for the currencies in use, from Unicode's CLDR."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

import regex
from babel import Locale
from babel.core import get_global
from babel.numbers import get_currency_name
from rapidfuzz.distance import Indel

from fluinad_monitor.linguistics.units import CURRENCY_CODES, CURRENCY_SYMBOLS
from fluinad_monitor.text.pipeline import normalize
from fluinad_monitor.text.scripts import has_unspaced

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_ASIDE = regex.compile(r"\(.*\)")
_PLURALS = (1, 2, 5)
_STEM = 4
_LEAST_NAMESAKES = 3


@cache
def _nouns() -> dict[str, str]:
    """Each currency that some country uses, with the last word of its English name."""
    uses = (use for some in get_global("territory_currencies").values() for use in some)
    codes = sorted({code for code, _, end, is_tender in uses if is_tender and not end})
    names = Locale("en").currencies
    return {code: _words(names[code])[-1] for code in codes if code in names}


def _words(name: str) -> list[str]:
    return _WORD.findall(normalize(_ASIDE.sub("", name)))


def currency_signs() -> Iterator[tuple[str, str]]:
    """Each currency's code, with the symbols that can stand before a number in any language."""
    for code, noun in _nouns().items():
        yield from (
            (code, sign) for sign, nouns in CURRENCY_SYMBOLS.items() if noun in nouns.split()
        )
    yield from ((code, code.lower()) for code in CURRENCY_CODES.split())


def currency_words(locale: Locale, own: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each currency's code, with its full names and the noun that it shares with its namesakes.

    `own` has further words for each English noun.
    """
    names = defaultdict[str, list[list[str]]](list)
    for code in filter(locale.currencies.__contains__, _nouns()):
        names[code] = [
            _words(get_currency_name(code, count, locale)) for count in (None, *_PLURALS)
        ]
    shared = Counter(
        part for some in names.values() for part in {p for n in some for p in _parts(n)}
    )
    for code, noun in _nouns().items():
        yield from ((code, word) for word in own.get(noun, "").split())
        for words in filter(None, names[code]):
            yield code, "_".join(words)
            yield code, _noun(words, noun, shared)


def _parts(words: list[str]) -> list[str]:
    """The stems of its words; or without spaces, its endings."""
    if len(words) == 1 and has_unspaced(words[0]):
        return [words[0][-letters:] for letters in (4, 3, 2)]
    return [word[:_STEM] for word in words]


def _noun(words: list[str], english: str, shared: Counter[str]) -> str:
    if len(words) == 1:
        endings = _parts(words) if has_unspaced(words[0]) else []
        return next((end for end in endings if shared[end] >= _LEAST_NAMESAKES), words[0])

    def likelihood(word: str) -> tuple[float, int, int]:
        likeness = Indel.normalized_similarity(word, english)
        return likeness * (likeness > 0.5), shared[word[:_STEM]] * (len(word) > 2), -len(word)

    return max(words, key=likelihood)
