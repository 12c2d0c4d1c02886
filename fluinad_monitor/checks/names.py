"""A name that is swapped for another, or dropped."""

import re
from collections.abc import Collection, Iterator
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel, Prefix

from fluinad_monitor.checks.check import (
    NO_LANGUAGE,
    Check,
    Finding,
    against_each,
    finding,
    finding_if,
    hint,
    parted,
)
from fluinad_monitor.linguistics.places import countries
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.languages import LANGUAGES, Languages
from fluinad_monitor.text.capitals import capitalised_words, capitals_in, letter_runs
from fluinad_monitor.text.dictionary import is_ordinary
from fluinad_monitor.text.language_codes import language_name
from fluinad_monitor.text.ragged import Array, objects
from fluinad_monitor.text.terms import bare

_ALIKE = 0.7
_SHARED_START = 4
_MOST_NAMES = 20


class _Capitals(NamedTuple):
    """A sentence, with its capitalised words."""

    text: str
    capitals: list[str]

    def has(self, name: str) -> bool:
        """Whether the name is there in any case, form or transliteration."""
        if name in self.capitals:
            return True
        plain, lower = bare(name), self.text.lower()
        if len(name) >= _SHARED_START and name.lower() in lower:
            return True
        if name.isupper() and self._spells_out(plain):
            return True
        others = _starting_with(name[0].lower()).findall(lower)
        return any(map(partial(_is_near, plain), map(bare, (*self.capitals, *others))))

    def _spells_out(self, letters: str) -> bool:
        """Whether the sentence has an acronym in another form, as `U.S.` is for `USA`."""
        initials = "".join(word[0] for word in self.capitals).lower()
        dotted = self.text.lower().replace(" ", "")
        later = set(letters[1:])
        return (
            letters[:2] in initials
            or f"{letters[0]}.{letters[1]}" in dotted
            or letters[:2].upper() in self.capitals
            or any(sorted(letters) == sorted(word.lower()) for word in self.capitals)  # VIH, HIV.
            or (len(later) > 1 and later <= set(initials))  # ONU, United Nations.
            or (len(set(letters)) == 1 and letters[0] in initials)  # EE. UU.
        )


@cache
def _starting_with(letter: str) -> re.Pattern[str]:
    return re.compile(rf"{re.escape(letter)}(?<!\w.)\w*")


def _is_near(name: str, other: str) -> bool:
    """Whether two words may be one name, in another form or transliteration."""
    if Prefix.similarity(name, other) >= _SHARED_START:
        return True
    if max(len(name), len(other)) <= _SHARED_START:  # Iran and Iraq differ in only one letter.
        return name.rstrip("s") == other.rstrip("s") or Indel.distance(name, other) == 1
    return Indel.normalized_similarity(name, other) >= _ALIKE


@feature
def _read(sentences: Sentences) -> Array:
    return objects([_Capitals(text, capitals_in(text)) for text, _ in parted(sentences)])


def _compare(
    languages: Languages, output: _Capitals, reference: _Capitals, source: _Capitals | None
) -> list[Finding]:
    expected = [name for name in _new_names(languages, reference, output) if not output.has(name)]
    if source and languages.target.words("nouns_are_capitalised"):
        expected = _copied_from(source, languages, expected)
    if not expected:
        return []
    written = [name for name in _new_names(languages, output, reference) if not reference.has(name)]
    if not (written or _inner(output)):
        written = _in_lower_case(languages, output, reference, expected)
    copied: list[str] = []
    if source:
        written, expected = _not_explained_by(source, written, expected)
        copied = _copied_from(source, languages, expected)
    if written and expected:
        swap = _swapped(languages, written, expected, copied, output, reference)
        if swap:
            return [swap]
    absent = [name for name in copied if not _is_partly_kept(name, reference, output)]
    dropped = _proper(languages, absent, trusting=languages.is_well_read)
    return [hint("name", [], dropped)] if dropped else []


def _new_names(languages: Languages, side: _Capitals, other: _Capitals) -> list[str]:
    """The capitalised words of `side` that may be names, and that `other` does not capitalise."""
    known = set(other.capitals)
    new = [word for word in side.capitals if word not in known and languages.may_be_name(word)]
    return new[:_MOST_NAMES]


def _not_explained_by(
    source: _Capitals, written: list[str], expected: list[str]
) -> tuple[list[str], list[str]]:
    """Leave out the output's names that the source has, and the reference's names for them."""
    unbacked = [name for name in written if not source.has(name)]
    if len(unbacked) == len(written):
        return written, expected
    return unbacked, list(filter(source.has, expected))


def _copied_from(source: _Capitals, languages: Languages, expected: list[str]) -> list[str]:
    """Pick out the reference's names that stand as names in the source too."""
    shared = [name for name in expected if name in source.capitals]
    if not shared:
        return []
    if not languages.target.words("nouns_are_capitalised"):
        inner = _inner(source)
        return [
            word for word in shared if word in inner or not is_ordinary(word, languages.target.code)
        ]
    # Here the reference's capital is no sign of a name, and the source's may only be that of a
    # title. An acronym may be spelt out.
    code = languages.of_source(source.text).code
    return [name for name in shared if not (name.isupper() or is_ordinary(name, code))]


