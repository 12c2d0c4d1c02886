"""Training pairs as the filter sees them: stems, lengths, and the faults that need no model."""

from collections.abc import Sequence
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

EMPTY, GARBLED, UNTRANSLATED, MISALIGNED = "empty", "garbled", "untranslated", "misaligned"
DECODED_TWICE, SWAPPED, LANGUAGE, SLIPPED = "decoded twice", "swapped", "language", "slipped"
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_CHARACTERS = 2_000  # A longer line is judged by its beginning.
_WORDS_OF_A_NAME = 2  # So short a line may rightly be the same in both languages.


@remembered
def _words_in(spaced: str) -> list[str]:
    words = _WORD.findall(spaced)
    return words if spaced.isascii() else [piece for word in words for piece in in_pieces(word)]


def words_of(sentences: Sequence[str]) -> Interned:
    """In any script, with no tokeniser to choose."""
    return Interned.of(normalize(line[:_CHARACTERS]).split() for line in sentences).split(_words_in)


@dataclass(frozen=True)
class Side:
    """One language's half of some training pairs, as words and stems."""

    text: Sequence[str]
    words: Interned
    stems: Ragged
    size: Array  # The logarithm of its letters.

    @classmethod
    def of(cls, sentences: Sequence[str]) -> "Side":
        words = words_of(sentences)
        return cls(sentences, words, stems(words), np.log1p(words.ids.sums(words.each(len, int))))

    def __getitem__(self, rows: Array) -> "Side":
        text = [self.text[row] for row in rows]
        return Side(text, self.words[rows], self.stems[rows], self.size[rows])

    def folds(self, count: int) -> Array:
        """A share of the pairs for each sentence, the same wherever it recurs."""
        return np.array([crc32(line.encode()) % count for line in self.text], int)


def is_decoded_twice(line: str) -> bool:
    """As `GrÃ¶ÃŸe` is: UTF-8 that was read as some other encoding, and saved again."""
    steps = () if line.isascii() else ftfy.fix_encoding_and_explain(line[:_CHARACTERS]).explanation
    return any("utf-8" in name or name == "decode_inconsistent_utf8" for _, name in steps or ())


def plain_faults(source: Side, target: Side) -> Array:
    """The reason to remove each pair, or an empty string."""
    pairs = list(zip(source.text, target.text, strict=True))
    ours = token_keys(target.words.where(target.words.each(str.isalpha, bool)))
    copied = clipped_matches(ours, [token_keys(source.words)], 1)[:, 0]
    faults = {
        EMPTY: [not (one.strip() and other.strip()) for one, other in pairs],
        DECODED_TWICE: [is_decoded_twice(one) or is_decoded_twice(other) for one, other in pairs],
        GARBLED: ["\ufffd" in one or "\ufffd" in other for one, other in pairs],
        UNTRANSLATED: (copied > COPY_SHARE * ours.lengths) & (copied > _WORDS_OF_A_NAME),
    }
    return np.select(list(map(np.array, faults.values())), list(faults), "").astype(object)
