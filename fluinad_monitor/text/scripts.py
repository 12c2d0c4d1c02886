"""The scripts that are written without spaces between words, and the tokenisers that suit them."""

from collections.abc import Iterable
from functools import lru_cache

import regex

from fluinad_monitor.text.language_codes import script_of

# Scripts, by their ISO 15924 codes. An ideograph is about a word, and a letter only a sound.
_IDEOGRAPHIC = ("Hani", "Hira", "Kana", "Bopo", "Yiii", "Tang", "Nshu")
_ALPHABETIC = (
    *("Thai", "Laoo", "Khmr", "Mymr", "Tibt", "Java", "Bali", "Bugi", "Batk", "Lana", "Tale"),
    *("Talu", "Tavt", "Ahom", "Phag"),
)
SYLLABIC = ("Hans", "Hant", "Jpan", "Kore")
_TOKENIZER_BY_SCRIPT = {
    **dict.fromkeys((*_IDEOGRAPHIC, *_ALPHABETIC), "char"),
    **dict.fromkeys(("Hani", "Hans", "Hant"), "zh"),
    **{"Jpan": "ja-mecab", "Kore": "ko-mecab", "Hang": "ko-mecab"},
}


def _any_of(scripts: Iterable[str], more: str = "") -> str:
    return "[" + "".join(rf"\p{{sc={script}}}" for script in scripts) + more + "]"


UNSPACED = _any_of((*_IDEOGRAPHIC, *_ALPHABETIC), "ー")
_UNSPACED_RUN = regex.compile(UNSPACED + "+")
_LETTERS_A_PIECE = 3
_IDEOGRAPH = regex.compile(_any_of(_IDEOGRAPHIC))
_HAN = regex.compile(r"\p{Han}")
_SYLLABLE = regex.compile(_any_of((*_IDEOGRAPHIC, "Hang")))
_ALPHABETIC_RUN = regex.compile(_any_of(_ALPHABETIC) + "+")


def tokenizer_for(language: str) -> str | None:
    """The sacrebleu tokeniser that a language needs, or None if the default one suits it."""
    return _TOKENIZER_BY_SCRIPT.get(script_of(language) or "")


def has_unspaced(text: str) -> bool:
    """Whether any of a text is in a script that is written without spaces."""
    return not text.isascii() and bool(_UNSPACED_RUN.search(text))


def has_ideographs(text: str) -> bool:
    """Whether a text has any Chinese characters."""
    return not text.isascii() and bool(_HAN.search(text))


def has_syllables(text: str) -> bool:
    """Whether any of a text is in Chinese, Japanese or Korean script."""
    return not text.isascii() and bool(_SYLLABLE.search(text))


def is_spelt_out(tokens: list[str], *, by_character: bool) -> bool:
    """Whether tokens are mostly single letters, as Thai's are, and not words or ideographs."""
    text = "".join(tokens)
    if by_character:
        return 2 * len(_SYLLABLE.findall(text)) < len(text)
    if text.isascii() or len(text) > 2 * len(tokens):
        return False
    return 2 * sum(map(len, _ALPHABETIC_RUN.findall(text))) > len(text)


def in_pieces(word: str) -> list[str]:
    """Cut text without spaces into pseudo-words: single ideographs, or three-letter runs.

    >>> in_pieces("iphone很好"), in_pieces("ไปตลาด")
    (['iphone', '很', '好'], ['ไปต', 'ปตล', 'ตลา', 'ลาด'])
    """

    def overlapping(run: regex.Match[str]) -> str:
        starts = range(max(len(run[0]) - _LETTERS_A_PIECE, 0) + 1)
        return "".join(f" {run[0][start : start + _LETTERS_A_PIECE]} " for start in starts)

    return _ALPHABETIC_RUN.sub(overlapping, _IDEOGRAPH.sub(r" \g<0> ", word)).split()


def unspaced_runs(lines: Iterable[str]) -> float:
    """The mean length of unbroken runs of a script such as Chinese or Thai in some lines.

    It is 0 if scripts without spaces make up little of the text.
    """
    text = " ".join(lines)
    runs = _UNSPACED_RUN.findall(text)
    characters = sum(map(len, runs))
    return characters / len(runs) if characters > 0.3 * len(text) else 0


def lacks_spaces(lines: list[str]) -> bool:
    """Whether text is mostly in a script without spaces, and has not been split into words."""
    return unspaced_runs(lines) > 3.5


@lru_cache(64)
def letter_of(language: str | None) -> regex.Pattern[str]:
    """A pattern for one letter of the scripts that a language is usually written in."""
    scripts = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani Hira Kana", "Kore": "Hang Hani"}
    script = script_of(language or "") or "Zyyy"
    return regex.compile(_any_of(scripts.get(script, script).split()))
