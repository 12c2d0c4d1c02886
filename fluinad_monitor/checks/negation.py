"""A negation that is added or lost."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice, pairwise, product, repeat
from typing import NamedTuple

from rapidfuzz.distance import Indel

from fluinad_monitor.checks.check import (
    NO_LANGUAGE,
    Check,
    Finding,
    against_each,
    finding,
    finding_if,
    is_minimal_edit,
    language_of,
    plain_prose,
    prose_words,
)
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.languages import LANGUAGES, Language, Languages
from fluinad_monitor.text.codes import without_options
from fluinad_monitor.text.language_codes import language_name
from fluinad_monitor.text.length import size
from fluinad_monitor.text.phrases import phrases
from fluinad_monitor.text.ragged import Array, objects
from fluinad_monitor.text.scripts import has_syllables
from fluinad_monitor.text.terms import words_in

_CLAUSE_BREAK = re.compile("[,;:.!?。、]")
_WORD = re.compile(r"\w+(?:-\w+)?")
_NUMBER_SIGN = re.compile(r"\bno ?\. ?(?=\d)")
_SHORTEST_STEM = 4
_REACH = 60  # Characters on each side of a negator.
_LONGEST_SENTENCE = 50  # In words. In a paragraph, a negator more or less says little.
# In letters. So short a sentence needs less likeness to the reference, once its negators are gone.
_SHORT_SENTENCE, _SHORT_AND_ALIKE = 32, 0.7
_MOST_DENIALS = 10


class _Words:
    """A language's words and affixes of negation."""

    def __init__(self, language: Language) -> None:
        words = language.words
        self.negators, self.idioms = phrases(words("negators")), phrases(words("not_negation"))
        self.weak = phrases(f"{words('weak_negators')} {words('not_negation')}")
        self.halves = phrases(words("first_halves"))
        self.prefixes = tuple(words("negative_prefixes").split())
        self.suffixes = tuple(words("negative_suffixes").split())
        self.adjectives = tuple(words("adjective_endings").split())
        self.opposites = dict(pair.split("/")[::-1] for pair in words("opposites").split())
        self.one_a_clause = bool(words("one_negation_a_clause"))
        self.can_deny = bool(words("negators"))
        self.denies_by_prefix = bool(words("prefix_denies_verbs"))
        self.is_often_weak = self.denies_by_prefix or has_syllables(words("negators"))
        self.vocabulary = language.vocabulary

    def is_cue(self, word: str) -> bool:
        """Whether a word may negate, and needs a closer look. Most sentences have no such word."""
        return any(map(self.stems, _WORD.findall(word))) or self.negators.may_start_in(word)

    def stems(self, word: str) -> list[str]:
        """What is left of a word without each negative prefix that it may have."""
        if word in self.opposites:
            return [self.opposites[word]]
        if not word.startswith(self.prefixes):
            return []
        stems = (
            word[len(prefix) :].lstrip("-") for prefix in self.prefixes if word.startswith(prefix)
        )
        return [stem for stem in stems if len(stem) >= _SHORTEST_STEM]


class _Denial(NamedTuple):
    """A negator, with the words of its clause."""

    before: list[str]  # The nearest first.
    word: str
    after: list[str]


