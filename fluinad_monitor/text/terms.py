"""Finding terms in a sentence: in any case, inflected, or inside a compound."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex
from rapidfuzz.distance import Prefix

from fluinad_monitor.text.dictionary import lemma
from fluinad_monitor.text.interned import remembered
from fluinad_monitor.text.pipeline import normalize
from fluinad_monitor.text.scripts import UNSPACED

_WORD = regex.compile(rf"(?V1){UNSPACED}|[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]+")
_ASCII_WORD = re.compile("[A-Za-z0-9]+")
_ACCENTS = regex.compile("[\u0300-\u036f]")
_STEM = 3  # An ending changes at most the last letter of a term, and never these first ones.
_LONGEST_ENDING = 3
_LONGEST_COMPOUND = 64
_FEW_PARTS = 50  # With no more terms than this, it pays to search for their beginnings first.


def term_words(text: str) -> list[str]:
    """Normalise a text and split it into words without punctuation, for matching terms."""
    return words_in(normalize(text))


def words_in(plain: str) -> list[str]:
    """Split a text that is normalised already into words, leaving out punctuation."""
    return (_ASCII_WORD if plain.isascii() else _WORD).findall(plain)


@lru_cache(maxsize=2**16)
def bare(word: str) -> str:
    """A word without its case and accents."""
    letters = _ACCENTS.sub("", unicodedata.normalize("NFKD", word.casefold()))
    return unicodedata.normalize("NFC", letters)


def as_written(words: Sequence[str], text: str) -> str:
    """Recover the original case and punctuation of some normalised words from their text.

    If `text` lacks the words, they are joined as they are.

    >>> as_written(["grosse", ",", "strasse"], "Die „Große, Straße“.")
    'Große, Straße'
    """
    letters = [
        (place, folded)
        for place, letter in enumerate(text)
        for folded in letter.casefold()
        if folded.isalnum()
    ]
    wanted = "".join(filter(str.isalnum, "".join(words).casefold()))
    start = "".join(folded for _, folded in letters).find(wanted)
    if not wanted or start < 0:
        return " ".join(words)
    return text[letters[start][0] : letters[start + len(wanted) - 1][0] + 1]


def is_form_of(word: str, term: str) -> bool:
    """Whether a word differs from a term by no more than an ending. This needs no dictionary.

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


class _Fit(NamedTuple):
    """How well a term fits a place in a sentence. A greater one is better."""

    words: int
    is_exact: bool
    is_whole: bool = True  # False where the term is part of a compound.


class TermFinder:
    """Finds which terms of a list, such as a glossary, occur in a sentence, even inflected.

    With a `language`, words are also compared by their dictionary forms. A term of at least
    `shortest_part` letters is found at either end of a compound too.
    """

    def __init__(
        self, terms: Iterable[str], language: str | None = None, shortest_part: int | None = None
    ) -> None:
        self._language, self._shortest_part = language, shortest_part
        self._by_start: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        self._parts: defaultdict[str, list[str]] = defaultdict(list)
        for term in terms:
            words = term_words(term)
            for form in self._forms(words[0]):
                self._by_start[form[:_STEM]][term] = words
            whole = bare("".join(words)) if shortest_part else ""
            if shortest_part and len(whole) >= shortest_part:
                self._parts[whole].append(term)
                if whole[-1] in "aeiou" and len(whole) > shortest_part:  # Schule, Schulhof.
                    self._parts[whole[:-1]].append(term)
        starts = sorted({re.escape(part[:_STEM]) for part in self._parts})
        self._part_starts = re.compile("|".join(starts) if len(starts) <= _FEW_PARTS else "")
        self._starting_at = remembered(self._terms_starting_at)
        self._inside = remembered(self._terms_inside)

    def may_start_in(self, text: str) -> bool:
        """Whether a term may start in this normalised text, as a quick test before `find`."""
        if not self._language and text.isascii() and text.isalpha():  # Most words end here.
            has_part = self._shortest_part and self._part_starts.search(text)
            if not (has_part or text[:_STEM] in self._by_start):
                return False
        return any(self._starting_at(word) or self._inside(word) for word in words_in(text))

    def find(self, text: str, *, nested: bool) -> dict[str, list[str]]:
        """Find each term in `text`, and give the words that it has there.

        Unless `nested`, a term inside a longer one is passed over.
        """
        words = term_words(text)
        words_of: dict[str, list[str]] = {}
        covered = 0  # The words before this index belong to a term that is already found.
        for start, word in enumerate(words):
            if not (self._starting_at(word) or self._inside(word)):
                continue
            matches = dict(self._at(words, start))
            if matches and not nested:
                closest = max(matches.values())
                is_new = start + closest.words > covered
                matches = {term: fit for term, fit in matches.items() if is_new and fit == closest}
                covered = max(covered, start + closest.words)
            for term, fit in matches.items():
                words_of.setdefault(term, words[start : start + fit.words])
        return words_of

    def _at(self, words: list[str], start: int) -> Iterator[tuple[str, _Fit]]:
        """Each term that starts at the word `start`, with how well it fits."""
        for term in self._inside(words[start]):
            yield term, _Fit(1, is_exact=False, is_whole=False)
        for term, parts in self._starting_at(words[start]).items():
            here = words[start : start + len(parts)]
            if len(here) == len(parts) and all(map(self._matches, here[1:], parts[1:])):
                yield term, _Fit(len(parts), here == parts)

    def _forms(self, word: str) -> set[str]:
        return {word, (lemma(word, self._language) or word).lower()}

    def _matches(self, word: str, part: str) -> bool:
        return is_form_of(word, part) or not self._forms(word).isdisjoint(self._forms(part))

    def _terms_starting_at(self, word: str) -> dict[str, list[str]]:
        if not self._language and word[:_STEM] not in self._by_start:
            return {}
        near = (self._by_start.get(form[:_STEM], {}) for form in sorted(self._forms(word)))
        return {
            term: parts
            for terms in near
            for term, parts in terms.items()
            if self._matches(word, parts[0])
        }

    def _terms_inside(self, word: str) -> list[str]:
        """The terms that stand at the start or the end of a compound."""
        if not self._shortest_part or len(word) > _LONGEST_COMPOUND:
            return []
        terms = []
        for form in map(bare, sorted(self._forms(word))):
            if self._part_starts.search(form) is None:
                continue
            ends = range(len(form) - _LONGEST_ENDING, len(form) + 1)
            parts = [form[:end] for end in range(self._shortest_part, len(form) + 1)]
            parts += [form[start:end] for start in range(_STEM, len(form)) for end in ends]
            terms += [term for part in parts for term in self._parts.get(part, ())]
        return terms
