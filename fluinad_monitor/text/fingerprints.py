"""Fingerprints, which tell whether a sentence is in a text without holding that text."""

import unicodedata
from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import regex

from fluinad_monitor.text.pipeline import UNKNOWN, unescape
from fluinad_monitor.text.ragged import Array

_NO_PART_OF_A_WORD = regex.compile(r"[^\p{L}\p{M}\p{N}]+")


def fingerprint(sentence: str) -> int:
    """Hash a sentence's letters and digits to 64 bits, to recognise the sentence later.

    The hashes are stored with training runs, so they must not change.
    Case, spaces and punctuation do not count, so a tokenised copy has the same one.

    >>> fingerprint("Don't stop!") == fingerprint("don &apos;t stop")
    True
    """
    text = unescape(unicodedata.normalize("NFKC", sentence)).replace(UNKNOWN, "").casefold()
    letters = _NO_PART_OF_A_WORD.sub("", text) or "".join(text.split())
    digest = blake2b(letters.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def fingerprints(sentences: Iterable[str]) -> Array:
    """Hash each sentence's letters and digits to 64 bits, and return the hashes as an array.

    Subwords must have been joined already.
    """
    return np.fromiter(map(fingerprint, sentences), np.int64)
