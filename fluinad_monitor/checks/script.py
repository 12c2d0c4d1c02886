"""A few words in a script that has no place in the output, as multilingual models let slip."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex

from fluinad_monitor.checks.check import NO_LANGUAGE, Check, Finding, finding, language_of
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.metric import Segments
from fluinad_monitor.text.scripts import letter_of

# Any language borrows Latin letters, and one Greek letter is a symbol.
_OTHER_LETTERS = regex.compile(
    r"(?V1)(?!\p{Greek}(?!\p{Greek}))[\p{L}--\p{Latin}--\p{Common}]"
    r"[[\p{L}\p{M}]--\p{Latin}--\p{Common}]*"
)
_SCRIPTS = {"HIRAGANA": "CJK", "KATAKANA": "CJK", "IDEOGRAPHIC": "CJK"}
_MOST_WORDS = 8


@lru_cache(2**14)
def _script(letter: str) -> str:
    name = unicodedata.name(letter, "").partition(" ")[0]
    return _SCRIPTS.get(name, name)


def _has_other_letters(word: str) -> bool:
    return not word.isascii() and bool(_OTHER_LETTERS.search(word))


def _stray_words(scores: Segments, row: int) -> list[str]:
    """The words of one output in a script that neither its language nor its other texts use."""
    output, *witnesses = (side.plain[row] for side in scores.sides)
    code = language_of(scores.output).code
    runs = _OTHER_LETTERS.findall(output)
    if code:
        runs = _OTHER_LETTERS.findall(letter_of(code).sub(" ", "".join(f"{run} " for run in runs)))
    if not runs:
        return []
    allowed = {_script(letter) for letter in set("".join(witnesses))}
    stray = [run for run in runs if not allowed.issuperset(map(_script, filter(str.isalpha, run)))]
    # A whole sentence is for the check of the language, which may have two scripts.
    return stray if 2 * len("".join(stray)) < sum(map(str.isalpha, output)) else []


def _find(labelling: Labelling) -> Iterator[list[Finding]]:
    scores = labelling.scores
    rows = set(scores.output.spaced.rows_with(_has_other_letters).tolist())
    for row in range(len(scores.output)):
        stray = _stray_words(scores, row) if row in rows else []
        yield [finding("script", stray[:_MOST_WORDS], [])] if stray else []


def _obstacle(labelling: Labelling) -> str | None:
    scores = labelling.scores
    return None if scores.references or language_of(scores.output).code else NO_LANGUAGE


SCRIPT = Check(["script"], _find, _obstacle)
