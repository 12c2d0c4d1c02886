"""A negation that is added or lost."""

import re
from typing import NamedTuple

from fluinad_monitor.labels.checks.check import (
    NO_LANGUAGE,
    Check,
    Finding,
    against_each,
    finding,
    language_of,
    plain_prose,
)
from fluinad_monitor.labels.label import Verdicts
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.languages import Language
from fluinad_monitor.text.phrases import phrase_pattern
from fluinad_monitor.text.ragged import Array, objects

_CLAUSE_BREAK = re.compile("[,;:.!?。、]")
_WORD = re.compile(r"\w+(?:-\w+)?")
_NUMBER_SIGN = re.compile(r"\bno ?\. ?(?=\d)")
_SHORTEST_STEM = 4


class _Side(NamedTuple):
    text: str
    language: Language
    tokens: list[str]
    negators: list[str]

    def weak_negators(self, other: "_Side") -> set[str]:
        """Every other word that may deny something: `hardly` and `unable`, but not `uncle`."""
        words, known = self.language.words, self.language.vocabulary
        prefixes = tuple(words("negative_prefixes").split())
        suffixes = tuple(words("negative_suffixes").split())
        found = set(
            phrase_pattern(f"{words('weak_negators')} {words('not_negation')}").findall(self.text)
        )
        for word in _WORD.findall(self.text):
            stems = _stems(word, prefixes) if word.startswith(prefixes) else []
            if any(s in known or s in other.tokens for s in stems) or word[3:].endswith(suffixes):
                found.add(word)
        return found - {*self.negators}


def _stems(word: str, prefixes: tuple[str, ...]) -> list[str]:
    stems = (word[len(prefix) :].lstrip("-") for prefix in prefixes if word.startswith(prefix))
    return [stem for stem in stems if len(stem) >= _SHORTEST_STEM]


@feature
def _read(sentences: Sentences) -> Array:
    language = language_of(sentences)
    negators, idioms = (phrase_pattern(language.words(n)) for n in ("negators", "not_negation"))

    def read(text: str, tokens: list[str]) -> _Side:
        if not negators.search(text):
            return _Side(text, language, tokens, [])
        meant = _NUMBER_SIGN.sub(" ", idioms.sub(" ", text))
        if not language.words("one_negation_a_clause"):
            return _Side(text, language, tokens, negators.findall(meant))
        firsts = map(negators.search, _CLAUSE_BREAK.split(meant))
        return _Side(text, language, tokens, [match[0] for match in firsts if match])

    return objects(list(map(read, plain_prose(sentences), sentences.words)))


def _compare(output: _Side, reference: _Side | None, source: _Side | None) -> list[Finding]:
    model = reference or source
    assert model
    surplus = len(output.negators) - len(model.negators)
    if not surplus:
        return _denied_words(output, reference) if reference else []
    more, fewer = (output, model) if surplus > 0 else (model, output)
    # Only as many weak negators as the other side lacks can be standing in for plain ones.
    if len(fewer.weak_negators(more)) - len(more.weak_negators(fewer)) >= abs(surplus):
        return []
    if reference and _denied(more, fewer):  # As `not unsafe` against `safe`.
        return []
    if reference and source and surplus > 0 and len(source.negators) >= len(output.negators):
        return []
    return [finding("negation", output.negators, model.negators)]


def _denied_words(output: _Side, reference: _Side) -> list[Finding]:
    if pairs := _denied(output, reference):
        return [finding("negation", pairs, pairs.values())]
    pairs = _denied(reference, output)
    return [finding("negation", pairs.values(), pairs)] if pairs else []


def _denied(side: _Side, other: _Side) -> dict[str, str]:
    """The words of `side` that are words of `other` with a negative prefix, as `unsafe` is."""
    ours, theirs = set(side.tokens), set(other.tokens)
    lost = theirs - ours
    prefixes = tuple(side.language.words("negative_prefixes").split())
    pairs = {
        word: stem
        for word in sorted(word for word in ours - theirs if word.startswith(prefixes))
        for stem in _stems(word, prefixes)
        if stem in lost
    }
    for plain, _, denial in (
        pair.partition("/") for pair in side.language.words("opposites").split()
    ):
        replaces = denial in ours - theirs and side.tokens.count(plain) < other.tokens.count(plain)
        if replaces and other.weak_negators(side) <= side.weak_negators(other):
            pairs[denial] = plain
    return pairs


def _obstacle(verdicts: Verdicts) -> str | None:
    scores = verdicts.scores
    target = language_of(scores.output)
    if not target.words("negators"):
        return f"there is no word list for {target.code}" if target.code else NO_LANGUAGE
    if not (scores.references or language_of(scores.source).words("negators")):
        return "there are no references, and no word list for the source language"
    return None


NEGATION = Check(["negation"], lambda v: against_each(v.scores, _read, _compare), _obstacle)
