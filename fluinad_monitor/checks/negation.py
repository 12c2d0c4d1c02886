"""A negation that is added or lost."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice, pairwise, product, repeat
from statistics import fmean
from typing import NamedTuple

from fluinad_monitor.checks.check import (
    DOUBT,
    NO_LANGUAGE,
    Check,
    Finding,
    against_each,
    finding,
    language_of,
    plain_prose,
    prose_words,
)
from fluinad_monitor.checks.counterparts import counterparts, is_content
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.kind import Models
from fluinad_monitor.models.languages import LANGUAGES, Language, Languages
from fluinad_monitor.text.length import size
from fluinad_monitor.text.phrases import phrases
from fluinad_monitor.text.ragged import Array, objects
from fluinad_monitor.text.scripts import has_syllables
from fluinad_monitor.text.terms import term_words

_CLAUSE_BREAK = re.compile("[,;:.!?。、]")
_WORD = re.compile(r"\w+(?:-\w+)?")
_NUMBER_SIGN = re.compile(r"\bno ?\. ?(?=\d)")
_SHORTEST_STEM = 4
_REACH = 60  # Characters on each side of a negator.
_NEAR = 0.2  # Of the sentence.
# Against a reference, and against the source: the letters that leave no room to put a thing
# another way, and the share of words with counterparts that makes two sentences parallel.
_SHORT_SENTENCE = (32, 55)
_PARALLEL = (0.5, 0.6)
_PARALLEL_BY_CHANCE = 0.75
_LONGEST_SENTENCE = 50  # In words.
_LONGEST_PARAGRAPH = 500  # Past that, a negator more or less is only a doubt.
_MOST_DENIALS = 10


class _Words:
    """A language's ways to deny."""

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


class _Denial(NamedTuple):
    """A negator, with the words of its clause."""

    before: list[str]  # The nearest first.
    word: str
    after: list[str]
    place: float  # From 0, at the start of the sentence, to 1.


class _Negations(NamedTuple):
    """A sentence, with what negates in it."""

    text: str
    words: _Words
    cues: list[str]

    def in_its_language(self, languages: Languages) -> "_Negations":
        """A source that is in another language than the profile's is read anew."""
        if (words := _words_of(languages.of_source(self.text))) is self.words:
            return self
        return _Negations(self.text, words, list(filter(words.is_cue, self.text.split())))

    @property
    def tokens(self) -> list[str]:
        return _WORD.findall(self.text)

    def times(self, word: str) -> int:
        return self.tokens.count(word) if word in self.text else 0

    def denials(self) -> list[_Denial]:
        if not any(map(self.words.negators.may_start_in, self.cues)):
            return []
        meant = _NUMBER_SIGN.sub(" ", self.words.idioms.pattern.sub(" ", self.text))
        found, start = [], 0
        for clause in _CLAUSE_BREAK.split(meant):
            matches = self.words.negators.pattern.finditer(clause)
            for match in islice(matches, 1 if self.words.one_a_clause else None):
                before = term_words(clause[max(match.start() - _REACH, 0) : match.start()])
                after = term_words(clause[match.end() : match.end() + _REACH])
                found.append(
                    _Denial(before[::-1], match[0], after, (start + match.start()) / len(meant))
                )
            start += len(clause) + 1
        return found

    def neighbours(self, word: str) -> set[tuple[int, str]]:
        tokens = ["", *self.tokens, ""]
        return {
            (step, tokens[n + step])
            for n, token in enumerate(tokens)
            if token == word
            for step in (-1, 1)
        }

    def halves(self) -> int:
        """How many first halves of a negation it has. French `ne` does without `pas` too."""
        return len(self.words.halves.find(self.text))

    def affixed(self) -> dict[str, list[str]]:
        found = (word for cue in self.cues for word in _WORD.findall(cue))
        return {word: stems for word in found if (stems := self.words.stems(word))}

    def weak_negators(self, other: "_Negations") -> set[str]:
        """Every other word that may deny something: `hardly` and `unable`, but not `uncle`."""
        words = self.words
        found = set(words.weak.find(self.text))
        if any(suffix in self.text for suffix in words.suffixes):
            found.update(t for t in self.tokens if t.endswith(words.suffixes, 3))
        starts = {token[:_SHORTEST_STEM] for token in other.tokens} - {
            t[:_SHORTEST_STEM] for t in self.tokens
        }
        for word, stems in self.affixed().items():
            if words.denies_by_prefix or any(
                s in words.vocabulary
                or s[:_SHORTEST_STEM] in starts
                or s.endswith(words.adjectives)
                for s in stems
            ):
                found.add(word)
        return {word for word in found if not words.negators.pattern.fullmatch(word)}


_words_of = lru_cache(64)(_Words)


@feature
def _read(sentences: Sentences) -> Array:
    words, texts = _words_of(language_of(sentences)), plain_prose(sentences)
    prose = prose_words(sentences)
    cues = prose.where(prose.each(words.is_cue, bool)).lists()
    return objects(list(map(_Negations, texts, repeat(words), cues)))


def _compare(
    models: Models, output: _Negations, reference: _Negations | None, source: _Negations | None
) -> list[Finding]:
    model = reference or source
    assert model
    if output.cues == model.cues:
        return []
    if source:
        source = source.in_its_language(models[LANGUAGES])
        if not source.words.can_deny:
            source = None
    if reference:
        return _against_reference(models, output, reference, source)
    return _against_source(models, output, source) if source else []


