"""A name that is swapped for another, or dropped."""

import re
import unicodedata
from functools import lru_cache, partial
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
from fluinad_monitor.text.capitals import Capitalised, capitalised_words, letter_runs
from fluinad_monitor.text.ragged import Array, objects

_ALIKE = 0.7
_SHARED_START = 4


class _Side(NamedTuple):
    text: str
    lower: str
    capitalised: list[Capitalised]

    def has(self, name: str) -> bool:
        """Whether the name is there in any case, form or transliteration."""
        if name.lower() in self.lower and len(name) >= _SHARED_START:
            return True
        bare = _bare(name)
        words = [_bare(word.text) for word in self.capitalised]
        if any(_is_near(bare, word) for word in words) or (
            name.isupper() and self._spells_out(bare)
        ):
            return True
        others = (word for word in letter_runs(self.lower) if word[0] in (bare[0], name[0].lower()))
        return any(_is_near(bare, _bare(word)) for word in others)

    def _spells_out(self, letters: str) -> bool:
        """As `United States` and `U.S.` do for `USA`."""
        initials = "".join(word.text[0] for word in self.capitalised).lower()
        return (
            letters[:2] in initials
            or re.search(rf"\b{letters[0]}(\. ?)?{letters[1]}\b", self.lower) is not None
        )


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
    return objects([_Side(t, t.lower(), capitalised_words(t)) for t, _ in parted(sentences)])


def _compare(
    languages: Languages, output: _Side, reference: _Side, source: _Side | None
) -> list[Finding]:
    def is_copied(word: Capitalised) -> bool:
        return bool(
            source and any(word.text == w.text and not w.opens_sentence for w in source.capitalised)
        )

    def is_sure(word: Capitalised) -> bool:
        if languages.target.words("nouns_are_capitalised"):
            return is_copied(word)
        return not word.opens_sentence or word.text.lower() in languages.names or is_copied(word)

    expected = [
        w for w in reference.capitalised if languages.may_be_name(w) and not output.has(w.text)
    ]
    if not expected:
        return []
    written = [
        w for w in output.capitalised if languages.may_be_name(w) and not reference.has(w.text)
    ]
    if source and len(unbacked := [w for w in written if not source.has(w.text)]) < len(written):
        # The output follows the source's name for the thing, and the reference has another.
        written, expected = unbacked, [word for word in expected if source.has(word.text)]
    sure = expected if languages.target.words("nouns_are_capitalised") else [*written, *expected]
    if written and expected and any(map(is_sure, sure)):
        return [finding("name", (w.text for w in written), (w.text for w in expected))]
    dropped = [w.text for w in expected if is_copied(w) and not _partly_kept(w, reference, output)]
    return [finding("name", [], dropped)] if dropped else []


def _partly_kept(word: Capitalised, reference: _Side, output: _Side) -> bool:
    """As `Obama` is of `Barack Obama`."""
    words = reference.capitalised
    place = words.index(word)
    before = [words[place - 1]] if word.continues else []
    after = [other for other in words[place + 1 : place + 2] if other.continues]
    return any(output.has(other.text) for other in (*before, *after))


def _obstacle(verdicts: Verdicts) -> str | None:
    scores = verdicts.scores
    target = scores.models[LANGUAGES].target
    if not target.code:
        return NO_LANGUAGE
    if not scores.references:
        return "names are translated too, so it needs references"
    if target.words("nouns_are_capitalised") and not scores.has_source:
        return f"every noun has a capital in {target.code}, so it needs the source"
    for side in (scores.references[0], scores.output):
        if not any(one.capitalised for one in _read(side)):
            return f"the {side.role} text has no capital letters"
    return None


NAMES = Check(
    ["name"],
    lambda v: against_each(v.scores, _read, partial(_compare, v.scores.models[LANGUAGES])),
    _obstacle,
)
