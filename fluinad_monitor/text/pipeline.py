"""The one route from a line to tokens, for training text, references and output alike."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

import regex
from sacrebleu.metrics.bleu import BLEU

from fluinad_monitor.errors import missing_extra

UNKNOWN = "<unk>"
# BVSS is quadratic in a segment's length, so a longer segment is scored on its beginning.
MAX_TOKENS = 1_000
MAX_CHARACTERS = 20_000
TOKENIZER_BY_LANGUAGE = {
    **{"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"},
    **dict.fromkeys(("th", "lo", "km", "my"), "char"),
}

_BPE_JOINT = re.compile(r"@@(?:\s|$)")
_BYTE_PIECES = re.compile(r"(?:<0x[0-9A-F]{2}>)+")
_MARKERS = re.compile("</?s>|<pad>")
# Moses and Penn Treebank escapes.
_ESCAPES = {
    **{"&apos;": "'", "&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">", "&#39;": "'"},
    **{"&#91;": "[", "&#93;": "]", "&#124;": "|", " @-@ ": "-", "``": '"', "''": '"'},
    **{"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"},
}
_ESCAPED = re.compile("|".join(map(re.escape, _ESCAPES)))
_PLAIN_CHARACTERS = str.maketrans(
    {
        **dict.fromkeys("‘’‚ʼ", "'"),
        **dict.fromkeys("“”„«»", '"'),
        **dict.fromkeys("\ufeff\u200b\u200e\u200f\u00ad"),
        **dict.fromkeys([*map(chr, range(32)), "\x7f"], " "),
        "\u2010": "-",
        "–": " – ",
        "—": " — ",
    }
)
_SPLIT_NEGATION = re.compile(r" (?=n ?' ?t\b)")
_SPLIT_CLITIC = re.compile(r"(?<=\w) ?' ?(?=(?:s|t|re|ve|ll|d|m|clock)(?![\w']))")
_SPLIT_ELISION = re.compile(r"(?<![\w'])([cdjlmnst]|qu)' (?=\w)")
_QUOTE_MARK = re.compile(r"'(?!\w)|(?<!\w)'")
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_UNSPACED_RUN = regex.compile(UNSPACED + "+")
_INNER_SPACE = regex.compile(rf"(?<={UNSPACED}) +(?={UNSPACED})")


def desegment(line: str) -> str:
    """Undo BPE or SentencePiece, leaving the text as a person would read it.

    >>> desegment("hel@@ lo wor@@"), desegment("▁hel lo ▁world")
    ('hello wor', 'hello world')
    """
    if "▁" in line:
        line = "".join(line.split()).replace("▁", " ")
        line = _BYTE_PIECES.sub(_decode_byte_pieces, line)
    elif "@@" in line:
        line = _BPE_JOINT.sub("", line)
    return " ".join(unicodedata.normalize("NFC", line).split())


def _decode_byte_pieces(match: re.Match[str]) -> str:
    return bytes.fromhex(match[0].replace("<0x", "").replace(">", "")).decode(errors="replace")


def normalize(text: str) -> str:
    """Lower-case, and remove the differences between raw and pre-tokenised text.

    Clitics are joined rather than split, so that raw text keeps the tokens that sacrebleu gives it.

    >>> normalize("Did n't") == normalize("didn &apos;t") == normalize("didn’t")
    True
    """
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN_CHARACTERS)
    text = unescape(text.lower())
    if "<" in text:
        text = _MARKERS.sub(" ", text)
    if "'" in text:
        text = _SPLIT_CLITIC.sub("'", _SPLIT_NEGATION.sub("", text))
        text = _QUOTE_MARK.sub(" ' ", _SPLIT_ELISION.sub(r"\1'", text))
    return text


def unescape(text: str) -> str:
    """Undo a tokeniser's escapes, and keep the case."""
    if "&" in text or "@" in text or "b-" in text or "``" in text or "''" in text:
        return _ESCAPED.sub(lambda match: _ESCAPES[match[0]], text)
    return text


def has_unspaced(text: str) -> bool:
    """Whether any of it is in a script that is written without spaces."""
    return not text.isascii() and bool(_UNSPACED_RUN.search(text))


def lacks_spaces(lines: Iterable[str]) -> bool:
    """Whether text is mostly in a script without spaces, and has not been split into words."""
    text = " ".join(map(desegment, lines))
    runs = _UNSPACED_RUN.findall(text)
    characters = sum(map(len, runs))
    return characters > 0.3 * len(text) and characters > 3.5 * len(runs)


class Pipeline:
    """Normalises and tokenises desegmented text with one of sacrebleu's tokenisers."""

    def __init__(self, tokenizer: str) -> None:
        self.tokenizer = tokenizer
        try:
            self._sacrebleu: Callable[[str], str] = BLEU(tokenize=tokenizer).tokenizer
        except RuntimeError as error:
            raise missing_extra(f"the {tokenizer} tokeniser", tokenizer[:2]) from error
        self._word = lru_cache(maxsize=2**17)(self._split_word)

    def tokens(self, text: str) -> list[str]:
        return self.split(normalize(text))

    def split(self, text: str) -> list[str]:
        """Tokenise text that is normalised already."""
        if self.tokenizer == "13a":
            # 13a never looks across a space, so each distinct word is tokenised only once.
            return " ".join(map(self._word, text.split())).split()
        if self.tokenizer == "ja-mecab":
            text = _INNER_SPACE.sub("", text)
        return self._split(text).split()

    def __call__(self, line: str) -> list[str]:
        return self.tokens(desegment(line))

    def _split_word(self, word: str) -> str:
        return word if word.isalnum() else self._split(word)

    def _split(self, text: str) -> str:
        return f" {UNKNOWN} ".join(map(self._sacrebleu, text.split(UNKNOWN)))
