"""Which words of an output answer to which words of its reference or its source."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fluinad_monitor.models.kind import Models
from fluinad_monitor.models.lexicon import LEXICON, stem_keys
from fluinad_monitor.text.length import size
from fluinad_monitor.text.ragged import Array
from fluinad_monitor.text.scripts import has_ideographs
from fluinad_monitor.text.terms import bare

_SHARED_START = 4
_LEAST_PROBABILITY = 0.1
_LEAST_COUNT = 3  # In the training text, for the lexicon to know a word.
_MOST_FREQUENCY = 0.004  # A commoner word is a function word.
_SHORTEST_CONTENT = 4


class Counterparts(NamedTuple):
    """A rough word alignment between an output and its reference or its source."""

    links: Array  # A matrix, with a row for each word of the output and a column for the other's.
    # For each side, the words whose lack of a link is evidence: a translation would give them one.
    telling: tuple[Array, Array]


def is_content(word: str) -> bool:
    """Whether a word is likely to carry meaning of its own, to go by its length alone."""
    return word.isalnum() and (
        size(word) >= _SHORTEST_CONTENT or word.isdigit() or has_ideographs(word)
    )


def counterparts(
    models: Models, output: Sequence[str], other: Sequence[str], *, is_source: bool
) -> Counterparts:
    """Roughly align the words of an output with those of its reference or its source.

    Words are linked by their first letters, and across languages by the lexicon too.
    """
    ours, theirs = (
        np.array([bare(word)[:_SHARED_START] for word in side], str) for side in (output, other)
    )
    links = ours[:, None] == theirs
    content = [np.fromiter(map(is_content, side), bool, len(side)) for side in (output, other)]
    if not is_source:
        return Counterparts(links, (content[0], content[1]))
    copied = [content[0] & links.any(axis=1), content[1] & links.any(axis=0)]
    if LEXICON not in models:
        return Counterparts(links, (copied[0], copied[1]))
    target, source = (models[LEXICON][side] for side in ("target", "source"))
    here, there = target.places(stem_keys(output)), source.places(stem_keys(other))
    rows, columns = np.repeat(here, len(there)), np.tile(there, len(here))
    chance = np.maximum(target.probability(rows, columns), source.probability(columns, rows))
    links |= chance.reshape(links.shape) >= _LEAST_PROBABILITY
    known = [
        (places >= 0)
        & (side.counts[places] >= _LEAST_COUNT)
        & (side.counts[places] <= max(_MOST_FREQUENCY * side.counts.sum(), 30))
        for side, places in ((target, here), (source, there))
    ]
    return Counterparts(
        links, (copied[0] | content[0] & known[0], copied[1] | content[1] & known[1])
    )
