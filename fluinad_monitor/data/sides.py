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
    """Counts of each word stem in a corpus's sources and targets, to spot swapped or odd pairs.

    It needs no knowledge of the languages.
    """

    keys: Array
    counts: Array  # By side, and then by key. The last column is for any other stem.

    @classmethod
    def of(cls, source: StemmedSide, target: StemmedSide) -> "Usage":
        """Count the stems on each side of some pairs."""
        keys = np.union1d(source.stems.values, target.stems.values)
        places = (np.searchsorted(keys, side.stems.values) for side in (source, target))
        return cls(keys, np.array([np.bincount(p, minlength=len(keys) + 1) for p in places]))

    def _counts(self, side: StemmedSide, place: int) -> tuple[Array, Array]:
        """Each stem's count on its own side, less this occurrence, and on the other side."""
        stems = side.stems.values
        columns = np.searchsorted(self.keys, stems)
        is_unseen = np.append(self.keys, self.keys[:1]).take(columns, mode="clip") != stems
        columns[is_unseen] = len(self.keys)
        return np.maximum(self.counts[place, columns] - 1, 0), self.counts[1 - place, columns]

    def are_swapped(self, source: StemmedSide, target: StemmedSide) -> Array:
        """Whether each pair's source reads like the targets, and its target like the sources."""
        odds = []
        for place, side in enumerate((source, target)):
            here, opposite = self._counts(side, place)
            odds.append(side.stems.sums(np.log((opposite + 1) / (here + 1))))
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
        """The share of each sentence's stems that its side of the corpus seldom has."""
        counts, _ = self._counts(side, place)
        share: Array = side.stems.sums(counts < _SELDOM) / np.maximum(side.stems.lengths, 1)
        return share


@dataclass(frozen=True)
class SideLanguage:
    """The main language of a corpus's sources or targets, and other languages found among them."""

    code: str
    intruders: frozenset[str]

    def may_be_other(self, unusual_shares: Array) -> Array:
        """Whether each sentence is worth giving to the language identifier, which is slow."""
        return (unusual_shares > _LEAST_UNUSUAL) | bool(self.intruders)

    def is_other(self, sentence: str, unusual_share: float) -> bool:
        """Whether a sentence is in another language than its side's.

        A known intruder needs only a small lead. Any other needs a large one, and unusual words.
        """
        scores = likelihoods(sentence)
        if any(scores[code] - scores[self.code] > _LEAD_OF_AN_INTRUDER for code in self.intruders):
            return True
        lead = max(scores.values()) - scores[self.code]
        return lead > SURE and bool(unusual_share > _LEAST_UNUSUAL)


def language_of_side(lines: Sequence[str], sources: Sequence[str]) -> SideLanguage | None:
    """Identify the language of a corpus's sources or targets. None if it is mixed or unknown."""
    sample = lines[:_LINES_TO_LEARN_FROM]
    if not sample or any(isinstance(line, Tagged) for line in (*sample, *sources[:100])):
        return None
    scores = list(map(likelihoods, sample))
    ((code, count),) = Counter(next(iter(of_line)) for of_line in scores).most_common(1)
    if count < _LEAST_AGREEMENT * len(sample):
        return None
    sure = Counter(
        next(iter(of_line))
        for of_line in scores
        if max(of_line.values()) - of_line[code] > SURE / 2
    )
    least = max(_INTRUDER_SHARE * len(sample), 3)
    return SideLanguage(code, frozenset(other for other, count in sure.items() if count >= least))
