"""Output that has nothing to do with what it should say, found without a profile."""

import numpy as np
import regex

from fluinad_monitor.checks.omission import sizes
from fluinad_monitor.labels.degeneration import repeats_source
from fluinad_monitor.labels.evidence import has_evidence, has_finding
from fluinad_monitor.metrics.label import Label, Labelling
from fluinad_monitor.metrics.metric import Prominence, Segments
from fluinad_monitor.models.languages import LANGUAGES
from fluinad_monitor.models.overlap import overlap_in, pieces_of
from fluinad_monitor.text.ragged import Array

# An output's overlap with its reference must be under a multiple of the chance level. The multiple
# grows with the letters of the longer of the two, since a short sentence can be reworded entirely.
_LETTERS, _MULTIPLES = (30, 55, 130), (0, 0.7, 1.25)
_CLEARLY_RELATED_CHRF = 40  # Most outputs pass it, and are spared the slower measure.
_CONTAINED = 0.6  # With this much of one side in the other, content was dropped or added.
_CLOSER_TO_SOURCE = 0.1  # The lead over the reference, in overlap with the source, that clears.
# No translation has more letters than this multiple of its original's, and this many more.
_MOST_GROWTH, _SPARE_LETTERS = 2.5, 20
_ACRONYM = regex.compile(r"\b\p{Lu}{3,6}\b")
_SPELT_OUT = 2  # The further letters that each letter of an acronym is allowed.


def _unrelated(labelling: Labelling) -> Array:
    """Whether each output shares no more with its references than chance gives, or is invented."""
    scores = labelling.scores
    unrelated: Array = labelling.once(is_invented).copy()
    if scores.references:
        is_explained = labelling.once(_has_other_cause) | has_evidence(labelling, "language")
        suspects = (scores["chrf"] < _CLEARLY_RELATED_CHRF) & ~is_explained
        for row in np.flatnonzero(suspects):
            unrelated[row] |= shares_only_by_chance(scores, row)
    return unrelated


def is_invented(labelling: Labelling) -> Array:
    """Whether each output is far longer than any translation of its source or references."""
    scores = labelling.scores
    lengths = [sizes(reference) for reference in scores.references]
    if scores.has_source:
        lengths.append(sizes(scores.source) * max(scores.models[LANGUAGES].length_ratio, 1))
    excess = sizes(scores.output) - (_MOST_GROWTH * np.max(lengths, axis=0) + _SPARE_LETTERS)
    invented: Array = (excess > 0) & ~labelling.once(_has_other_cause)
    for row in np.flatnonzero(invented):
        initials = max(len("".join(_ACRONYM.findall(side.text[row]))) for side in scores.sides[1:])
        invented[row] = excess[row] > _MOST_GROWTH * _SPELT_OUT * initials
    return invented


def _has_other_cause(labelling: Labelling) -> Array:
    """Whether each output is blank, a chat model's own talk, a loop or a copy."""
    is_blank = labelling.scores.output.tokens.lengths == 0
    is_talk = has_finding(labelling, "chatter", "refusal")
    causes = [is_blank, is_talk, labelling["looping"], labelling.once(repeats_source)]
    has_cause: Array = np.any(causes, axis=0)
    return has_cause


def shares_only_by_chance(scores: Segments, row: int) -> bool:
    """Whether an output shares no more wording with its references than a random sentence.

    One that is closer to its source than a reference is has a bad reference, and is cleared.
    """
    overlap, output = overlap_in(scores.models), pieces_of(scores.output.plain[row])
    references = [pieces_of(side.plain[row]) for side in scores.references]
    for side, reference in zip(scores.references, references, strict=True):
        letters = max(sizes(scores.output)[row], sizes(side)[row])
        shared = overlap.shared(output, reference)
        limit = overlap.chance * np.interp(letters, _LETTERS, _MULTIPLES)
        if shared.cosine >= limit or shared.of_shorter >= _CONTAINED:
            return False
    if not scores.has_source:
        return True
    source = pieces_of(scores.source.plain[row])
    expected = min(overlap.shared(reference, source).cosine for reference in references)
    return overlap.shared(output, source).cosine < expected + _CLOSER_TO_SOURCE


# With a profile, `inadequate` is the fault that stands for unrelated output.
UNRELATED = Label(
    "unrelated",
    "unrelated",
    _unrelated,
    Prominence.SUMMARY,
    is_error_rate=False,
    is_fault=True,
    applies=lambda labelling: not labelling.standard.adequacy,
)
