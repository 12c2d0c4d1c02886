"""Pairs whose sides have changed places, or of which one is in another language."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fluinad_monitor.data.pairs import StemmedSide
from fluinad_monitor.linguistics.language import SURE, likelihoods
from fluinad_monitor.models.lexicon import stem_keys
from fluinad_monitor.text.pipeline import normalize
from fluinad_monitor.text.ragged import Array
from fluinad_monitor.text.tagged import Tagged

_SWAPPED_ODDS = 3  # In nats, for both sides together.
_LINES_TO_LEARN_FROM = 2_000
_LEAST_AGREEMENT = 0.6  # The share of a side's lines that the identifier must give its language.
_INTRUDER_SHARE = 0.02
_LEAD_OF_AN_INTRUDER = 2  # In nats.
_LEAST_UNUSUAL = 0.3  # The share of a sentence's words that its side seldom has.
_SELDOM = 3
_TRANSLATED_RATIO = 1.5


@dataclass(frozen=True)
class Usage:
    """How often each side of a corpus has each stem. It needs no knowledge of the languages."""

    keys: Array
    counts: Array  # By side, and then by key. The last column is for any other stem.

    @classmethod
    def of(cls, source: StemmedSide, target: StemmedSide) -> "Usage":
        keys = np.union1d(source.stems.values, target.stems.values)
        places = (np.searchsorted(keys, side.stems.values) for side in (source, target))
        return cls(keys, np.array([np.bincount(p, minlength=len(keys) + 1) for p in places]))

    def _counts(self, side: StemmedSide, place: int) -> tuple[Array, Array]:
        """Of each stem, on its own side and on the other. The sentence itself is left out."""
        stems = side.stems.values
        found = np.searchsorted(self.keys, stems)
        found[np.append(self.keys, self.keys[:1]).take(found, mode="clip") != stems] = len(
            self.keys
        )
        return np.maximum(self.counts[place, found] - 1, 0), self.counts[1 - place, found]

    def are_swapped(self, source: StemmedSide, target: StemmedSide) -> Array:
        odds = []
        for place, side in enumerate((source, target)):
            own, other = self._counts(side, place)
            odds.append(side.stems.sums(np.log((other + 1) / (own + 1))))
        swapped: Array = (odds[0] + odds[1] > _SWAPPED_ODDS) & (np.minimum(*odds) > -1)
        return swapped

    def is_translated(self, word: str) -> bool:
        """Whether the sources have the word clearly more often than the targets do."""
        (key,) = stem_keys([normalize(word)])
        index = np.searchsorted(self.keys, key)
        if index == len(self.keys) or self.keys[index] != key:
            return False
        in_sources, in_targets = self.counts[:, index]
        return bool(in_sources > _TRANSLATED_RATIO * in_targets)

    def unusual_share(self, side: StemmedSide, place: int) -> Array:
        own, _ = self._counts(side, place)
        share: Array = side.stems.sums(own < _SELDOM) / np.maximum(side.stems.lengths, 1)
        return share


@dataclass(frozen=True)
class SideLanguage:
    """The language of one side of a corpus, and the others that have got into it."""

    code: str
    intruders: frozenset[str]

    def may_be_other(self, unusual_shares: Array) -> Array:
        """The identifier is slow, so it is asked only where it could have the say."""
        return (unusual_shares > _LEAST_UNUSUAL) | bool(self.intruders)

    def is_other(self, sentence: str, unusual_share: float) -> bool:
        """A small lead counts for a known intruder. For any other, the words must agree."""
        scores = likelihoods(sentence)
        if any(scores[one] - scores[self.code] > _LEAD_OF_AN_INTRUDER for one in self.intruders):
            return True
        return max(scores.values()) - scores[self.code] > SURE and bool(
            unusual_share > _LEAST_UNUSUAL
        )


def language_of_side(lines: Sequence[str], sources: Sequence[str]) -> SideLanguage | None:
    """None for a mixture, and for a language that the identifier does not know."""
    some = lines[:_LINES_TO_LEARN_FROM]
    if not some or any(isinstance(one, Tagged) for one in (*some, *sources[:100])):
        return None
    scores = list(map(likelihoods, some))
    ((code, count),) = Counter(next(iter(one)) for one in scores).most_common(1)
    if count < _LEAST_AGREEMENT * len(some):
        return None
    sure = Counter(next(iter(one)) for one in scores if max(one.values()) - one[code] > SURE / 2)
    least = max(_INTRUDER_SHARE * len(some), 3)
    return SideLanguage(code, frozenset(other for other, count in sure.items() if count >= least))
