"""How much of an output is said again, which a language model does not notice."""

import re

import numpy as np

from fluinad_monitor.metrics.metric import Columns, Metric, Score, Segments
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.text.ragged import Array, Ragged, ratio, repeats
from fluinad_monitor.text.scripts import is_spelt_out

_STUTTER = re.compile(r"(.{1,20}?)\1{4,}")
_SHORTEST_STUTTER = 10  # In characters; twice that without letters, as in a large round number.
_LETTERS_OF_TWO_WORDS = 8


def _pieces(token: str) -> list[str]:
    """A token that loops, taken apart. Any other is one piece.

    >>> _pieces("runningingingingingi"), _pieces("bananas")
    (['runn', 'ing', 'ing', 'ing', 'ing', 'ing', 'i'], ['bananas'])
    """

    def apart(run: re.Match[str]) -> str:
        if len(run[0]) < _SHORTEST_STUTTER * (1 if any(map(str.isalpha, run[1])) else 2):
            return run[0]
        return f" {run[1]}" * (len(run[0]) // len(run[1])) + " "

    return _STUTTER.sub(apart, token).split()


def _loops(token: str) -> bool:
    return len(token) >= _SHORTEST_STUTTER and len(_pieces(token)) > 1


def _count(units: list[str], order: int) -> tuple[int, int]:
    ngrams = list(zip(*(units[start:] for start in range(order)), strict=False))
    return len(ngrams) - len(set(ngrams)), len(ngrams)


@feature
def _bigrams(sentences: Sentences) -> Array:
    """How many of each sentence's word pairs have already occurred in it, and how many it has."""
    tokens = sentences.tokens
    types, ids = sentences.interned.types, sentences.interned.ids.values
    pairs = Ragged(np.roll(ids, 1) * len(types) + ids, tokens.lengths).where(tokens.positions > 0)
    counts = np.column_stack([repeats(pairs), pairs.lengths])

    for row in sentences.interned.rows_with(_loops):
        counts[row] = _count([p for token in sentences.words[row] for p in _pieces(token)], 2)
    by_character = sentences.models.pipeline.tokenizer == "char"
    for row, text in enumerate(sentences.text):
        may_be = by_character or not text.isascii()
        if may_be and is_spelt_out(sentences.words[row], by_character=by_character):
            counts[row] = _count(sentences.words[row], _LETTERS_OF_TWO_WORDS)
    return counts


def excess_repeats(segments: Segments) -> Array:
    """The output's repeated bigrams, beyond as many as a reference has."""
    ours, *others = (_bigrams(s)[:, 0] for s in (segments.output, *segments.references))
    excess: Array = np.maximum(ours - np.max([0 * ours, *others], axis=0), 0)
    return excess


def _compute(segments: Segments) -> Columns:
    return {"repetition": ratio(excess_repeats(segments), _bigrams(segments.output)[:, 1])}


REPETITION = Metric([Score("repetition", higher_is_better=False)], _compute)
