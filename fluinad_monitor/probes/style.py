"""How one side of a text is written, so that an edit can be written the same way."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import regex

from fluinad_monitor.linguistics.cldr import locale_of
from fluinad_monitor.linguistics.language import language_of
from fluinad_monitor.text.capitals import capitalised_words, letter_runs
from fluinad_monitor.text.scripts import lacks_spaces

FINAL_MARK = regex.compile(r"[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\p{Pi}\"' ]*$", regex.REVERSE)
_LATIN = regex.compile(r"\p{Latin}")
_MARK = re.compile(r"(?<!\d)[.,]|[.,](?!\d)|[^\w\s.,'-]|_")  # What tokenisers set apart.
_ESCAPES = str.maketrans({"<": "&lt;", ">": "&gt;", "[": "&#91;", "]": "&#93;", '"': "&quot;"})
_FEW = 0.05
_LINES_FOR_LANGUAGE = 500


@dataclass(frozen=True)
class Style:
    """How a corpus's sources or targets are written: language, script, case, tokenising, words."""

    language: str | None
    has_capitals: bool
    is_latin: bool
    is_tokenised: bool
    is_escaped: bool  # As Moses' tokeniser leaves it.
    has_spaces: bool
    has_final_marks: bool
    words: frozenset[str]  # Those that it has in lower case.
    names: frozenset[str]  # Those that it has only with a capital, and inside a sentence.
    figures: frozenset[str]  # The digits of each of its numbers.
    characters: frozenset[str]

    @classmethod
    def of(cls, sentences: Sequence[str]) -> "Style":
        """Work out the style of a text from its sentences."""
        lines = sorted(sentences)  # So that their order does not matter.
        text = " ".join(lines)
        sample = lines[:: len(lines) // _LINES_FOR_LANGUAGE + 1]
        letters = "".join(letter_runs(" ".join(sample)))
        ends = [mark.string[mark.start() - 1 :] for mark in map(FINAL_MARK.search, sample) if mark]
        words = frozenset(filter(str.islower, letter_runs(text)))
        inner = (w.text for line in lines for w in capitalised_words(line) if not w.opens_sentence)
        cases = Counter(line != line.lower() for line in sample)
        return cls(
            language=language_of(sample),
            has_capitals=cases[True] > _FEW * len(sample)
            and letters.upper() != letters
            and 2 * sum(letter.islower() or letter.isupper() for letter in letters) > len(letters),
            is_latin=2 * len(_LATIN.findall(letters)) > len(letters),
            is_tokenised=2 * sum(end[:1] == " " for end in ends) > len(ends),
            is_escaped="&apos;" in text or "&quot;" in text,
            has_spaces=not lacks_spaces(list(sample)),
            has_final_marks=2 * len(ends) > len(sample),
            words=words,
            names=frozenset(word for word in inner if word.lower() not in words),
            figures=frozenset(map(digits, re.findall(r"\d(?:[\d.,]*\d)?", text))),
            characters=frozenset(text),
        )

    def written(self, text: str) -> str:
        """Write new text in this style: tokenised and escaped, if the text is."""
        if not self.is_tokenised:
            return text
        text = " ".join(_MARK.sub(r" \g<0> ", text).split())
        return text.translate(_ESCAPES) if self.is_escaped else text

    def after(self, first: str, second: str) -> str:
        """Join two sentences into one line. A script without spaces gets none between them."""
        is_parted = not self.has_spaces and FINAL_MARK.search(first) and not first[-1].isascii()
        return first + second if is_parted else f"{first} {second}"


def digits(number: str) -> str:
    """The digits of a number, without its separators."""
    return "".join(filter(str.isdigit, number))


@cache
def months(language: str | None) -> frozenset[str]:
    """The names of the months in a language, in lower case."""
    locale = locale_of(language)
    if not locale:
        return frozenset()
    forms = (locale.months[use]["wide"].values() for use in ("format", "stand-alone"))
    return frozenset(name.lower() for names in forms for name in names)
