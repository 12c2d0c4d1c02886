"""A sentence or a clause that is missing from the output.

Length decides: the output must be too short for its reference and for its source. The words are
mostly compared to say which part is missing.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fluinad_monitor.checks.check import Check, Finding, finding, finding_if, plain_prose
from fluinad_monitor.checks.counterparts import counterparts
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.metric import Segments
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.languages import LANGUAGES
from fluinad_monitor.text.interned import remembered
from fluinad_monitor.text.language_codes import script_of
from fluinad_monitor.text.length import sentence_count, size
from fluinad_monitor.text.pipeline import normalize
from fluinad_monitor.text.ragged import Array
from fluinad_monitor.text.scripts import SYLLABIC, has_syllables
from fluinad_monitor.text.terms import as_written

CUT_OFF = "the translation was cut off at the decoder's length limit"
_CLAUSE_MARKS = frozenset(",;:.!?–—。、،।؟")
_MOST_CLAUSES = 40
_LONGEST_QUOTE = 60  # In tokens.
_BROKEN = 0.5  # The penalty on a gap that is not whole clauses, as a share of its length.
_LARGE_GAP = 0.25  # Of the words that can be traced.


class _Shortness(NamedTuple):
    """One way in which an output is too short."""

    share: float  # It has at most this much of the length that is due.
    shortfall: float  # It lacks at least this much, in the units of `shortfall`.
    # A count, such as of sentences, that is lower for it than for every reference and the source.
    fewer: Callable[[str], int] | None = None
    gap: float = 0  # A run of the reference's words with so many letters has no counterparts.


def _clause_count(text: str) -> int:
    return sum(map(_CLAUSE_MARKS.__contains__, normalize(text).rstrip()[:-1]))


class _Tiers(NamedTuple):
    """The ways to be too short that make a finding, and those that make a hint."""

    findings: Sequence[_Shortness]
    hints: Sequence[_Shortness]


_AGAINST_BOTH = _Tiers(
    [
        _Shortness(0.75, 3.2),
        _Shortness(0.8, 2.8, _clause_count),
        _Shortness(0.88, 2, sentence_count),
        _Shortness(0.86, 2.2, gap=45),
    ],
    [_Shortness(0.85, 2.5), _Shortness(0.88, 1.5, sentence_count)],
)
_AGAINST_ONE = _Tiers(
    [_Shortness(0.6, 4.2), _Shortness(0.6, 2.5, sentence_count)],
    [
        _Shortness(0.7, 3.5),
        _Shortness(0.7, 2.8, _clause_count),
        _Shortness(0.8, 2.5, sentence_count),
    ],
)
_LEAST_SHORTFALL = 1.5
_word_size = remembered(size)


@feature
def sizes(sentences: Sentences) -> Array:
    """The length of each sentence in letters, not counting URLs, placeholders and tags."""
    return np.fromiter(map(size, plain_prose(sentences)), float, len(sentences))


@feature
def _in_syllables(sentences: Sentences) -> Array:
    return np.fromiter(map(has_syllables, sentences.text), bool, len(sentences))


def size_due(scores: Segments) -> Array:
    """Each translation's expected length in letters: the least its references or source imply.

    The witnesses are the references, and the source scaled by the languages' ratio of lengths.
    """
    lengths = [sizes(side) for side in scores.references]
    if scores.has_source:
        languages = scores.models[LANGUAGES]
        # The profile's ratio says nothing about a source in quite another script.
        script = script_of(languages.source.code or "")
        is_usual = (_in_syllables(scores.source) == (script in SYLLABIC)) | (not script)
        lengths.append(sizes(scores.source) * np.where(is_usual, languages.length_ratio, 1))
    due: Array = np.maximum(np.min(lengths, axis=0), 1)
    return due


def shortfall(scores: Segments) -> Array:
    """How much shorter than expected each output is, over the expected length's square root.

    The lengths of translations vary by that much, as Gale and Church (1993) found.
    """
    due = scores.once(size_due)
    lacking: Array = (due - sizes(scores.output)) / np.sqrt(due)
    return lacking


def _find(labelling: Labelling) -> list[list[Finding]]:
    scores = labelling.scores
    lacking = scores.once(shortfall)
    evidence: list[list[Finding]] = [[] for _ in lacking]
    is_short = (lacking > _LEAST_SHORTFALL) | (scores.output.is_cut_off & (lacking > 0))
    for row in np.flatnonzero(is_short):
        evidence[row] = _judged(scores, row)
    return evidence


def _judged(scores: Segments, row: int) -> list[Finding]:
    """The finding or hint for one output that is short, if it is short enough for either."""
    output, *witnesses = (side.text[row] for side in scores.sides)
    share = sizes(scores.output)[row] / scores.once(size_due)[row]

    def holds(way: _Shortness) -> bool:
        if share > way.share or scores.once(shortfall)[row] < way.shortfall:
            return False
        if way.gap:
            return _longest_gap(scores, row) >= way.gap
        return not way.fewer or way.fewer(output) < min(map(way.fewer, witnesses))

    tiers = _AGAINST_BOTH if len(witnesses) > 1 else _AGAINST_ONE
    is_cut_off = scores.output.is_cut_off[row]
    is_certain = is_cut_off or not share or any(map(holds, tiers.findings))
    if not (is_certain or any(map(holds, tiers.hints))):
        return []
    omission = finding("omission", [], _missing_words(scores, row, 1 - share))
    if is_cut_off:
        return [{**omission, "note": CUT_OFF}]
    return [finding_if(is_certain, omission)]


def _longest_gap(scores: Segments, row: int) -> float:
    """The length in letters of the longest stretch that the output lacks, of any reference.

    With several references, the one with the shortest such stretch counts.
    """
    by_reference = (_evidence_of_gaps(scores, side, row)[0] for side in scores.references)
    return min(float(np.max(sums - np.minimum.accumulate(sums))) for sums in by_reference)


def _evidence_of_gaps(scores: Segments, side: Sentences, row: int) -> tuple[Array, Array, float]:
    """Weigh which words of a reference or source the output lacks.

    Returns a running sum of the evidence, each word's letters, and the letters that can be traced.
    The letters of each word without a counterpart speak for a gap, and the others against.
    """
    words, is_source = side.words[row], side.role == "source"
    links, (_, telling) = counterparts(
        scores.models, scores.output.words[row], words, is_source=is_source
    )
    letters = np.fromiter(map(_word_size, words), float, len(words))
    sums = np.append(0, np.cumsum(letters * telling * np.where(links.any(axis=0), -1.5, 1)))
    return sums, letters, float(letters @ telling)


def _missing_words(scores: Segments, row: int, missing: float) -> list[str]:
    """Quote what the output lacks: from the reference, and from the source if that is clear."""
    first, last = scores.sides[1], scores.sides[-1]
    gaps = [_Gap(scores, first, row, missing)]
    if last is not first:
        gap = _Gap(scores, last, row, missing)
        has_fewer = sentence_count(scores.output.text[row]) < sentence_count(last.text[row])
        if has_fewer or gap.share > _LARGE_GAP:
            gaps.insert(0, gap)
    return [gap.words for gap in gaps if gap.words]


class _Gap:
    """The part of a reference or source that best accounts for what an output lacks."""

    def __init__(self, scores: Segments, side: Sentences, row: int, missing: float) -> None:
        words = side.words[row]
        evidence, letters, traceable = _evidence_of_gaps(scores, side, row)
        lengths = np.cumsum([0, *letters])
        wanted = missing * lengths[-1]
        ends = [n for n, word in enumerate(words, 1) if word in _CLAUSE_MARKS][:_MOST_CLAUSES]
        last = int(np.argmax(evidence - np.minimum.accumulate(evidence)))
        spans = [
            (min(int(np.searchsorted(lengths, lengths[-1] - wanted)), len(words)), len(words)),
            (int(last - np.argmin(evidence[last::-1])), last),
        ]
        clauses = list(combinations(sorted({0, *ends, len(words)}), 2))

        def fit(span: tuple[int, int]) -> tuple[float, int]:
            start, end = span
            misfit = abs(lengths[end] - lengths[start] - wanted)
            if span in spans and span not in clauses:
                misfit += _BROKEN * wanted
            return evidence[end] - evidence[start] - misfit / 2, start

        start, end = max(spans + clauses, key=fit)
        self.share = float(evidence[end] - evidence[start]) / max(traceable, 1)
        self.words = as_written(words[start:end][:_LONGEST_QUOTE], side.text[row])


OMISSION = Check(["omission"], _find, version=2)