def _against_reference(
    models: Models, output: _Negations, reference: _Negations, source: _Negations | None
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
    return [_flip(ours, theirs)] if _is_flipped(models, more, fewer, None) else [DOUBT]


def _against_source(models: Models, output: _Negations, source: _Negations) -> list[Finding]:
    ours, theirs = output.denials(), source.denials()
    if bool(ours) == bool(theirs):  # Languages count their negators differently.
        return []
    more, fewer = (output, source) if ours else (source, output)
    if len(fewer.weak_negators(more)) >= len(ours or theirs):
        return []
    return [_flip(ours, theirs)] if _is_flipped(models, more, fewer, source) else [DOUBT]


def _flip(ours: list[_Denial], theirs: list[_Denial]) -> Finding:
    written, expected = ([denial.word for denial in side] for side in (ours, theirs))
    return finding("negation", written, expected)


def _bears_out(source: _Negations, output: _Negations, reference: _Negations) -> bool:
    """Whether the source denies as much as the output does, and not as much as the reference."""
    given, ours, theirs = (len(side.denials()) for side in (source, output, reference))
    if ours > theirs:
        return given >= ours
    return given <= ours and not (source.words.is_often_weak and source.weak_negators(output))


def _is_flipped(
    models: Models, more: _Negations, fewer: _Negations, source: _Negations | None
) -> bool:
    """Whether the side with fewer negators says the very thing that the other denies.

    Otherwise it has put the matter another way, as `failed` does for `did not succeed`.
    """
    in_syllables = has_syllables(more.text + fewer.text)
    if max(size(more.text), size(fewer.text)) <= _SHORT_SENTENCE[bool(source) and not in_syllables]:
        return True
    words, others = term_words(more.text), term_words(fewer.text)
    if max(len(words), len(others)) > _LONGEST_PARAGRAPH:
        return False
    linked = _linked(models, words, others, more, source)
    shared = fmean([linked[word] for word in words if is_content(word)] or [0])
    # In a paragraph, or character by character, much is shared by chance.
    is_single = len(words) <= _LONGEST_SENTENCE and not in_syllables
    is_parallel = shared > (_PARALLEL[bool(source)] if is_single else _PARALLEL_BY_CHANCE)
    denials = _without_stand_ins(more, fewer, is_translation=bool(source))
    if source:
        return is_parallel and any(_has_linked_neighbours(denial, linked) for denial in denials)
    if is_single and any(_closes_up(denial, others) for denial in denials):
        return True
    return bool(denials) and is_parallel and not fewer.denials()


def _linked(
    models: Models, words: list[str], others: list[str], side: _Negations, source: _Negations | None
) -> dict[str, bool]:
    """For each of the `words` of `side`, whether it has a counterpart among the `others`."""
    if source is side:
        is_linked = counterparts(models, others, words, is_source=True).links.any(axis=0)
    else:
        is_linked = counterparts(models, words, others, is_source=bool(source)).links.any(axis=1)
    return dict(zip(words, is_linked, strict=True))


def _without_stand_ins(
    more: _Negations, fewer: _Negations, *, is_translation: bool
) -> list[_Denial]:
    """The denials of `more` for which `fewer` has no weak negator in about the same place.

    A translation has its own order of words, so there any place will do.
    """
    stand_ins = fewer.weak_negators(more) - more.weak_negators(fewer)
    places = [fewer.text.find(word) / len(fewer.text) for word in stand_ins]
    return [
        denial
        for denial in more.denials()[:_MOST_DENIALS]
        if not any(is_translation or abs(place - denial.place) < _NEAR for place in places)
    ]


def _has_linked_neighbours(denial: _Denial, linked: dict[str, bool]) -> bool:
    """Whether the nearest content word on either side of the negator has a counterpart."""
    nearest = (next(filter(is_content, side), "") for side in (denial.before, denial.after))
    return all(linked.get(word, True) for word in nearest)


def _closes_up(denial: _Denial, words: list[str]) -> bool:
    """Whether the words on either side of the negator stand together among these."""
    before, after, starts = (
        [w[:_SHORTEST_STEM] for w in side] for side in (denial.before[:2], denial.after[:2], words)
    )
    pairs = {*pairwise(starts), *zip(starts, starts[2:], strict=False)}
    return not pairs.isdisjoint(product(before, after))


def _denied_words(output: _Negations, reference: _Negations) -> list[Finding]:
    if pairs := _denied(output, reference):
        return [finding("negation", pairs, pairs.values())]
    pairs = _denied(reference, output)
    return [finding("negation", pairs.values(), pairs)] if pairs else []


def _denied(side: _Negations, other: _Negations) -> dict[str, str]:
    """The words of `side` that deny a word which `other` has in their place, as `unsafe` does."""
    pairs = {
        word: stem
        for word, stems in side.affixed().items()
        for stem in stems
        if (theirs := other.times(stem))
        and theirs > side.times(stem)
        and not other.times(word)
        and not side.neighbours(word).isdisjoint(other.neighbours(stem))
    }
    is_said_otherwise = pairs and other.weak_negators(side) - side.weak_negators(other)
    return {} if is_said_otherwise else pairs


def _find(labelling: Labelling) -> Iterator[list[Finding]]:
    compare = partial(_compare, labelling.scores.models)
    return against_each(labelling.scores, _read, compare, is_alike=lambda a, b: a.cues == b.cues)


def _obstacle(labelling: Labelling) -> str | None:
    scores = labelling.scores
    target = language_of(scores.output)
    if not target.words("negators"):
        return f"there is no word list for {target.code}" if target.code else NO_LANGUAGE
    if not (scores.references or language_of(scores.source).words("negators")):
        return "there are no references, and no word list for the source language"
    return None


NEGATION = Check(["negation"], _find, _obstacle, version=2)
