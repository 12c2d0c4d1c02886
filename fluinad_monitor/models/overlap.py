"""How much wording two sentences share, and how much of that chance gives.

Both are learnt from the references of a test set, so they need no profile. The references say
which pieces of words are rare, and random pairs of them are examples of unrelated sentences.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import regex

from fluinad_monitor.models.kind import Models
from fluinad_monitor.text.interned import remembered
from fluinad_monitor.text.pipeline import normalize, tidy
from fluinad_monitor.text.scripts import UNSPACED, has_syllables

OVERLAP = "overlap"  # Its name among the loaded models.
_LETTERS_A_PIECE = 4
_CHARACTERS_TO_LEARN_FROM = 2_000  # Of each reference.
_RANDOM_PAIRS = 3_000
_CHANCE_PERCENTILE = 99
_LEAST_REFERENCES = 30  # Fewer make too few pairs for that percentile.
_USUAL_CHANCE = 0.15
# References that follow a few templates are related to one another, and would set it far higher.
_CHANCE_BOUNDS = (0.1, 0.25)
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}ー]")  # One alone is only a sound.
_WORD = regex.compile(rf"(?V1){UNSPACED}(?: ?{UNSPACED})*|[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]+")


class Shared(NamedTuple):
    """Two measures, from 0 to 1, of the weighted character n-grams that two sentences share."""

    cosine: float  # Over the geometric mean of the two sentences' weights.
    of_shorter: float  # Over the lesser of them.


@remembered
def _pieces_of_word(word: str) -> Sequence[str]:
    if has_syllables(word):
        syllables = word.replace(" ", "")
        pairs = (syllables[start : start + 2] for start in range(len(syllables) - 1))
        return [*_KANA.sub("", syllables), *pairs]
    padded = f" {word} "
    starts = range(max(len(padded) - _LETTERS_A_PIECE, 0) + 1)
    return [padded[start : start + _LETTERS_A_PIECE] for start in starts]


def pieces_of(plain: str) -> set[str]:
    """The character 4-grams of a normalised sentence's words, or 1- and 2-grams in CJK text.

    >>> sorted(pieces_of("a barn!")), sorted(pieces_of("红 仓"))
    ([' a ', ' bar', 'arn ', 'barn'], ['仓', '红', '红仓'])
    """
    return set[str]().union(*map(_pieces_of_word, _WORD.findall(plain)))


@dataclass(frozen=True)
class Overlap:
    """Scores the character n-grams that two sentences share, counting rare ones most.

    It also holds the score that unrelated sentences reach by chance.
    """

    weights: Mapping[str, float] = field(default_factory=dict)  # Of pieces in several references.
    rare_weight: float = 1  # Of any other piece.
    chance: float = _USUAL_CHANCE  # The cosine that one unrelated pair in a hundred beats.

    def weight(self, pieces: Iterable[str]) -> float:
        """The total weight of some pieces. It is summed exactly, since a set's order varies."""
        return math.fsum(self.weights.get(piece, self.rare_weight) for piece in pieces)

    def shared(self, first: set[str], second: set[str]) -> Shared:
        """How much of their weight two sentences' sets of pieces have in common."""
        if first == second:  # Even with no words, as in two rules of dashes.
            return Shared(1, 1)
        common = self.weight(first & second)
        if not common:
            return Shared(0, 0)
        totals = self.weight(first), self.weight(second)
        return Shared(common / math.sqrt(math.prod(totals)), common / min(totals))


def learn_overlap(references: Iterable[str], seed: int) -> Overlap:
    """Learn from references how rare each character n-gram is, and how much overlap is chance.

    The weights are inverse document frequencies. Random pairs of references give the chance level.
    """
    distinct = dict.fromkeys(normalize(tidy(r[:_CHARACTERS_TO_LEARN_FROM])) for r in references)
    sentences = list(filter(None, map(pieces_of, distinct)))
    total = len(sentences)
    if total < _LEAST_REFERENCES:
        return Overlap()
    counts = Counter(piece for pieces in sentences for piece in pieces)
    weights = {piece: 1 + math.log(total / count) for piece, count in counts.items() if count > 1}
    overlap = Overlap(weights, 1 + math.log(total))

    random = np.random.RandomState(seed)  # Its stream is frozen across numpy versions.
    firsts = random.randint(total, size=_RANDOM_PAIRS)
    seconds = (firsts + random.randint(1, total, size=_RANDOM_PAIRS)) % total
    norms = np.sqrt(list(map(overlap.weight, sentences)))
    pairs = zip(firsts, seconds, strict=True)
    common = np.array([overlap.weight(sentences[a] & sentences[b]) for a, b in pairs])
    chance = np.percentile(common / (norms[firsts] * norms[seconds]), _CHANCE_PERCENTILE)
    return replace(overlap, chance=float(np.clip(chance, *_CHANCE_BOUNDS)))


def overlap_in(models: Models) -> Overlap:
    """Get the scorer of shared character n-grams from the loaded models, or a default one.

    The loaded one was learnt from the references. The default weighs all n-grams alike.
    """
    learnt = models.loaded.get(OVERLAP)
    return learnt if isinstance(learnt, Overlap) else Overlap()
