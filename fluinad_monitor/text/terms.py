"""Finding a glossary's terms in a sentence, in any case and with their usual endings."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import regex
from rapidfuzz.distance import Prefix

from fluinad_monitor.text.pipeline import normalize
from fluinad_monitor.text.scripts import UNSPACED

_WORD = regex.compile(rf"(?V1){UNSPACED}|[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]+")
_STEM = 3  # An ending changes at most the last letter of a term, and never these first ones.
_LONGEST_ENDING = 3


def term_words(text: str) -> list[str]:
    return _WORD.findall(normalize(text))


def is_form_of(word: str, term: str) -> bool:
    """
    >>> [is_form_of(word, "therapy") for word in ("therapies", "therapeutic")]
    [True, False]
    >>> [is_form_of(word, "cat") for word in ("cats", "car", "cattle")]
    [True, False, False]
    """
    if word == term or len(term) < _STEM or not word.isalpha():
        return word == term
    shared = Prefix.similarity(word, term)
    if len(term) <= _STEM + 1:
        return shared == len(term) and len(word) - shared < _LONGEST_ENDING
    return shared >= len(term) - 1 and len(word) - shared <= _LONGEST_ENDING


class TermFinder:
    """An index of terms, to search sentences with."""

    def __init__(self, terms: Iterable[str]) -> None:
        self._by_start: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        for term in terms:
            words = term_words(term)
            self._by_start[words[0][:_STEM]][term] = words

    def find(self, text: str, *, nested: bool) -> list[str]:
        """The terms in `text`. Unless `nested`, a term inside a longer one is passed over."""
        words, found, covered = term_words(text), list[str](), 0
        for start in range(len(words)):
            matches = dict(self._at(words, start))
            if matches and not nested:
                closest = max(matches.values())
                is_new = start + closest[0] > covered
                matches = {term: fit for term, fit in matches.items() if is_new and fit == closest}
                covered = max(covered, start + closest[0])
            found += matches
        return list(dict.fromkeys(found))

    def _at(self, words: list[str], start: int) -> Iterator[tuple[str, tuple[int, bool]]]:
        """Each term that starts there, with its length and whether it is spelt exactly so."""
        for term, parts in self._by_start.get(words[start][:_STEM], {}).items():
            here = words[start : start + len(parts)]
            if len(here) == len(parts) and all(map(is_form_of, here, parts)):
                yield term, (len(parts), here == parts)
