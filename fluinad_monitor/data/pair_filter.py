"""Telling misaligned training pairs from sound ones, with nothing but the corpus to learn from.

Decoys, made by pairing sentences at random, show what a misaligned pair looks like. A lexicon
memorises the pairs that it was fitted on, so each pair is judged by one that has not seen it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from fluinad_monitor.data.pairs import (
    LANGUAGE,
    MISALIGNED,
    SLIPPED,
    SWAPPED,
    StemmedSide,
    plain_faults,
)
from fluinad_monitor.data.sides import SideLanguage, Usage, language_of_side
from fluinad_monitor.data.slips import slipped
from fluinad_monitor.metrics.lexicon import coverage
from fluinad_monitor.models import lexicon
from fluinad_monitor.models.encoder import Encoder
from fluinad_monitor.models.table import cosine
from fluinad_monitor.readers.training_text import TooLittleTextError
from fluinad_monitor.text.ragged import Array, ratio

SAMPLE_PAIRS = 100_000
LEAST_PAIRS = 100
_MAX_LINKS = 12_000_000
_FOLDS = 4
_PAIRS_TO_CALIBRATE = 10_000
_HARM = 5  # A misaligned pair is taken to do as much harm as so many sound ones do good.
_MOST_LOST = 0.07  # Of the sound pairs.

_encoder = cache(Encoder)


@dataclass(frozen=True)
class PairFilter:
    """A classifier of training pairs, which gives the reason to remove each bad one."""

    # For each fold: the source's, then the target's.
    lexicons: Sequence[tuple[lexicon.StemTable, lexicon.StemTable]]
    usual_ratio: float
    encoder: tuple[str, str] | None  # Its name and device, since each worker loads its own.
    usage: Usage
    languages: Sequence[SideLanguage | None]  # The source's, then the target's.
    weights: Array | None = None
    threshold: float = -np.inf
    doubtful: float = -np.inf  # The score that nine random pairs in ten are below.
    misaligned_share: float = 0  # An estimate, from the sample.

    def reasons(
        self, sources: Sequence[str], targets: Sequence[str], *, in_order: bool = False
    ) -> Array:
        """Why each pair should go, or an empty string. Only pairs `in_order` can have slipped."""
        source, target = StemmedSide.of(sources), StemmedSide.of(targets)
        reasons = _faults(source, target, self.usage, self.languages)
        rows = np.flatnonzero((reasons == "") & _have_words(source, target))

        def score(these: Array, those: Array) -> Array:
            return np.asarray(self.evidence(source[these], target[those]) @ self.weights)

        if len(rows):
            scores = np.full(len(reasons), np.nan)
            scores[rows] = score(rows, rows)
            reasons[scores <= self.threshold] = MISALIGNED
            if in_order:
                is_open = (reasons == "") | (reasons == MISALIGNED)
                reasons[slipped(scores, scores <= self.doubtful, score) & is_open] = SLIPPED
        return reasons

    def bad_share(self, sources: Sequence[str], targets: Sequence[str]) -> float:
        """Estimate the share of pairs that are not sound, whether or not each can be told."""
        source, target = StemmedSide.of(sources), StemmedSide.of(targets)
        plain = float((_faults(source, target, self.usage, self.languages) != "").mean())
        return plain + (1 - plain) * self.misaligned_share

    def evidence(self, source: StemmedSide, target: StemmedSide) -> Array:
        """The classifier's features, a row for each pair: lexicon coverage, lengths and cosine."""
        counts, folds = np.zeros((2, len(source.text), 2)), target.folds(len(self.lexicons))
        for fold, (of_source, of_target) in enumerate(self.lexicons):
            rows = np.flatnonzero(folds == fold)
            counts[0, rows] = coverage(target.stems[rows], source.stems[rows], of_target, of_source)
            counts[1, rows] = coverage(source.stems[rows], target.stems[rows], of_source, of_target)
        explained, known = np.moveaxis(counts, -1, 0)
        columns = [*ratio(explained, known), *ratio(explained, np.sqrt(known)), *np.sqrt(known)]
        columns.append(np.abs(target.size - source.size - self.usual_ratio))
        if self.encoder:
            encode = _encoder(*self.encoder).encode
            columns.append(cosine(encode(source.text), encode(target.text)))
        return np.column_stack(columns)


