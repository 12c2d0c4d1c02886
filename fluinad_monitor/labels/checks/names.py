"""A name that is swapped for another, or dropped."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel, Prefix

from fluinad_monitor.labels.checks.check import (
    NO_LANGUAGE,
    Check,
    Finding,
    against_each,
    finding,
    parted,
)
from fluinad_monitor.labels.label import Verdicts
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.languages import LANGUAGES, Languages
from fluinad_monitor.text.capitals import capitalised_words, capitals_in, letter_runs
from fluinad_monitor.text.ragged import Array, objects

_ALIKE = 0.7
_SHARED_START = 4


class _Side(NamedTuple):
    """A sentence, with its capitalised words."""

    text: str
    capitals: list[str]

    def has(self, name: str) -> bool:
        """Whether the name is there in any case, form or transliteration."""
        if name in self.capitals:
            return True
        bare, lower = _bare(name), self.text.lower()
        if len(name) >= _SHARED_START and name.lower() in lower:
            return True
        if name.isupper() and self._spells_out(bare):
            return True
        others = _starting_with(name[0].lower()).findall(lower)
        return any(_is_near(bare, _bare(word)) for word in (*self.capitals, *others))

    def _spells_out(self, letters: str) -> bool:
        """As `United States` and `U.S.` do for `USA`."""
        initials = "".join(word[0] for word in self.capitals).lower()
        dotted = self.text.lower().replace(" ", "")
        return (
            letters[:2] in initials
            or f"{letters[0]}.{letters[1]}" in dotted
            or letters[:2].upper() in self.capitals
        )


@cache
def _starting_with(letter: str) -> re.Pattern[str]:
    return re.compile(rf"{re.escape(letter)}(?<!\w.)\w*")


@lru_cache(maxsize=2**16)
def _bare(word: str) -> str:
    """Without case and accents."""
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _is_near(one: str, other: str) -> bool:
    if Prefix.similarity(one, other) >= _SHARED_START:
        return True
    if max(len(one), len(other)) <= _SHARED_START:  # One letter is all that parts Iran from Iraq.
        return one.rstrip("s") == other.rstrip("s")
    return Indel.normalized_similarity(one, other) >= _ALIKE


@feature
def _read(sentences: Sentences) -> Array:
    return objects([_Side(text, capitals_in(text)) for text, _ in parted(sentences)])


def _compare(
    languages: Languages, output: _Side, reference: _Side, source: _Side | None
) -> list[Finding]:
    def lacking(side: _Side, other: _Side) -> list[str]:
        return [w for w in side.capitals if w not in other.capitals and languages.may_be_name(w)]

    if not (expected := lacking(reference, output)):
        return []
    if not (expected := [name for name in expected if not output.has(name)]):
        return []
    written = [name for name in lacking(output, reference) if not reference.has(name)]
    if not (written or _inner(output)):
        written = _in_lower_case(languages, output, reference, expected)
    if source and len(unbacked := [name for name in written if not source.has(name)]) < len(
        written
    ):
        # The output follows the source's name for the thing, and the reference has another.
        written, expected = unbacked, list(filter(source.has, expected))
    copied = [
        name for name in expected if source and name in source.capitals and name in _inner(source)
    ]
    if (
        written
        and expected
        and (copied or _any_is_sure(languages, written, expected, output, reference))
    ):
        return [finding("name", written, expected)]
    dropped = [name for name in copied if not _is_partly_kept(name, reference, output)]
    return [finding("name", [], dropped)] if dropped else []


def _in_lower_case(
    languages: Languages, output: _Side, reference: _Side, expected: list[str]
) -> list[str]:
    """The names in an output without capitals: known ones, and new words in a name's place."""

    def with_neighbours(side: _Side) -> Iterator[tuple[str, set[tuple[int, str]]]]:
        words = ["", *letter_runs(side.text), ""]
        for before, word, after in zip(words, words[1:], words[2:], strict=False):
            yield word, {(-1, before.lower()), (1, after.lower())}

    # With no capital to go by on one side, the other must be sure. An acronym may be spelt out.
    known, inner = languages.names, _inner(reference)
    names = [n for n in expected if (n in inner or n.lower() in known) and not n.isupper()]
    places = [around for word, around in with_neighbours(reference) if word in names]

    def is_name(word: str, around: set[tuple[int, str]]) -> bool:
        if word in known and any(name.lower() in known for name in names):
            return True
        # In an output that has any capital, a new name would have had one.
        return (word in known or not output.capitals) and any(around & place for place in places)

    return [
        word
        for word, around in (with_neighbours(output) if names else ())
        if word.islower() and len(word) > 1 and languages.may_be_name(word)
        if is_name(word, around) and not reference.has(word.upper() if len(word) < 4 else word)
    ]


def _inner(side: _Side) -> set[str]:
    """The words whose capital does not come from opening a sentence."""
    return {word.text for word in capitalised_words(side.text) if not word.opens_sentence}


def _any_is_sure(
    languages: Languages, written: list[str], expected: list[str], output: _Side, reference: _Side
) -> bool:
    """Whether the capitals alone show a name among these words."""
    if languages.target.words("nouns_are_capitalised"):
        return False
    inner = (
        any(map(str.islower, names)) or not _inner(side).isdisjoint(names)
        for side, names in ((output, written), (reference, expected))
    )
    if not languages.names:  # Any word that opens a sentence would pass for the other name.
        return all(inner)
    return any(name.lower() in languages.names for name in (*written, *expected)) or any(inner)


def _is_partly_kept(name: str, reference: _Side, output: _Side) -> bool:
    """As `Barack Obama` is in `Obama`."""
    joined = (
        (a.text, b.text) for a, b in pairwise(capitalised_words(reference.text)) if b.continues
    )
    return any(output.has(other) for pair in joined if name in pair for other in pair)


def _obstacle(verdicts: Verdicts) -> str | None:
    scores = verdicts.scores
    target = scores.models[LANGUAGES].target
    if not target.code:
        return NO_LANGUAGE
    if not scores.references:
        return "names are translated too, so it needs references"
    if target.words("nouns_are_capitalised") and not scores.has_source:
        return f"every noun has a capital in {target.code}, so it needs the source"
    if not any(one.capitals for one in _read(scores.references[0])):
        return "the reference text has no capital letters"
    return None


NAMES = Check(
    ["name"],
    lambda v: against_each(v.scores, _read, partial(_compare, v.scores.models[LANGUAGES])),
    _obstacle,
    version=2,
)
