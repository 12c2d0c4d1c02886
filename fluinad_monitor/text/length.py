"""How long a text is, in a measure that is much the same in every script."""

import regex

from fluinad_monitor.text.pipeline import UNKNOWN

# How many Latin letters one character of a script stands for, in translations of the same news.
_LETTERS = (
    (regex.compile(r"\p{Han}+"), 2.7),
    (regex.compile(r"\p{Hangul}+"), 2.2),
    (regex.compile(r"[\p{Hiragana}\p{Katakana}]+"), 1.5),
)
_FIRST_WIDE = "\u1100"
_SENTENCE_END = regex.compile(
    r"(?:(?<=\w{3}|[)\]\"”“»'] ?|\w\w ?(?=[!?]))[.!?]+|(?<=\w) [.!?])"
    r"[\"”“»')]* (?=\W{0,2}[\p{Lu}\p{Lo}\d])"
    r"|(?<=\w) [.!?] (?=\w)|[。！？।؟]+(?=\W{0,2}\w)"
)


def size(text: str) -> float:
    """Measure a text in letters, without spaces. A CJK character counts as several letters.

    >>> size("a red barn"), size("红仓")
    (8, 5.4)
    """
    letters: float = len(text) - text.count(" ")
    if not text.isascii() and max(text) >= _FIRST_WIDE:
        letters += sum((each - 1) * len("".join(s.findall(text))) for s, each in _LETTERS)
    return letters


def sentence_count(text: str) -> int:
    """Count the sentences of a text, whether it is tokenised or not.

    >>> [sentence_count(text) for text in ("Mr. Lee left. We stayed.", "he left . we stayed .")]
    [2, 2]
    """
    return 1 + len(_SENTENCE_END.findall(text.replace(UNKNOWN, "unk")))
