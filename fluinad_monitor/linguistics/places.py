"""The names of countries and weekdays in each language, from CLDR."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

import regex
from babel import Locale
from babel.core import get_global

from fluinad_monitor.linguistics.cldr import locale_of
from fluinad_monitor.text.scripts import has_unspaced
from fluinad_monitor.text.terms import TermFinder, term_words

_NO_COUNTRIES = ("EZ", "QO", "XA", "XB", "ZZ", "UN", "EU")
_TWO_KANA = regex.compile(r"\p{Katakana}{2}")  # So short a name is part of too many words.


class Gazetteer:
    """One language's names for a set of things, such as countries.

    Each thing has a key, which is the same in every language.
    """

    def __init__(
        self,
        names: Iterable[tuple[str, str]],
        shortest_part: int | None = None,
        hints: Callable[[str], list[str]] = lambda key: [],
    ) -> None:
        self._keys = {name: key for key, name in names if term_words(name)}
        self._finder = TermFinder(self._keys, shortest_part=shortest_part)
        self.may_start_in = self._finder.may_start_in
        self._hints = hints
        self._later = {word[:3] for name in self._keys for word in term_words(name)[1:]}

    def may_go_on_with(self, word: str) -> bool:
        """Whether a word may be a later word of some name, as a quick test before `find`."""
        return word[:3] in self._later or not (word.isascii() and word.isalpha())

    def words_for(self, key: str) -> list[str]:
        """The words of a thing's names, and others that can stand for it, such as adjectives."""
        names = (name for name, its_key in self._keys.items() if its_key == key)
        return [word for name in names for word in term_words(name)] + self._hints(key)

    def find(self, text: str) -> dict[str, list[str]]:
        """Find the things that a text names, and give each one's key with its words there."""
        matches = self._finder.find(text, nested=False)
        return {self._keys[name]: words for name, words in matches.items()}


@cache
def countries(language: str | None) -> Gazetteer:
    """The names of countries in a language, keyed by their ISO codes."""
    locale = locale_of(language)
    named = locale.territories.items() if locale else ()
    return Gazetteer(
        (
            (code, name)
            for code, name in named
            if code.isalpha() and code not in _NO_COUNTRIES and not _TWO_KANA.fullmatch(name)
        ),
        hints=partial(_languages_of, locale),
    )


def _languages_of(locale: Locale | None, country: str) -> list[str]:
    """Words for a country's adjective, from the name of its language: `Dutch`, `British`."""
    spoken = get_global("likely_subtags").get(f"und_{country}", "en").split("_")[0]
    names = locale.languages if locale else {}
    general = term_words(names.get(spoken, ""))
    regional = [
        word for word in term_words(names.get(f"{spoken}_{country}", "")) if word not in general
    ]
    return regional or general


@cache
def weekdays(language: str | None) -> Gazetteer:
    """The names of the weekdays in a language, keyed by their numbers."""
    locale = locale_of(language)
    return Gazetteer(_weekday_names(locale) if locale else (), shortest_part=6)


def _weekday_names(locale: Locale) -> Iterator[tuple[str, str]]:
    """Each weekday's number with its names. Short names count only in scripts without spaces."""
    for forms in locale.days.values():
        yield from ((str(day), name) for day, name in forms["wide"].items())
        for day, name in forms["abbreviated"].items():
            if len(name) > 1 and has_unspaced(name):
                yield str(day), name
