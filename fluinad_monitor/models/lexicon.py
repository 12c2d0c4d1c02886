"""Which words translate which: IBM model 1 in both directions, over the beginnings of words.

Cutting words to five letters merges their inflections, in any language and with no word list.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from fluinad_monitor.formats import Stored
from fluinad_monitor.models.kind import Fitting, ModelKind
from fluinad_monitor.readers.training_text import TooLittleTextError
from fluinad_monitor.text.interned import Interned
from fluinad_monitor.text.keys import is_word, token_keys, word_key
from fluinad_monitor.text.lookup import Hashed
from fluinad_monitor.text.ragged import Array, Ragged, ratio

STEM_LETTERS = 5
_ITERATIONS = 5
MAX_LINKS = 16_000_000  # Pairs of a source word and a target word in one sentence pair.
_LEAST_PROBABILITY = 1e-3
_SIDES = ("source", "target")


def _stem_key(word: str) -> int:
    return word_key(word[:STEM_LETTERS])


def stem_keys(words: Iterable[str]) -> Array:
    """The hash of each word's stem, which is its first five letters."""
    return np.fromiter(map(_stem_key, words), np.int64)


def stems(sentences: Interned, *, output: bool = False) -> Ragged:
    """Hash the first five letters of each word of each sentence, leaving out punctuation."""
    keys = token_keys(sentences, _stem_key, output=output)
    return keys.where(is_word(keys.values))


def links(words: Ragged, given: Ragged) -> tuple[Array, Array]:
    """List every pairing of a word in a sentence with a word in the parallel sentence.

    The pairs are indexes into the `values` of `words` and of `given`.
    """
    fans = given.lengths[words.rows]
    ours = np.repeat(np.arange(len(words.values)), fans)
    theirs = np.arange(len(ours)) + np.repeat(
        given.starts[words.rows] - (np.cumsum(fans) - fans), fans
    )
    return ours, theirs


@dataclass(frozen=True)
class StemTable:
    """One language's stems, and the probability of each given a stem of the other language."""

    keys: Array  # Sorted.
    counts: Array
    pairs: Array  # Sorted. A stem's place here, times 2**32, plus the given stem's place there.
    probabilities: Array

    @cached_property
    def _hashed(self) -> tuple[Hashed, Hashed]:
        return Hashed(self.keys), Hashed(self.pairs)

    def places(self, keys: Array) -> Array:
        """The index of each stem's hash in `keys`, or -1."""
        return self._hashed[0].find(keys)

    def probability(self, places: Array, given: Array) -> Array:
        """The probability of each stem given its partner, by index. It is 0 where either is -1."""
        indexes = self._hashed[1].find((places << 32) + given)
        return np.where(indexes >= 0, self.probabilities.take(indexes), 0)


def estimate(words: Ragged, given: Ragged) -> StemTable:
    """Estimate IBM model 1's probability of each word given another, by the EM algorithm.

    Each word may also come from nothing, with the probability of its own frequency.
    """
    keys, places, counts = np.unique(words.values, return_inverse=True, return_counts=True)
    given_places = np.unique(given.values, return_inverse=True)[1]
    ours, theirs = links(words, given)
    pairs, cells = np.unique((places[ours] << 32) + given_places[theirs], return_inverse=True)
    owners, from_nothing = pairs & (2**32 - 1), (counts / counts.sum())[places]
    probabilities = np.full(len(pairs), 1 / len(keys))
    for _ in range(_ITERATIONS):
        shares = probabilities[cells]
        shares /= (np.bincount(ours, shares, len(places)) + from_nothing)[ours]
        expected = np.bincount(cells, shares, len(pairs))
        probabilities = ratio(expected, np.bincount(owners, expected)[owners])
    kept = probabilities >= min(_LEAST_PROBABILITY, probabilities.max())
    return StemTable(keys, counts, pairs[kept], probabilities[kept].astype(np.float32))


def _fit(fitting: Fitting) -> tuple[dict[str, StemTable], Stored]:
    source, target = (
        stems(Interned.of(s)) for s in zip(*fitting.text.pairs(MAX_LINKS), strict=True)
    )
    if not source.lengths @ target.lengths:
        raise TooLittleTextError("no pair of training lines has words on both sides")
    for name, side in zip(
        _SIDES, (estimate(source, target), estimate(target, source)), strict=True
    ):
        for part, array in vars(side).items():
            np.save(fitting.folder / f"lexicon_{name}.{part}.npy", array)
    return _load(fitting.folder, {}, ""), {}


def _load(folder: Path, settings: Stored, device: str) -> dict[str, StemTable]:
    def side(name: str) -> StemTable:
        return StemTable(
            *(
                np.load(folder / f"lexicon_{name}.{part}.npy")
                for part in StemTable.__dataclass_fields__
            )
        )

    return {name: side(name) for name in _SIDES}


LEXICON = ModelKind(
    "lexicon",
    "fitting the lexicon",
    _fit,
    _load,
    wanted=lambda fitting: len(fitting.text.lsi_sides) == 2,
)
