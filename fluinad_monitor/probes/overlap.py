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
    """Without case, marks, and the spaces that a segmenter puts between ideographs."""
    text = (
        normalize(text).replace(UNKNOWN, " ").casefold().replace("i\u0307", "i").replace("ı", "i")
    )
    return _INNER_SPACE.sub("", " ".join(_WORD.findall(text)))


def size(text: str) -> int:
    """Its length in letters, of which a syllabic character stands for several."""
    return len(text) + (
        0 if text.isascii() else (_LETTERS_A_SYLLABLE - 1) * len(_SYLLABLES.findall(text))
    )


def ngrams(text: str, like: str) -> set[str]:
    """Of the length that suits the script of `like`."""
    n, text = 2 if size(like) > 1.5 * len(like) else 4, bare(text)
    return {text[start : start + n] for start in range(len(text) - n + 1)}


def kept(sentence: str, output: str, beside: str = "") -> float:
    """The share of the sentence that the output has, of what the text `beside` it lacks.

    >>> kept("The red barn.", "THE RED BARN"), kept("The red barn.", "The red cow.", "The red cow.")
    (1.0, 0.0)
    """
    own = ngrams(sentence, sentence) - ngrams(beside, sentence)
    return len(own & ngrams(output, sentence)) / len(own) if own else 1.0


def is_sound(source: str, reference: str, output: str) -> bool:
    """Whether a translation is good enough to hold another to."""
    low, high = (limit * size(bare(reference)) for limit in _SOUND_LENGTHS)
    is_copy = bare(output) == bare(source) != bare(reference)
    return low <= size(bare(output)) <= high and kept(reference, output) >= _SOUND and not is_copy


def runs_on(trial: Trial) -> bool:
    longest = max(size(bare(" ".join(texts))) for texts in (trial.before, trial.references))
    return size(bare(trial.output)) > _LONG * (longest + len(trial.inserted))


def changed_meaning(trial: Trial) -> str | None:
    """The fault of an output that should say what it said before."""
    models, output = (trial.before[0], trial.references[0]), bare(trial.output)
    if not output:
        return "there is no translation"
    if max(kept(model, output) for model in models) < LOST:
        return "hardly anything of the translation is left"
    if size(output) < _SHORT * min(size(bare(model)) for model in models):
        return "half of the translation is missing"
    if runs_on(trial):
        return "the translation runs on"
    figures = set.intersection(*(set(re.findall(r"\d{3,}", model)) for model in models))
    if lost := sorted(figure for figure in figures if figure not in output.replace(" ", "")):
        return f"{lost[0]} is missing"
    return None
