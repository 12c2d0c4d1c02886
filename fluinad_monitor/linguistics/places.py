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
_TWO_KANA = regex.compile(r"\p{Katakana}{2}")  # Part of too many other words.


class Gazetteer:
    """One language's names for some things, each of which has the same key in every language."""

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
        return word[:3] in self._later or not (word.isascii() and word.isalpha())

    def words_for(self, key: str) -> list[str]:
        """Those of its names, and others that can stand for it."""
        names = (name for name, own in self._keys.items() if own == key)
        return [word for name in names for word in term_words(name)] + self._hints(key)

    def find(self, text: str) -> dict[str, list[str]]:
        """The key of each thing that the text names, with its words there."""
        found = self._finder.find(text, nested=False)
        return {self._keys[name]: words for name, words in found.items()}


@cache
def countries(language: str | None) -> Gazetteer:
    named = locale.territories.items() if (locale := locale_of(language)) else ()
    return Gazetteer(
        (
            (k, name)
            for k, name in named
            if k.isalpha() and k not in _NO_COUNTRIES and not _TWO_KANA.fullmatch(name)
        ),
        hints=partial(_languages_of, locale),
    )


def _languages_of(locale: Locale | None, country: str) -> list[str]:
    """A country's adjective is mostly in the name of its language: `Dutch`, `British English`."""
    spoken = get_global("likely_subtags").get(f"und_{country}", "en").split("_")[0]
    names = locale.languages if locale else {}
    general = term_words(names.get(spoken, ""))
    regional = [w for w in term_words(names.get(f"{spoken}_{country}", "")) if w not in general]
    return regional or general


@cache
def weekdays(language: str | None) -> Gazetteer:
    def names() -> Iterator[tuple[str, str]]:
        for forms in locale.days.values() if (locale := locale_of(language)) else ():
            yield from ((str(day), name) for day, name in forms["wide"].items())
            for day, name in forms["abbreviated"].items():
                if len(name) > 1 and has_unspaced(name):
                    yield str(day), name

    return Gazetteer(names(), shortest_part=6)
