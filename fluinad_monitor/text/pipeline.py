"""The one route from a sentence to tokens, for training text, references and output alike."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import regex
from sacrebleu.metrics.bleu import BLEU

from fluinad_monitor.errors import missing_extra
from fluinad_monitor.text.interned import Interned, Vocabulary, remembered
from fluinad_monitor.text.scripts import UNSPACED

UNKNOWN = "<unk>"

# BVSS is quadratic in a segment's length, so a longer segment is scored on its beginning.
MAX_TOKENS = 1_000
MAX_CHARACTERS = 20_000
_MARKERS = re.compile("</?s>|<pad>")
# Moses and Penn Treebank escapes.
_ESCAPES = {
    **{"&apos;": "'", "&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">", "&#39;": "'"},
    **{"&#91;": "[", "&#93;": "]", "&#124;": "|", " @-@ ": "-", "``": '"', "''": '"'},
    **{"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"},
}
_ESCAPED = re.compile("|".join(map(re.escape, _ESCAPES)))
_PLAIN_CHARACTERS = {
    **dict.fromkeys("‘’‚ʼ", "'"),
    **dict.fromkeys("“”„«»", '"'),
    **dict.fromkeys("\ufeff\u200b\u200e\u200f\u00ad", ""),
    **dict.fromkeys([*map(chr, range(32)), "\x7f"], " "),
    "\u2010": "-",
    "–": " – ",
    "—": " — ",
}
_NOT_PLAIN = re.compile(f"[{''.join(_PLAIN_CHARACTERS)}]")  # Far quicker than `str.translate`.
# Each of these patterns starts with a plain character, which lets a search skip ahead.
_SPLIT_NEGATION = re.compile(r" n(?= ?' ?t\b)")
_SPLIT_CLITIC = re.compile(r"(?: '(?<=\w..) ?|'(?<=\w.) )(?=(?:s|t|re|ve|ll|d|m|clock)(?![\w']))")
_SPLIT_ELISION = re.compile(r"' (?:(?<=(?<![\w'])[cdjlmnst]..)|(?<=(?<![\w'])qu..))(?=\w)")
_QUOTE_MARK = re.compile(r"'(?:(?!\w)|(?<!\w.))")
_INNER_SPACE = regex.compile(rf"(?<={UNSPACED}) +(?={UNSPACED})")
_UNSPACED_CHARACTER = regex.compile(UNSPACED)
# 13a knows only ASCII's marks. Arabic's separators stay inside a figure, as ours do.
_OTHER_MARK = regex.compile(r"(?V1)[[\p{P}\p{S}]--[\x00-\x7f٫٬]]")


def tidy(line: str) -> str:
    """Normalise a line to Unicode NFC, and collapse each run of white space to one space.

    SentencePiece's `▁` counts as a space.
    """
    if line.isascii() and line.isprintable() and "  " not in line:
        return line.strip()
    return " ".join(unicodedata.normalize("NFC", line).replace("▁", " ").split())


def normalize(text: str) -> str:
    """Lower-case a text, and remove the differences between raw and pre-tokenised text.

    Clitics are joined rather than split, so that raw text keeps the tokens that sacrebleu gives it.

    >>> normalize("Did n't") == normalize("didn &apos;t") == normalize("didn’t")
    True
    """
    if not (text.isascii() and text.isprintable()):
        text = _NOT_PLAIN.sub(
            lambda m: _PLAIN_CHARACTERS[m[0]], unicodedata.normalize("NFKC", text)
        )
    text = unescape(text.lower())
    if "<" in text:
        text = _MARKERS.sub(" ", text)
    if "'" in text:
        text = _SPLIT_CLITIC.sub("'", _SPLIT_NEGATION.sub("n", text))
        text = _QUOTE_MARK.sub(" ' ", _SPLIT_ELISION.sub("'", text))
    return text


def unescape(text: str) -> str:
    """Undo a tokeniser's escapes, such as `&apos;` and `-lrb-`, and keep the case."""
    if "&" in text or "@" in text or "b-" in text or "``" in text or "''" in text:
        return _ESCAPED.sub(lambda match: _ESCAPES[match[0]], text)
    return text


def without_inner_spaces(text: str) -> str:
    """Close the gaps that a tokeniser leaves in a script that is written without spaces."""
    return text if text.isascii() else _INNER_SPACE.sub("", text)


@dataclass(frozen=True)
class Rules:
    """Switches for tokenising: split off punctuation, split unspaced scripts, and fold case.

    A scoring profile stores them beside its tokeniser. In a format 1 profile, all are off.
    """

    splits_marks: bool = False  # Every script's punctuation and symbols are tokens of their own.
    splits_unspaced: bool = False  # Under 13a, so is each character of a script without spaces.
    folds_case: bool = False

    def fold(self, lower: str) -> str:
        """Merge the lower-case letters that share a capital, if the rules fold case.

        >>> Rules(folds_case=True).fold("İYİ IŞIĞI ışığı Straße".lower())
        'iyi işiği işiği strasse'
        """
        if lower.isascii() or not self.folds_case:
            return lower
        return lower.casefold().replace("i\u0307", "i").replace("ı", "i")


class Pipeline:
    """Turns sentences into tokens: it normalises them, and applies a sacrebleu tokeniser."""

    def __init__(self, tokenizer: str, rules: Rules | None = None) -> None:
        self.tokenizer, self.rules = tokenizer, rules or Rules()
        try:
            self._sacrebleu: Callable[[str], str] = BLEU(tokenize=tokenizer).tokenizer
        except RuntimeError as error:
            raise missing_extra(f"the {tokenizer} tokeniser", tokenizer[:2]) from error
        self._word = remembered(self._split_word)
        self._vocabulary = Vocabulary()

    def __call__(self, sentence: str) -> list[str]:
        """Normalise and tokenise one sentence."""
        return self.split(normalize(tidy(sentence)))

    def split(self, text: str) -> list[str]:
        """Tokenise text that is normalised already."""
        if self.tokenizer == "13a":
            return list(chain.from_iterable(map(self._word, text.split())))
        if self.tokenizer == "ja-mecab":
            text = without_inner_spaces(text)
        return self._split(text).split()

    def split_all(self, texts: Sequence[str]) -> tuple[Interned, Interned]:
        """Split a batch of normalised texts twice: at their spaces, and into tokens."""
        if self._vocabulary.is_full:
            self._vocabulary = Vocabulary()
        spaced = self._vocabulary.intern(map(str.split, texts))
        if self.tokenizer == "13a":
            return spaced, spaced.split(self._split_word)
        return spaced, spaced.vocabulary.intern(map(self.split, texts))

    def _split_word(self, word: str) -> Sequence[str]:
        """Tokenise one word. 13a never looks across a space, so the result can be cached."""
        if word.isascii() and word.isalnum():
            return (word,)
        if self.rules.splits_unspaced and not word.isascii():
            word = _UNSPACED_CHARACTER.sub(r" \g<0> ", word)
        return tuple(self._split(word).split())

    def _split(self, text: str) -> str:
        if self.rules.splits_marks and self.tokenizer != "none" and not text.isascii():
            text = _OTHER_MARK.sub(r" \g<0> ", text)
        return f" {UNKNOWN} ".join(map(self._sacrebleu, self.rules.fold(text).split(UNKNOWN)))
