"""A sentence or a clause that the output has no counterpart of.

The output must be too short for its reference and for its source. The words only say where.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from fluinad_monitor.checks.check import DOUBT, Check, Finding, finding, plain_prose
from fluinad_monitor.checks.counterparts import counterparts
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.metric import Segments
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.languages import LANGUAGES
from fluinad_monitor.text.language_codes import script_of
from fluinad_monitor.text.length import sentence_count, size
from fluinad_monitor.text.ragged import Array
from fluinad_monitor.text.scripts import SYLLABIC, has_syllables
from fluinad_monitor.text.terms import as_written

CUT_OFF = "the decoder cut the output off at its length limit"
_CLAUSE_MARKS = frozenset(",;:.!?–—。、،।؟")
_MOST_CLAUSES = 40
_LONGEST_QUOTE = 60  # In tokens.
_LEAST_LETTERS = 14  # Fewer that are missing make no clause.
_PARAGRAPH = 250  # In letters.
_DOUBTFUL = 1.5
_BROKEN = 0.5  # What counts against a gap that is no whole clauses, as a share of its length.
_LARGE_GAP = 0.25  # Of the words that can be traced.


class _Shortness(NamedTuple):
    """What makes an output short. Lengths vary by the square root of their size, as Gale and
    Church (1993) found, so all but the first are in units of that."""

    share: float  # Of the length that is due.
    alone: float
    in_paragraph: float  # There the same shortfall is more letters.
    with_gap: float  # Where a run of words has no counterparts, and there are fewer clauses.
    with_fewer_sentences: float


_AGAINST_BOTH = _Shortness(0.88, 3.1, 2.0, 2.5, 1.5)
_AGAINST_ONE = _Shortness(0.66, 4.2, 4.2, 2.8, 2.5)


@feature
def sizes(sentences: Sentences) -> Array:
    return np.fromiter(map(size, plain_prose(sentences)), float, len(sentences))


@feature
def _in_syllables(sentences: Sentences) -> Array:
    return np.fromiter(map(has_syllables, sentences.text), bool, len(sentences))


def size_due(scores: Segments) -> Array:
    """The least that a reference or the source would have a translation be."""
    lengths = [sizes(side) for side in scores.references]
    if scores.has_source:
        languages = scores.models[LANGUAGES]
        # The profile's ratio says nothing about a source in quite another script.
        is_usual = _in_syllables(scores.source) == (
            script_of(languages.source.code or "") in SYLLABIC
        )
        lengths.append(sizes(scores.source) * np.where(is_usual, languages.length_ratio, 1))
    due: Array = np.maximum(np.min(lengths, axis=0), 1)
    return due


def _find(labelling: Labelling) -> list[list[Finding]]:
    scores = labelling.scores
    ours, due = sizes(scores.output), scores.once(size_due)
    is_short = (due - ours > _DOUBTFUL * np.sqrt(due)) | (scores.output.is_cut_off & (ours < due))
    found: list[list[Finding]] = [[] for _ in ours]
    for row in np.flatnonzero(is_short):
        found[row] = _judged(scores, row, ours[row], due[row])
    return found


def _judged(scores: Segments, row: int, written: float, due: float) -> list[Finding]:
    output, models = scores.output, scores.sides[1:]
    limits = _AGAINST_BOTH if len(models) > 1 else _AGAINST_ONE
    shortfall, is_cut_off = (due - written) / due**0.5, output.is_cut_off[row]
    has_fewer = sentence_count(output.text[row]) < min(sentence_count(m.text[row]) for m in models)
    if written > (_AGAINST_BOTH if has_fewer else limits).share * due and not is_cut_off:
        return [DOUBT]
    least, with_gap = _least_shortfalls(scores, row, written, due, limits, has_fewer=has_fewer)
    is_certain = shortfall >= least or not written or is_cut_off
    if not is_certain and shortfall < with_gap:
        return [DOUBT]
    missing = 1 - written / due
    gap = _Gap(scores, models[0], row, missing)
    if not is_certain and gap.share <= _LARGE_GAP:
        return [DOUBT]
    # The source's words are named too where there is something to go by.
    last = _Gap(scores, models[-1], row, missing) if len(models) > 1 else gap
    named = [last, gap] if has_fewer or last.share > _LARGE_GAP else [gap]
    found = finding("omission", [], filter(None, (one.words for one in named)))
    return [{**found, "note": CUT_OFF} if is_cut_off else found]


def _least_shortfalls(
    scores: Segments, row: int, written: float, due: float, limits: _Shortness, *, has_fewer: bool
) -> tuple[float, float]:
    """The shortfall that proves an omission by itself, and that which does so beside a gap.

    `has_fewer` says that the output has fewer sentences than any reference and the source.
    """
    if has_fewer:
        return limits.with_fewer_sentences, limits.with_fewer_sentences
    if due - written < _LEAST_LETTERS:
        return np.inf, np.inf
    least = limits.in_paragraph if due > _PARAGRAPH else limits.alone
    if _marks(scores.output, row) < min(_marks(side, row) for side in scores.sides[1:]):
        return least, min(least, limits.with_gap)
    return least, least


def _marks(side: Sentences, row: int) -> int:
    return sum(word in _CLAUSE_MARKS for word in side.words[row][:-1])


class _Gap:
    """The part of a reference or source that best accounts for what an output lacks."""

    def __init__(self, scores: Segments, side: Sentences, row: int, missing: float) -> None:
        words, is_source = side.words[row], side.role == "source"
        links, (_, telling) = counterparts(
            scores.models, scores.output.words[row], words, is_source=is_source
        )
        letters = np.array([size(word) for word in words], float)
        # The letters of each word without a counterpart speak for a gap, and the others against.
        evidence = np.cumsum([0, *letters * telling * np.where(links.any(axis=0), -1.5, 1)])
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
            misfit = abs(lengths[end] - lengths[start] - wanted) + _BROKEN * wanted * (
                span in spans and span not in clauses
            )
            return evidence[end] - evidence[start] - misfit / 2, start

        start, end = max(spans + clauses, key=fit)
        self.share = float(evidence[end] - evidence[start]) / max(letters @ telling, 1)
        self.words = as_written(words[start:end][:_LONGEST_QUOTE], side.text[row])


OMISSION = Check(["omission"], _find)
