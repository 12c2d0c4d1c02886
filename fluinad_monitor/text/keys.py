"""Words as 64-bit keys, which need no vocabulary and so mean the same in every batch and file."""

from collections.abc import Callable, Collection, Sequence
from hashlib import blake2b

import numpy as np

from fluinad_monitor.text.interned import Interned, remembered
from fluinad_monitor.text.pipeline import UNKNOWN
from fluinad_monitor.text.ragged import Array, Ragged


@remembered
def word_key(token: str) -> int:
    """Hash a token to a 64-bit integer, which stands for the token in arrays and files.

    Saved scoring profiles hold these values, so they must not change.
    The lowest bit is 1 for a word, and 0 for punctuation.
    """
    digest = int.from_bytes(blake2b(token.encode(), digest_size=8).digest(), "little", signed=True)
    return digest & ~1 | any(map(str.isalnum, token))


def is_word(keys: Array) -> Array:
    """Whether each token hash in an array stands for a word, and not for punctuation."""
    return (keys & 1).astype(bool)


def token_keys(
    sentences: Interned, key: Callable[[str], int] = word_key, *, output: bool = False
) -> Ragged:
    """Replace each token of each sentence with its 64-bit hash.

    With `output`, `<unk>` gets a hash of its own, so that it matches nothing in a reference.
    """
    keys = sentences.each(key, np.int64)
    if output:
        keys[keys == word_key(UNKNOWN)] = word_key("<unk in output>")
    return Ragged(keys, sentences.ids.lengths)


def code_points(sentences: Collection[Sequence[str]], *, output: bool = False) -> Ragged:
    """Turn each sentence's tokens into one row of Unicode code points, without spaces.

    `<unk>` counts as one character, which in an output matches nothing.
    """
    texts = ["".join(tokens).replace(UNKNOWN, "\x01" if output else "\x02") for tokens in sentences]
    points = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    return Ragged(points, np.fromiter(map(len, texts), np.int64))