def _proper(languages: Languages, words: list[str], *, trusting: bool) -> list[str]:
    """Pick out the proper names: words that the dictionary does not have as ordinary words.

    With `trusting`, a word that the profile knows as a name counts too.
    """
    if languages.target.words("nouns_are_capitalised"):
        return words
    trusted = languages.names if trusting else ()
    return [
        word
        for word in words
        if word.lower() in trusted or not is_ordinary(word, languages.target.code)
    ]


def _swapped(
    languages: Languages,
    written: list[str],
    expected: list[str],
    copied: list[str],
    output: _Capitals,
    reference: _Capitals,
) -> Finding | None:
    """The evidence that a name has taken another's place. `copied` are those that the source has.

    Only a name between the very words that the other had around it makes a finding, and only if
    the source has the other name, or the sentences are otherwise the same.
    """
    if not (copied or _any_is_sure(languages, written, expected, output, reference)):
        return None
    in_place = _is_in_place(written, expected, output, reference)
    if languages.target.words("nouns_are_capitalised") and not in_place:
        return None
    trusting = languages.is_well_read or (in_place and len(written) == 1)
    theirs = _proper(languages, expected, trusting=trusting)
    if not theirs:
        return None
    is_in_a_names_place = in_place and theirs == expected
    ours = written if is_in_a_names_place else _proper(languages, written, trusting=trusting)
    if not ours or _is_one_country(languages, ours, theirs):
        return None
    is_certain = in_place and not (_has_acronym(ours, output) or _has_acronym(theirs, reference))
    if is_certain and not copied:
        rest = _without(output.text, written), _without(reference.text, expected)
        is_certain = rest[0] == rest[1]
    return finding_if(is_certain, finding("name", ours, theirs))


def _is_in_place(
    written: list[str], expected: list[str], output: _Capitals, reference: _Capitals
) -> bool:
    """Whether as many names stand in the output, one between the very words of an expected one."""
    if len(written) != len(expected):
        return False
    return not _places(output, written).isdisjoint(_places(reference, expected))


def _has_acronym(names: list[str], side: _Capitals) -> bool:
    return any(map(str.isupper, names)) and not side.text.isupper()


def _without(text: str, names: list[str]) -> list[str]:
    return [word.lower() for word in letter_runs(text) if word not in names]


def _is_one_country(languages: Languages, ours: list[str], theirs: list[str]) -> bool:
    """Whether both sides have words for the same country, as `France` and `French` are."""
    gazetteer = countries(languages.target.code)
    for names, others in ((ours, theirs), (theirs, ours)):
        if len(names) != 1:
            continue
        words = {name.lower() for name in others}
        if any(words <= set(gazetteer.words_for(country)) for country in gazetteer.find(names[0])):
            return True
    return False


def _places(side: _Capitals, names: Collection[str]) -> set[tuple[str, str]]:
    """The word before and the word after each of these names."""
    words = ["", *letter_runs(side.text), ""]
    rows = zip(words, words[1:], words[2:], strict=False)
    return {(before.lower(), after.lower()) for before, word, after in rows if word in names}


def _in_lower_case(
    languages: Languages, output: _Capitals, reference: _Capitals, expected: list[str]
) -> list[str]:
    """The names in an output without capitals: known ones, and new words in a name's place."""

    def with_neighbours(side: _Capitals) -> Iterator[tuple[str, set[tuple[int, str]]]]:
        words = ["", *letter_runs(side.text), ""]
        for before, word, after in zip(words, words[1:], words[2:], strict=False):
            yield word, {(-1, before.lower()), (1, after.lower())}

    # With no capital to go by on one side, the other must be sure. An acronym may be spelt out.
    known, inner = languages.names, _inner(reference)
    names = [
        wanted
        for wanted in expected
        if (wanted in inner or wanted.lower() in known) and not wanted.isupper()
    ]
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


def _inner(side: _Capitals) -> set[str]:
    """The capitalised words whose capital does not come from opening a sentence."""
    return {word.text for word in capitalised_words(side.text) if not word.opens_sentence}


def _any_is_sure(
    languages: Languages,
    written: list[str],
    expected: list[str],
    output: _Capitals,
    reference: _Capitals,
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


def _is_partly_kept(name: str, reference: _Capitals, output: _Capitals) -> bool:
    """Whether the output has another part of the name, as `Obama` is of `Barack Obama`."""
    joined = (
        (first.text, second.text)
        for first, second in pairwise(capitalised_words(reference.text))
        if second.continues
    )
    return any(output.has(other) for pair in joined if name in pair for other in pair)


def _obstacle(labelling: Labelling) -> str | None:
    scores = labelling.scores
    target = scores.models[LANGUAGES].target
    if not target.code:
        return NO_LANGUAGE
    if not scores.references:
        return "names are often translated, so checking them needs references; give --ref"
    if target.words("nouns_are_capitalised") and not scores.has_source:
        return (
            f"{language_name(target.code)} gives every noun a capital, so telling names from "
            "nouns needs the source; give --src"
        )
    if not any(sentence.capitals for sentence in _read(scores.references[0])):
        return "names are told by their capital letters, and the references have none"
    return None


NAMES = Check(
    ["name"],
    lambda labelling: against_each(
        labelling.scores, _read, partial(_compare, labelling.scores.models[LANGUAGES])
    ),
    _obstacle,
    version=4,
)