def _faults(
    source: StemmedSide, target: StemmedSide, usage: Usage, languages: Sequence[SideLanguage | None]
) -> Array:
    """The reason to remove each pair, of the reasons that need no lexicon."""
    reasons = plain_faults(source, target, usage.is_translated)
    reasons[(reasons == "") & usage.are_swapped(source, target)] = SWAPPED
    for place, (side, language) in enumerate(zip((source, target), languages, strict=True)):
        if language:
            shares = usage.unusual_share(side, place)
            for row in np.flatnonzero((reasons == "") & language.may_be_other(shares)):
                if language.is_other(side.text[row], shares[row]):
                    reasons[row] = LANGUAGE
    return reasons


def _have_words(source: StemmedSide, target: StemmedSide) -> Array:
    """A pair of nothing but marks, such as `* * *`, gives no evidence, and stays."""
    either: Array = source.stems.lengths + target.stems.lengths > 0
    return either


def fit_filter(
    sources: Sequence[str],
    targets: Sequence[str],
    seed: int,
    encoder: tuple[str, str] | None = None,
) -> PairFilter:
    """Train the classifier of bad training pairs on a corpus sample that is in random order."""
    from sklearn.linear_model import LogisticRegression

    source, target = StemmedSide.of(sources), StemmedSide.of(targets)
    links, usage = source.stems.lengths * target.stems.lengths, Usage.of(source, target)
    sound = np.flatnonzero(_faults(source, target, usage, [None, None]) == "")
    languages = [language_of_side(side[sound].text, sources) for side in (source, target)]
    rows = np.flatnonzero((_faults(source, target, usage, languages) == "") & (links > 0))
    rows = rows[np.cumsum(links[rows]) <= _MAX_LINKS]
    source, target = source[rows], target[rows]
    different = len(set(target.text))
    if different < LEAST_PAIRS:
        raise TooLittleTextError(
            f"there are {different} different translated pairs; finding the misaligned ones takes "
            f"at least {LEAST_PAIRS}"
        )
    folds, lexicons = target.folds(_FOLDS), []
    for fold in range(_FOLDS):
        theirs, ours = (side.stems[np.flatnonzero(folds != fold)] for side in (source, target))
        lexicons.append((lexicon.estimate(theirs, ours), lexicon.estimate(ours, theirs)))
    pair_filter = PairFilter(
        lexicons, float(np.median(target.size - source.size)), encoder, usage, languages
    )

    rows = np.arange(min(len(rows), _PAIRS_TO_CALIBRATE))
    source, target = source[rows], target[rows]
    real = pair_filter.evidence(source, target)
    decoys = pair_filter.evidence(source[_partners(source, folds[rows], seed)], target)
    is_real = np.arange(2 * len(rows)) < len(rows)
    weights = LogisticRegression(max_iter=1_000).fit(np.vstack([real, decoys]), is_real).coef_[0]
    return _calibrated(replace(pair_filter, weights=weights), real @ weights, decoys @ weights)


def _partners(source: StemmedSide, folds: Array, seed: int) -> Array:
    """Another row of the same fold for each; for half of them, one of about the same length."""
    random = np.random.RandomState(seed)
    by_length = random.rand(len(folds)) < 0.5
    place = np.where(by_length, source.size, 0) + random.rand(len(folds)) / 4
    order = np.lexsort((place, by_length, folds))
    partners: Array = np.empty_like(order)
    partners[order] = np.roll(order, 1)
    return partners


def _calibrated(pair_filter: PairFilter, real: Array, decoys: Array) -> PairFilter:
    """Set the threshold where removing more pairs would do more harm than good.

    The corpus is a mixture of sound pairs and of pairs like the decoys, whose share shows among the
    lowest scores.
    """
    caught = np.linspace(0.01, 0.99, 99)
    levels = np.quantile(decoys, caught)
    removed = np.searchsorted(np.sort(real), levels, "right") / len(real)
    share = float(min((removed / caught)[caught >= 0.25].min(), 0.99))
    lost = np.maximum(removed - share * caught, 0)
    gain = np.where(lost <= _MOST_LOST * (1 - share), _HARM * share * caught - lost, -1)
    best = gain.argmax()
    threshold = levels[best] if gain[best] > 0 else -np.inf
    return replace(
        pair_filter,
        threshold=threshold,
        doubtful=float(np.quantile(decoys, 0.9)),
        misaligned_share=share,
    )
