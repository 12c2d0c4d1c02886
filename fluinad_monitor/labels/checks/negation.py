"""A negation that is added or lost."""

import re
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

from fluinad_monitor.labels.checks.check import (
    NO_LANGUAGE,
    Check,
    Finding,
    against_each,
    finding,
    language_of,
    plain_prose,
    prose_words,
)
from fluinad_monitor.labels.label import Verdicts
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.languages import Language
from fluinad_monitor.text.phrases import phrases
from fluinad_monitor.text.ragged import Array, objects

_CLAUSE_BREAK = re.compile("[,;:.!?。、]")
_WORD = re.compile(r"\w+(?:-\w+)?")
_NUMBER_SIGN = re.compile(r"\bno ?\. ?(?=\d)")
_SHORTEST_STEM = 4


class _Words:
    """A language's ways to deny."""

    def __init__(self, language: Language) -> None:
        words = language.words
        self.negators, self.idioms = phrases(words("negators")), phrases(words("not_negation"))
        self.weak = phrases(f"{words('weak_negators')} {words('not_negation')}")
        self.prefixes = tuple(words("negative_prefixes").split())
        self.suffixes = tuple(words("negative_suffixes").split())
        self.opposites = dict(pair.split("/")[::-1] for pair in words("opposites").split())
        self.one_a_clause = bool(words("one_negation_a_clause"))
        self.vocabulary = language.vocabulary

    def is_cue(self, word: str) -> bool:
        """Whether a word needs a closer look. Most sentences have none that does."""
        return any(map(self.stems, _WORD.findall(word))) or self.negators.may_start_in(word)

    def stems(self, word: str) -> list[str]:
        """What is left of a word without each negative prefix that it may have."""
        if word in self.opposites:
            return [self.opposites[word]]
        if not word.startswith(self.prefixes):
            return []
        stems = (word[len(p) :].lstrip("-") for p in self.prefixes if word.startswith(p))
        return [stem for stem in stems if len(stem) >= _SHORTEST_STEM]


class _Side(NamedTuple):
    """A sentence, with what negates in it."""

    text: str
    words: _Words
    cues: list[str]

    @property
    def tokens(self) -> list[str]:
        return _WORD.findall(self.text)

    def times(self, word: str) -> int:
        return self.tokens.count(word) if word in self.text else 0

    def negators(self) -> list[str]:
        pattern = self.words.negators.pattern
        if not any(map(self.words.negators.may_start_in, self.cues)):
            return []
        meant = _NUMBER_SIGN.sub(" ", self.words.idioms.pattern.sub(" ", self.text))
        if not self.words.one_a_clause:
            return pattern.findall(meant)
        return [match[0] for match in map(pattern.search, _CLAUSE_BREAK.split(meant)) if match]

    def affixed(self) -> dict[str, list[str]]:
        found = (word for cue in self.cues for word in _WORD.findall(cue))
        return {word: stems for word in found if (stems := self.words.stems(word))}

    def weak_negators(self, other: "_Side") -> set[str]:
        """Every other word that may deny something: `hardly` and `unable`, but not `uncle`."""
        words = self.words
        found = set(words.weak.find(self.text))
        if any(suffix in self.text for suffix in words.suffixes):
            found.update(t for t in self.tokens if t.endswith(words.suffixes, 3))
        for word, stems in self.affixed().items():
            if any(stem in words.vocabulary or other.times(stem) for stem in stems):
                found.add(word)
        return {word for word in found if not words.negators.pattern.fullmatch(word)}


_words_of = lru_cache(64)(_Words)


@feature
def _read(sentences: Sentences) -> Array:
    words, texts = _words_of(language_of(sentences)), plain_prose(sentences)
    prose = prose_words(sentences)
    cues = prose.where(prose.each(words.is_cue, bool)).lists()
    return objects(list(map(_Side, texts, repeat(words), cues)))


def _compare(output: _Side, reference: _Side | None, source: _Side | None) -> list[Finding]:
    model = reference or source
    assert model
    if output.cues == model.cues:
        return []
    ours, theirs = output.negators(), model.negators()
    surplus = len(ours) - len(theirs)
    if not surplus:
        return _denied_words(output, reference) if reference else []
    if not reference and ours and theirs:  # Languages count them differently.
        return []
    more, fewer = (output, model) if surplus > 0 else (model, output)
    # Only as many weak negators as the other side lacks can be standing in for plain ones.
    weak = len(fewer.weak_negators(more))
    if weak and weak - len(more.weak_negators(fewer)) >= abs(surplus):
        return []
    if reference and _denied(more, fewer):  # As `not unsafe` against `safe`.
        return []
    if reference and source and surplus > 0 and len(source.negators()) >= len(ours):
        return []
    return [finding("negation", ours, theirs)]


def _denied_words(output: _Side, reference: _Side) -> list[Finding]:
    if pairs := _denied(output, reference):
        return [finding("negation", pairs, pairs.values())]
    pairs = _denied(reference, output)
    return [finding("negation", pairs.values(), pairs)] if pairs else []


def _denied(side: _Side, other: _Side) -> dict[str, str]:
    """The words of `side` that deny a word which `other` has in their place, as `unsafe` does."""
    pairs = {
        word: stem
        for word, stems in side.affixed().items()
        for stem in stems
        if (theirs := other.times(stem)) and theirs > side.times(stem) and not other.times(word)
    }
    is_said_otherwise = pairs and other.weak_negators(side) - side.weak_negators(other)
    return {} if is_said_otherwise else pairs


def _obstacle(verdicts: Verdicts) -> str | None:
    scores = verdicts.scores
    target = language_of(scores.output)
    if not target.words("negators"):
        return f"there is no word list for {target.code}" if target.code else NO_LANGUAGE
    if not (scores.references or language_of(scores.source).words("negators")):
        return "there are no references, and no word list for the source language"
    return None


NEGATION = Check(["negation"], lambda v: against_each(v.scores, _read, _compare), _obstacle)
