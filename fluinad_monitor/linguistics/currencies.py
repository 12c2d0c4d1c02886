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
    uses = (use for of_country in get_global("territory_currencies").values() for use in of_country)
    codes = sorted({code for code, _, end, is_tender in uses if is_tender and not end})
    names = Locale("en").currencies
    return {code: _words(names[code])[-1] for code in codes if code in names}


def _words(name: str) -> list[str]:
    return _WORD.findall(normalize(_ASIDE.sub("", name)))


def currency_signs() -> Iterator[tuple[str, str]]:
    """Pair each currency's code with each symbol that can stand before a number for it."""
    for code, noun in _nouns().items():
        yield from (
            (code, sign) for sign, nouns in CURRENCY_SYMBOLS.items() if noun in nouns.split()
        )
    yield from ((code, code.lower()) for code in CURRENCY_CODES.split())


def currency_words(locale: Locale, own: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Pair each currency's code with its full names, and with its bare noun, such as `dollar`.

    `own` maps an English noun to further words for it, which CLDR lacks.
    """
    names = defaultdict[str, list[list[str]]](list)
    for code in filter(locale.currencies.__contains__, _nouns()):
        names[code] = [
            _words(get_currency_name(code, count, locale)) for count in (None, *_PLURALS)
        ]
    shared = Counter(
        part
        for forms in names.values()
        for part in {piece for name in forms for piece in _parts(name)}
    )
    for code, noun in _nouns().items():
        yield from ((code, word) for word in own.get(noun, "").split())
        for words in filter(None, names[code]):
            yield code, "_".join(words)
            yield code, _noun(words, noun, shared)


def _parts(words: list[str]) -> list[str]:
    """The stems of a name's words, or in a script without spaces, the name's endings."""
    if len(words) == 1 and has_unspaced(words[0]):
        return [words[0][-letters:] for letters in (4, 3, 2)]
    return [word[:_STEM] for word in words]


def _noun(words: list[str], english: str, shared: Counter[str]) -> str:
    """The word of a currency's name that is its noun: the one like the English, or most shared."""
    if len(words) == 1:
        endings = _parts(words) if has_unspaced(words[0]) else []
        return next((end for end in endings if shared[end] >= _LEAST_NAMESAKES), words[0])

    def likelihood(word: str) -> tuple[float, int, int]:
        likeness = Indel.normalized_similarity(word, english)
        return likeness * (likeness > 0.5), shared[word[:_STEM]] * (len(word) > 2), -len(word)

    return max(words, key=likelihood)
