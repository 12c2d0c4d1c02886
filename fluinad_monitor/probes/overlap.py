"""How much of one sentence another still says, by their character n-grams.

The limits here are far from how a model rewords itself, so that a failure is no matter of taste.
"""

import re

import regex

from fluinad_monitor.probes.kind import Trial
from fluinad_monitor.text.pipeline import UNKNOWN, normalize
from fluinad_monitor.text.scripts import UNSPACED

_SYLLABLES = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_INNER_SPACE = regex.compile(rf"(?<={UNSPACED}) | (?={UNSPACED})")
_LETTERS_A_SYLLABLE = 3
_SOUND = 0.4  # Of the reference's n-grams.
_SOUND_LENGTHS = (0.65, 1.6)
LOST = 0.3
_SHORT, _LONG = 0.55, 2.0  # Times the length that it should have.


def bare(text: str) -> str:
    """Strip a text of case, punctuation and spaces between ideographs, for comparing it."""
    text = (
        normalize(text).replace(UNKNOWN, " ").casefold().replace("i\u0307", "i").replace("ı", "i")
    )
    return _INNER_SPACE.sub("", " ".join(_WORD.findall(text)))


def size(text: str) -> int:
    """Measure a text's length in letters, counting a syllabic character as several letters."""
    return len(text) + (
        0 if text.isascii() else (_LETTERS_A_SYLLABLE - 1) * len(_SYLLABLES.findall(text))
    )


def ngrams(text: str, like: str) -> set[str]:
    """A text's character n-grams, of the length that suits the script of `like`."""
    n, text = 2 if size(like) > 1.5 * len(like) else 4, bare(text)
    return {text[start : start + n] for start in range(len(text) - n + 1)}


def kept(sentence: str, output: str, beside: str = "") -> float:
    """The share of a sentence's character n-grams found in `output`, ignoring those in `beside`.

    >>> kept("The red barn.", "THE RED BARN"), kept("The red barn.", "The red cow.", "The red cow.")
    (1.0, 0.0)
    """
    wanted = ngrams(sentence, sentence) - ngrams(beside, sentence)
    return len(wanted & ngrams(output, sentence)) / len(wanted) if wanted else 1.0


def is_sound(source: str, reference: str, output: str) -> bool:
    """Whether a model translates an unedited sentence well enough to be tested on an edited one."""
    low, high = (limit * size(bare(reference)) for limit in _SOUND_LENGTHS)
    is_copy = bare(output) == bare(source) != bare(reference)
    return low <= size(bare(output)) <= high and kept(reference, output) >= _SOUND and not is_copy


def runs_on(trial: Trial) -> bool:
    """Whether a probe's output is more than twice as long as it should be."""
    longest = max(size(bare(" ".join(texts))) for texts in (trial.before, trial.references))
    return size(bare(trial.output)) > _LONG * (longest + len(trial.inserted))


def changed_meaning(trial: Trial) -> str | None:
    """Say how a translation went wrong after a harmless edit of its source, or return None."""
    expected, output = (trial.before[0], trial.references[0]), bare(trial.output)
    if not output:
        return "the output has no words"
    if max(kept(text, output) for text in expected) < LOST:
        return "the output keeps hardly anything of the translation without the edit"
    if size(output) < _SHORT * min(size(bare(text)) for text in expected):
        return "about half or more of the translation is missing"
    if runs_on(trial):
        return "the output runs on to more than twice the length that it should have"
    figures = set.intersection(*(set(re.findall(r"\d{3,}", text)) for text in expected))
    lost = sorted(figure for figure in figures if figure not in output.replace(" ", ""))
    if lost:
        return f"the number {lost[0]} is missing from the output"
    return None
