"""A country or a weekday that is exchanged for another, whatever the two languages call them."""

from collections.abc import Callable, Iterator

import numpy as np
import regex
from rapidfuzz.distance import Prefix

from fluinad_monitor.checks.check import NO_LANGUAGE, Check, Finding, finding, prose_words
from fluinad_monitor.linguistics.cldr import locale_of
from fluinad_monitor.linguistics.places import Gazetteer, countries
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.metric import Segments
from fluinad_monitor.metrics.sentences import Sentences
from fluinad_monitor.models.languages import LANGUAGES
from fluinad_monitor.text.capitals import letter_runs
from fluinad_monitor.text.language_codes import language_name
from fluinad_monitor.text.terms import as_written, bare, term_words

_SHARED_START = 4
_ABBREVIATED = ("US", "GB", "AE")
_ABBREVIATION = regex.compile(
    r"\b\p{Lu}(?:\.? ?\p{Lu}){1,2}\b|\bu ?\. ?[sk]\b|\bu(?:sa?|k)\b|[美英米]"
)


def exchanged(
    scores: Segments, names_in: Callable[[str | None], Gazetteer], *, with_capital: bool = False
) -> Iterator[tuple[int, list[str], list[str]]]:
    """Find the outputs that name the wrong thing, such as the wrong country.

    Such an output names a thing that no reference or source does, and lacks one that they name.
    Yields its row, the names that it has, and those that were expected. `names_in` gives a
    language's names. With `with_capital`, a word in lower case is no name.
    """
    languages = scores.models[LANGUAGES]
    gazetteer = names_in(languages.target.code)
    ours, *theirs = (_cues(side, gazetteer) for side in (scores.output, *scores.references))
    for row, (cues, *others) in enumerate(zip(ours, *theirs, strict=True)):
        if (
            not cues
            or any(map(set(cues).issubset, others))
            or not (scores.has_source or any(others))
        ):
            continue
        output = _NamedThings(scores.output.text[row], gazetteer, with_capital)
        witnesses = [
            _NamedThings(side.text[row], gazetteer, with_capital) for side in scores.references
        ]
        if any(output.named.keys() <= witness.named.keys() for witness in witnesses):
            continue
        if scores.has_source:
            text = scores.source.text[row]
            witnesses.insert(
                0, _NamedThings(text, names_in(languages.of_source(text).code), with_capital)
            )
        exchange = _exchange(output, witnesses)
        if exchange:
            yield row, *exchange


def _exchange(
    output: "_NamedThings", witnesses: list["_NamedThings"]
) -> tuple[list[str], list[str]] | None:
    """The names that only the output has, and those that it lacks, if there are some of each."""
    written = [
        key for key in output.named if not any(witness.may_mean(key) for witness in witnesses)
    ]
    naming = [witness for witness in witnesses if witness.named]
    if not (written and naming):
        return None
    expected = [
        key
        for key in naming[0].named
        if not output.may_mean(key) and all(witness.may_mean(key) for witness in naming)
    ]
    if not expected:
        return None
    return output.spelt(written), naming[0].spelt(expected)


def _cues(sentences: Sentences, gazetteer: Gazetteer) -> list[list[str]]:
    """Each word with which a name may start, and the next word if a name may go on so."""
    words = prose_words(sentences)
    starts = words.each(gazetteer.may_start_in, bool)
    follows = np.roll(starts, 1) & (words.ids.positions > 0)
    return words.where(starts | (follows & words.each(gazetteer.may_go_on_with, bool))).lists()


class _NamedThings:
    """A sentence, with the things that it names."""

    def __init__(self, text: str, gazetteer: Gazetteer, with_capital: bool) -> None:
        self._text, self._gazetteer = text, gazetteer
        self.named = gazetteer.find(text)
        if with_capital and self.named and not text.islower():  # `turkey` is no country.
            lower = set(filter(str.islower, letter_runs(text)))
            self.named = {
                key: words for key, words in self.named.items() if not lower.issuperset(words)
            }

    def may_mean(self, key: str) -> bool:
        """Whether the sentence names a thing, or has a word that begins alike, as adjectives do."""
        if key in self.named:
            return True
        others = set(term_words(self._text)).difference(*self.named.values())
        parts = self._gazetteer.words_for(key)
        if key in _ABBREVIATED and _ABBREVIATION.search(self._text):
            return True
        return any(
            Prefix.similarity(bare(word), bare(part)) >= min(_SHARED_START, max(len(part) - 1, 3))
            for part in parts
            for word in others
        )

    def spelt(self, keys: list[str]) -> list[str]:
        """The names of these things, as the sentence spells them."""
        return [as_written(self.named[key], self._text) for key in keys]


def _find(labelling: Labelling) -> list[list[Finding]]:
    evidence: list[list[Finding]] = [[] for _ in range(len(labelling.scores.output))]
    for row, written, expected in exchanged(labelling.scores, countries, with_capital=True):
        evidence[row] = [finding("country", written, expected)]
    return evidence


def _obstacle(labelling: Labelling) -> str | None:
    languages = labelling.scores.models[LANGUAGES]
    code = languages.target.code
    if not code:
        return NO_LANGUAGE
    if not locale_of(code):
        return f"there is no list of country names in {language_name(code)}"
    if not (labelling.scores.references or locale_of(languages.source.code)):
        return "the source language is not known, so countries need references; give --ref"
    return None


COUNTRIES = Check(["country"], _find, _obstacle)
