"""Training pairs as the filter sees them: stems, lengths, and the faults that need no model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from zlib import crc32

import ftfy
import numpy as np
import regex

from fluinad_monitor.labels.degeneration import COPY_SHARE
from fluinad_monitor.metrics.ngrams import clipped_matches
from fluinad_monitor.models.lexicon import stems
from fluinad_monitor.text.interned import Interned, remembered
from fluinad_monitor.text.keys import token_keys
from fluinad_monitor.text.pipeline import normalize
from fluinad_monitor.text.ragged import Array, Ragged
from fluinad_monitor.text.scripts import in_pieces
from fluinad_monitor.text.verbatim import split_verbatim

EMPTY, GARBLED, UNTRANSLATED, MISALIGNED = "empty", "garbled", "untranslated", "misaligned"
DECODED_TWICE, SWAPPED, LANGUAGE, SLIPPED = "decoded twice", "swapped", "language", "slipped"
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_CHARACTERS = 2_000  # A longer line is judged by its beginning.
_WORDS_OF_A_NAME = 2  # So short a line may rightly be the same in both languages.
_LEAST_DUE = 2
_WORDS_OF_PROSE = 5  # So many copied words in lower case are prose, whatever the corpus shows.
# An option, or a word with the marks of an identifier, a path or a setting.
_CODE = regex.compile(
    r"(?<![\w-])--?[A-Za-z][!-~]*|(?<![!-~])[!-~]*?(?:[_=\\|]|\w[./]\w|\w\(\)|[a-z][A-Z])[!-~]*"
)


@remembered
def _words_in(spaced: str) -> list[str]:
    words = _WORD.findall(spaced)
    return words if spaced.isascii() else [piece for word in words for piece in in_pieces(word)]


def words_of(sentences: Sequence[str]) -> Interned:
    """Split sentences into words, in any script and with no tokeniser to choose."""
    return Interned.of(normalize(line[:_CHARACTERS]).split() for line in sentences).split(_words_in)


@dataclass(frozen=True)
class StemmedSide:
    """One language's half of some training pairs, as words and stems."""

    text: Sequence[str]
    words: Interned
    stems: Ragged
    size: Array  # The logarithm of its letters.

    @classmethod
    def of(cls, sentences: Sequence[str]) -> "StemmedSide":
        """Split one side's sentences into words and stems."""
        words = words_of(sentences)
        return cls(sentences, words, stems(words), np.log1p(words.ids.sums(words.each(len, int))))

    def __getitem__(self, rows: Array) -> "StemmedSide":
        text = [self.text[row] for row in rows]
        return StemmedSide(text, self.words[rows], self.stems[rows], self.size[rows])

    def folds(self, count: int) -> Array:
        """Assign each sentence to one of `count` folds, the same wherever it recurs."""
        return np.array([crc32(line.encode()) % count for line in self.text], int)


def is_decoded_twice(line: str) -> bool:
    """Whether a line is UTF-8 that was read as another encoding and saved again, as `GrÃ¶ÃŸe`."""
    steps = () if line.isascii() else ftfy.fix_encoding_and_explain(line[:_CHARACTERS]).explanation
    return any("utf-8" in name or name == "decode_inconsistent_utf8" for _, name in steps or ())


def plain_faults(
    source: StemmedSide, target: StemmedSide, is_translated: Callable[[str], bool]
) -> Array:
    """Give each training pair's fault that simple rules find, such as being a copy, or "".

    `is_translated` says whether the corpus usually translates a word of its sources.
    """
    pairs = list(zip(source.text, target.text, strict=True))
    target_words = token_keys(target.words.where(target.words.each(str.isalpha, bool)))
    copied = clipped_matches(target_words, [token_keys(source.words)], 1)[:, 0]
    is_copy = (copied > COPY_SHARE * target_words.lengths) & (copied > _WORDS_OF_A_NAME)
    for row in np.flatnonzero(is_copy):
        is_copy[row] = _copies_prose(source.text[row], target.text[row], is_translated)
    faults = {
        EMPTY: [not (src.strip() and tgt.strip()) for src, tgt in pairs],
        DECODED_TWICE: [is_decoded_twice(src) or is_decoded_twice(tgt) for src, tgt in pairs],
        GARBLED: ["\ufffd" in src or "\ufffd" in tgt for src, tgt in pairs],
        UNTRANSLATED: is_copy,
    }
    return np.select(list(map(np.array, faults.values())), list(faults), "").astype(object)


def _copies_prose(source: str, target: str, is_translated: Callable[[str], bool]) -> bool:
    """Whether a target repeats words that were due for translation, and has few of its own.

    Options, identifiers, placeholders and names are rightly the same in both languages.
    """
    given = {word.casefold() for word in _plain_words(source)}
    new_words = [word for word in _plain_words(target) if word.casefold() not in given]
    prose = _CODE.sub(" ", split_verbatim(target[:_CHARACTERS])[0])
    copied = [word for word in _plain_words(prose) if word.casefold() in given]
    due = list(filter(is_translated, copied))
    in_lower_case = [word for word in copied if word == word.lower() and word not in due]
    if not new_words and (due or len(in_lower_case) >= _WORDS_OF_PROSE):
        due += in_lower_case
    return len(due) >= _LEAST_DUE and len(due) > COPY_SHARE * (len(due) + len(new_words))


def _plain_words(line: str) -> list[str]:
    """As they are written, without numbers and single Latin letters."""
    words = (piece for word in line[:_CHARACTERS].split() for piece in _words_in(word))
    return [word for word in words if not word.isdigit() and (word[1:] or not word.isascii())]
