"""A language's words for numbers, dates, times and units, from Unicode's CLDR."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product

import regex
from babel import Locale, UnknownLocaleError
from babel.numbers import format_compact_decimal, get_decimal_symbol
from babel.units import format_unit
from unicode_rbnf import FormatPurpose, RbnfEngine

from fluinad_monitor.formats import Stored
from fluinad_monitor.linguistics.currencies import currency_signs, currency_words
from fluinad_monitor.linguistics.units import UNITS
from fluinad_monitor.text.pipeline import normalize

_WORD = regex.compile(r"(?:[\p{L}\p{M}]|'(?=\p{Cyrillic}))+")
_HAN = regex.compile(r"\p{Han}")
_FIGURE = regex.compile(r"[\d.,]*\d")
_PLURALS = (1, 2, 5)  # Between them, these amounts bring out each form of a noun.
_HALVES = {"am": "am", "morning": "am", "pm": "pm", "afternoon": "pm", "evening": "pm"}
_SCALES = (100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e12)


@cache
def locale_of(language: str | None) -> Locale | None:
    """The Unicode CLDR locale data for a language code, or None if CLDR has none."""
    try:
        return Locale.parse(language) if language else None
    except (ValueError, UnknownLocaleError):
        return None


def number_vocabulary(code: str | None, own: Stored) -> Stored:
    """Collect a language's words for numbers, dates and units, mostly from Unicode's CLDR.

    The result is in the form that `Quantities` reads.
    `own` holds our own word lists, with the words that CLDR lacks.
    """
    units: defaultdict[str, set[str]] = defaultdict(set)
    for name, words in own.get("units", {}).items():
        units[name] |= set(words.split())
    scales = {
        word: float(size) for size, words in own.get("scales", {}).items() for word in words.split()
    }
    vocabulary: Stored = {"cardinals": {}, "ordinals": {}, "parts": {}}
    for variety in sorted(RbnfEngine.get_supported_languages(), reverse=True):
        if variety.split("_")[0] == code:  # Each region's words count, as `septante` does.
            for part, words in _spelt_numbers(RbnfEngine.for_language(variety)).items():
                vocabulary[part] |= words
    locale = locale_of(code)
    if locale:
        vocabulary |= _calendar(locale) | {"decimal": get_decimal_symbol(locale)}
        vocabulary["day_periods"] = dict(_day_periods(locale))
        vocabulary["degrees"] = sorted({word for _, word in _unit_words(locale, ["angle-degree"])})
        scales |= _scale_words(locale)
        for name, word in (
            *_unit_words(locale, UNITS),
            *currency_words(locale, own.get("money", {})),
        ):
            units[name] |= {word} - {*own.get("not_units", "").split()}
    return vocabulary | {
        "scales": scales,
        "signs": list(currency_signs()),
        "units": {name: sorted(units[name]) for name in sorted(units)},
    }


def _spellings(engine: RbnfEngine, number: float, purpose: FormatPurpose) -> list[list[str]]:
    """Each way that CLDR spells a number, as a list of words."""
    try:
        texts = engine.format_number(int(number), purpose).text_by_ruleset.values()
    except Exception:  # It has no such rules, or rules that the engine cannot follow.
        return []
    return [_HAN.findall(text) or _WORD.findall(normalize(text)) for text in texts]


def _spelt_numbers(engine: RbnfEngine) -> Stored:
    """The value of each number word. Longer spellings are put together when they are read."""
    cardinals = _single_words(engine, [*range(101), *range(200, 1000, 100)], FormatPurpose.CARDINAL)
    _add_scales(engine, cardinals)
    ordinals = {
        word: number
        for word, number in _single_words(engine, range(1, 101), FormatPurpose.ORDINAL).items()
        if word not in cardinals
    }
    return {"cardinals": cardinals, "ordinals": ordinals, "parts": _parts(engine, cardinals)}


def _single_words(
    engine: RbnfEngine, numbers: Iterable[int], purpose: FormatPurpose
) -> dict[str, float]:
    """Each word that spells one of these numbers by itself, with the first such number."""
    values: dict[str, float] = {}
    for number in numbers:
        for words in _spellings(engine, number, purpose):
            if len(words) == 1:
                values.setdefault(words[0], number)
    return values


def _add_scales(engine: RbnfEngine, cardinals: dict[str, float]) -> None:
    """Add the words for hundreds, thousands and so on, in each form that a count gives them."""
    multiples = [(count, scale) for scale in _SCALES for count in _PLURALS]
    for count, scale in [(4, 20), *multiples]:  # French counts 80 in twenties.
        for *first, last in _spellings(engine, count * scale, FormatPurpose.CARDINAL):
            if not first:
                cardinals.setdefault(last, count * scale)
            elif len(first) == 1 and cardinals.get(first[0]) == count:
                cardinals.setdefault(last, scale)
    for words in _spellings(engine, 102, FormatPurpose.CARDINAL):
        if len(words) > 1:  # Spanish has `cien` alone, and `ciento` before more.
            cardinals.setdefault(words[0], 100)


def _parts(engine: RbnfEngine, cardinals: dict[str, float]) -> dict[str, float]:
    """The further parts, such as `hundert`, of a language that writes a number as one word."""
    if all(len(words) > 1 for words in _spellings(engine, 123, FormatPurpose.CARDINAL)):
        return {}
    counts = [word for word, value in cardinals.items() if value in _PLURALS]
    scales = {
        word.removeprefix(count): float(scale)
        for word, value in cardinals.items()
        for count in counts
        for scale in (100, 1000)
        if word.startswith(count) and value == cardinals[count] * scale
    }
    # Italian runs `cento` and `ottanta` together.
    run_on = (
        (number, _spellings(engine, number, FormatPurpose.CARDINAL))
        for number in (108, *range(180, 190))
    )
    return scales | {
        words[0]: float(number)
        for number, spellings in run_on
        for words in spellings
        if len(words) == 1
    }


def _calendar(locale: Locale) -> Stored:
    """The names of the months and weekdays, each with its number."""

    def names(table: Stored, *widths: str) -> dict[str, int]:
        forms = (table[use][width] for use in ("format", "stand-alone") for width in widths)
        pairs = ((normalize(name), number) for form in forms for number, name in form.items())
        return {
            name.rstrip("."): index
            for name, index in pairs
            if not _FIGURE.search(name) and not _HAN.search(name)
        }

    return {
        "months": names(dict(locale.months), "wide", "abbreviated"),
        "weekdays": names(dict(locale.days), "wide"),
    }


def _without_figure(text: str) -> str:
    return "_".join(normalize(_FIGURE.sub(" ", text)).strip(" .").split())


def _scale_words(locale: Locale) -> dict[str, float]:
    """The words for scales, as in `1.5 million`, `2 Mio.` and `5k`, each with its value."""
    scales = {}
    for count, scale, form in product(_PLURALS, _SCALES, ("long", "short")):
        text = format_compact_decimal(count * scale, format_type=form, locale=locale)  # type: ignore[arg-type]
        word = _without_figure(text)
        if word and _FIGURE.findall(text) == [str(count)]:
            scales[word] = float(scale)
    return scales


def _unit_words(locale: Locale, units: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each of these units, with each word that CLDR puts after a number for it."""
    for name, count, length in product(units, _PLURALS, ("long", "short")):
        text = format_unit(count, name, length, locale=locale)  # type: ignore[arg-type]
        word = _without_figure(text)
        if word and text.startswith(str(count)):
            yield name, word


def _day_periods(locale: Locale) -> Iterator[tuple[str, str]]:
    """Each word that can stand beside an hour, with the half of the day that it means."""
    for names in (locale.day_periods["format"][width] for width in ("abbreviated", "wide")):
        for period, name in names.items():
            half = _HALVES.get(period.rstrip("12"))
            # `AM` is what CLDR has for a language with no such word, and is German for `on`.
            if half and name != "AM":
                yield _without_figure(name), half