class _Negations(NamedTuple):
    """A sentence, with what negates in it."""

    text: str
    words: _Words
    cues: list[str]  # Its words that may negate.

    def in_its_language(self, languages: Languages) -> "_Negations":
        """Read a source again in its own language, if that is not the profile's."""
        words = _words_of(languages.of_source(self.text))
        if words is self.words:
            return self
        return _Negations(self.text, words, list(filter(words.is_cue, self.text.split())))

    @property
    def tokens(self) -> list[str]:
        return _WORD.findall(self.text)

    def times(self, word: str) -> int:
        """How often the sentence has a word."""
        return self.tokens.count(word) if word in self.text else 0

    def denials(self) -> list[_Denial]:
        """The sentence's plain negators, such as `not`, leaving out those in idioms."""
        if not any(map(self.words.negators.may_start_in, self.cues)):
            return []
        meant = self.words.idioms.pattern.sub(" ", without_options(self.text))
        meant = _NUMBER_SIGN.sub(" ", meant)
        denials = []
        for clause in _CLAUSE_BREAK.split(meant):
            matches = self.words.negators.pattern.finditer(clause)
            for match in islice(matches, 1 if self.words.one_a_clause else None):
                before = words_in(clause[max(match.start() - _REACH, 0) : match.start()])
                after = words_in(clause[match.end() : match.end() + _REACH])
                denials.append(_Denial(before[::-1], match[0], after))
        return denials

    def neighbours(self, word: str) -> set[tuple[int, str]]:
        """The words just before (-1) and just after (1) each use of a word."""
        tokens = ["", *self.tokens, ""]
        return {
            (step, tokens[place + step])
            for place, token in enumerate(tokens)
            if token == word
            for step in (-1, 1)
        }

    def halves(self) -> int:
        """Count the first halves of a negation, such as French `ne`, which can do without `pas`."""
        return len(self.words.halves.find(self.text))

    def affixed(self) -> dict[str, list[str]]:
        """The words that may have a negative prefix, each with what is left without it."""
        words = (word for cue in self.cues for word in _WORD.findall(cue))
        stems_of = {word: self.words.stems(word) for word in words}
        return {word: stems for word, stems in stems_of.items() if stems}

    def weak_negators(self, other: "_Negations") -> set[str]:
        """Every other word that may deny something: `hardly` and `unable`, but not `uncle`."""
        words = self.words
        weak = set(words.weak.find(self.text))
        if any(suffix in self.text for suffix in words.suffixes):
            weak.update(token for token in self.tokens if token.endswith(words.suffixes, 3))
        starts = {token[:_SHORTEST_STEM] for token in other.tokens} - {
            token[:_SHORTEST_STEM] for token in self.tokens
        }
        for word, stems in self.affixed().items():
            if words.denies_by_prefix or any(
                stem in words.vocabulary
                or stem[:_SHORTEST_STEM] in starts
                or stem.endswith(words.adjectives)
                for stem in stems
            ):
                weak.add(word)
        return {word for word in weak if not words.negators.pattern.fullmatch(word)}


_words_of = lru_cache(64)(_Words)


@feature
def _read(sentences: Sentences) -> Array:
    words, texts = _words_of(language_of(sentences)), plain_prose(sentences)
    prose = prose_words(sentences)
    cues = prose.where(prose.each(words.is_cue, bool)).lists()
    return objects(list(map(_Negations, texts, repeat(words), cues)))


def _compare(
    languages: Languages,
    output: _Negations,
    reference: _Negations | None,
    source: _Negations | None,
) -> list[Finding]:
    model = reference or source
    assert model
    if output.cues == model.cues:
        return []
    if source:
        source = source.in_its_language(languages)
        if not source.words.can_deny:
            source = None
    if reference:
        return _against_reference(output, reference, source)
    return _against_source(output, source) if source else []


def _against_reference(
    output: _Negations, reference: _Negations, source: _Negations | None
) -> list[Finding]:
    ours, theirs = output.denials(), reference.denials()
    surplus = len(ours) - len(theirs)
    if not surplus:
        return _denied_words(output, reference)
    more, fewer = (output, reference) if surplus > 0 else (reference, output)
    # Only as many weak negators as the other side lacks can be standing in for plain ones.
    weak = fewer.weak_negators(more)
    if weak and len(weak) - len(more.weak_negators(fewer)) >= abs(surplus):
        return []
    if 0 < more.halves() <= fewer.halves():
        return []
    if _denied(more, fewer):  # As `not unsafe` against `safe`.
        return []
    if source and _bears_out(source, output, reference):
        return []
    is_certain = _is_otherwise_the_same(more, fewer)
    if not is_certain and ours and theirs and len(more.tokens) > _LONGEST_SENTENCE:
        return []
    if source and not (is_certain or weak) and len(source.denials()) == len(theirs):
        is_certain = _says_what_is_denied(more, fewer)
    return [finding_if(is_certain, _flip(ours, theirs))]


