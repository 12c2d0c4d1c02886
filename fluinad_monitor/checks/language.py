"""Output in another language than the one that was asked for, which reads perfectly well."""

from collections.abc import Iterator

import numpy as np

from fluinad_monitor.checks.check import NO_LANGUAGE, Check, Finding, finding, parted
from fluinad_monitor.linguistics.language import (
    can_identify,
    likelier_than,
    likelihood,
    surely_not_in,
)
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.metric import Segments
from fluinad_monitor.models.languages import LANGUAGES
from fluinad_monitor.text.capitals import letter_runs
from fluinad_monitor.text.codes import without_codes
from fluinad_monitor.text.dictionary import has_dictionary, lemma
from fluinad_monitor.text.language_codes import language_name, script_of
from fluinad_monitor.text.length import size
from fluinad_monitor.text.pipeline import UNKNOWN
from fluinad_monitor.text.scripts import letter_of

# The identifier is asked only where there is room for doubt, which is quicker and more precise.
_LEAST_UNKNOWN_SHARE = 0.2
_MOST_CHRF = 70  # A kindred language shares much of its spelling.
_MOST_CHRF_BY_IDENTIFIER = 40
# For the dictionaries: the share of the words that the target language must lack, and of those the
# share that the other language must have.
_FOREIGN, _NATIVE = 0.25, 0.7
_LEAST_FOREIGN_WORDS = 2
_RIVALS = 3
_MOST_WORDS = 200


def _find(labelling: Labelling) -> Iterator[list[Finding]]:
    scores = labelling.scores
    languages = scores.models[LANGUAGES]
    wanted = str(languages.target.code)
    in_doubt = ~labelling["looping"]  # One word over and over can look like any language.
    # A mixture's language model knows the other languages' words too.
    if "unknown_share" in scores and not languages.mixture:
        in_doubt &= scores["unknown_share"] >= _LEAST_UNKNOWN_SHARE
    chrf = scores["chrf"] if scores.references else np.zeros(len(in_doubt))
    evidence: list[list[Finding]] = [[] for _ in in_doubt]
    for row in np.flatnonzero(in_doubt & (chrf <= _MOST_CHRF)):
        other = _other_language(scores, row, wanted, chrf[row])
        if other:
            evidence[row] = [finding("language", [other], [wanted])]
    return iter(evidence)


def _other_language(scores: Segments, row: int, wanted: str, chrf: float) -> str | None:
    """The language that one output is in, if it is not the wanted one and its references are."""
    output, *witnesses = (parted(side)[row][0] for side in scores.sides)
    references = witnesses[: len(scores.references)]
    output = without_codes(output.replace(UNKNOWN, ""))
    rivals = likelier_than(output, wanted)[:_RIVALS] if letter_runs(output) else []
    if not rivals:
        return None
    other = _by_identifier(output, wanted) if chrf <= _MOST_CHRF_BY_IDENTIFIER else None
    if not other or any(likelihood(text, wanted) <= likelihood(text, other) for text in references):
        other = _by_dictionary(output, witnesses, wanted, rivals)
    if other and any(surely_not_in(text, wanted) for text in references):
        return None
    return other


def _words(text: str) -> list[str]:
    """The words of a text in lower case, without those whose capitals suggest a name."""
    words = letter_runs(text)[:_MOST_WORDS]
    return [
        word.lower()
        for place, word in enumerate(words)
        if word.islower() or not place or text.isupper()
    ]


def _by_identifier(text: str, wanted: str) -> str | None:
    """The other language that the identifier is sure of, unless the dictionary overrules it.

    Names and loan words can mislead the identifier.
    """
    other = surely_not_in(text, wanted)
    if not other:
        return None
    words = _words(text)
    native_words = sum(bool(lemma(word, wanted)) for word in words)
    if script_of(other) == script_of(wanted):
        is_overruled = native_words > (1 - _FOREIGN) * len(words)
    else:  # One stray word in another script can decide for the identifier.
        is_overruled = 2 * native_words > len(words) and _is_in_the_script_of(wanted, text)
    return None if is_overruled else other


def _is_in_the_script_of(language: str, text: str) -> bool:
    """Whether most of a text is in the script that a language is written in."""
    letters = "".join(letter_runs(text))
    return 2 * len(letter_of(language).findall(letters)) > size(letters)


def _by_dictionary(text: str, given: list[str], wanted: str, rivals: list[str]) -> str | None:
    """The rival language whose dictionary has the words that the wanted language lacks.

    This finds a kindred language, for which one sentence is too little for the identifier.
    """
    words = _words(text)
    new = set(words) - {word.lower() for witness in given for word in letter_runs(witness)}
    if not has_dictionary(wanted) or len(new) < _LEAST_FOREIGN_WORDS:
        return None
    foreign = [word for word in new if not lemma(word, wanted)]
    if len(foreign) < max(_LEAST_FOREIGN_WORDS, _FOREIGN * len(words)):
        return None
    known = ((code, sum(bool(lemma(word, code)) for word in foreign)) for code in rivals)
    return next((code for code, count in known if count >= _NATIVE * len(foreign)), None)


def _obstacle(labelling: Labelling) -> str | None:
    code = labelling.scores.models[LANGUAGES].target.code
    if not code:
        return NO_LANGUAGE
    if not can_identify(code):
        return f"the language identifier cannot recognise {language_name(code)}"
    return None


LANGUAGE = Check(["language"], _find, _obstacle, version=4)
