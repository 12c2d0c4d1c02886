"""Two failures that a language model does not notice: loops, and a source copied through."""

import numpy as np

from fluinad_monitor.checks.untranslated import needs_translating
from fluinad_monitor.metrics.label import Label, Labelling
from fluinad_monitor.metrics.metric import Prominence
from fluinad_monitor.metrics.ngrams import clipped_matches
from fluinad_monitor.metrics.repetition import excess_repeats, repeated_share
from fluinad_monitor.text.keys import is_word
from fluinad_monitor.text.ragged import Array, Ragged, ratio

LOOP_SHARE = 0.25
LOOP_REPEATS = 2
_BEYOND_SOURCE = 0.2  # A loop's share of repeated word pairs is this much above its source's.
COPY_SHARE = 0.8


def _looping(labelling: Labelling) -> Array:
    """Whether each output repeats itself far more than its references and its source do."""
    scores = labelling.scores
    looping: Array = (scores["repetition"] >= LOOP_SHARE) & (excess_repeats(scores) >= LOOP_REPEATS)
    if scores.has_source and looping.any():  # A list or a refrain repeats itself in any language.
        looping &= repeated_share(scores.output) - repeated_share(scores.source) >= _BEYOND_SOURCE
    return looping


def _copied(labelling: Labelling) -> Array:
    """Whether each output copies a source that needed translating.

    `OK`, `%d MHz` and a list of names are rightly copied, whatever the reference does.
    """
    copied: Array = labelling.once(repeats_source).copy()
    for row in np.flatnonzero(copied):
        copied[row] = needs_translating(labelling.scores, row)
    return copied


def repeats_source(labelling: Labelling) -> Array:
    """Whether each output is nearly a copy of its source, while none of its references is."""
    scores = labelling.scores
    if not scores.has_source:
        return np.zeros(len(scores.output), bool)
    source = scores.source.tokens
    copied = _copies(scores.output.tokens, source)
    for reference in scores.references:  # A name or a formula is rightly copied.
        rows = np.flatnonzero(copied)
        copied[rows] = ~_copies(reference.tokens[rows], source[rows])
    return copied


def _copies(tokens: Ragged, source: Ragged) -> Array:
    """Whether nearly all of each sentence's words come straight from its source."""
    words = tokens.where(is_word(tokens.values))
    return ratio(clipped_matches(words, [source], 1)[:, 0], words.lengths) > COPY_SHARE


LOOPING = Label(
    "looping", "looping", _looping, Prominence.DETAIL, is_error_rate=False, is_fault=True, version=2
)
COPIED = Label(
    "copied",
    "source copied",
    _copied,
    prominence=None,
    is_error_rate=False,
    is_fault=True,
    version=4,
)