def _against_source(output: _Negations, source: _Negations) -> list[Finding]:
    """Compare with the source alone. That gives only a hint, as denials are often reworded."""
    ours, theirs = output.denials(), source.denials()
    if bool(ours) == bool(theirs):  # Languages count their negators differently.
        return []
    more, fewer = (output, source) if ours else (source, output)
    if fewer.weak_negators(more) or len(fewer.tokens) > _LONGEST_SENTENCE:
        return []
    return [finding_if(False, _flip(ours, theirs))]


def _flip(ours: list[_Denial], theirs: list[_Denial]) -> Finding:
    written, expected = ([denial.word for denial in side] for side in (ours, theirs))
    return finding("negation", written, expected)


def _bears_out(source: _Negations, output: _Negations, reference: _Negations) -> bool:
    """Whether the source denies as much as the output does, and not as much as the reference."""
    given, ours, theirs = (len(side.denials()) for side in (source, output, reference))
    if ours > theirs:
        return given >= ours
    return given <= ours and not (source.words.is_often_weak and source.weak_negators(output))


def _is_otherwise_the_same(first: _Negations, second: _Negations) -> bool:
    """Whether two sentences differ in little but their negators."""
    bare = [
        " ".join(side.words.negators.pattern.sub("", side.text).split()) for side in (first, second)
    ]
    if max(map(size, bare)) <= _SHORT_SENTENCE:
        return Indel.normalized_similarity(*bare) >= _SHORT_AND_ALIKE
    return is_minimal_edit(*bare)


def _says_what_is_denied(more: _Negations, fewer: _Negations) -> bool:
    """Whether a sentence with no negator has the words around the other's negator side by side.

    Otherwise it has put the matter another way, as `failed` does for `did not succeed`.
    """
    words = [word[:_SHORTEST_STEM] for word in words_in(fewer.text)]
    if fewer.denials() or len(words) > _LONGEST_SENTENCE or has_syllables(fewer.text):
        return False
    pairs = set(pairwise(words))
    return any(
        (before[:_SHORTEST_STEM], after[:_SHORTEST_STEM]) in pairs
        for denial in more.denials()[:_MOST_DENIALS]
        for before, after in product(denial.before[:2], denial.after[:1])
    )


def _denied_words(output: _Negations, reference: _Negations) -> list[Finding]:
    """The evidence that a negative prefix was added or lost, as in `unsafe` for `safe`."""
    added = _denied(output, reference)
    lost = {} if added else _denied(reference, output)
    if not (added or lost):
        return []
    flip = finding("negation", [*added, *lost.values()], [*added.values(), *lost])
    return [finding_if(_is_otherwise_the_same(output, reference), flip)]


def _denied(side: _Negations, other: _Negations) -> dict[str, str]:
    """The words of `side` that deny a word which `other` has in their place, as `unsafe` does."""
    pairs = {
        word: stem
        for word, stems in side.affixed().items()
        for stem in stems
        if stem in other.text
        and other.times(stem) > side.times(stem)
        and not other.times(word)
        and not side.neighbours(word).isdisjoint(other.neighbours(stem))
    }
    is_said_otherwise = pairs and other.weak_negators(side) - side.weak_negators(other)
    return {} if is_said_otherwise else pairs


def _find(labelling: Labelling) -> Iterator[list[Finding]]:
    compare = partial(_compare, labelling.scores.models[LANGUAGES])
    return against_each(
        labelling.scores,
        _read,
        compare,
        is_alike=lambda output, reference: output.cues == reference.cues,
    )


def _obstacle(labelling: Labelling) -> str | None:
    scores = labelling.scores
    target = language_of(scores.output)
    if not target.code:
        return NO_LANGUAGE
    if not target.words("negators"):
        return f"there is no list of negation words for {language_name(target.code)}"
    if not (scores.references or language_of(scores.source).words("negators")):
        return "there is no list of negation words for the source language, so give --ref"
    return None


NEGATION = Check(["negation"], _find, _obstacle, version=4)
