"""How much an output repeats itself, which a language model does not notice."""

import re
from itertools import chain, groupby

import numpy as np

from fluinad_monitor.metrics.metric import Columns, Metric, Score, Segments
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.text.keys import is_word
from fluinad_monitor.text.ragged import Array, Ragged, ratio, repeats
from fluinad_monitor.text.scripts import has_unspaced, is_spelt_out

_STUTTER = re.compile(r"(.{1,20}?)\1{4,}")
_SHORTEST_STUTTER = 10  # In characters. Without letters, as in a round number, it is twice that.
_LETTERS_OF_TWO_WORDS = 8
_SYLLABLES_OF_TWO_WORDS = 4
_LONGEST_ELLIPSIS = 12  # In marks. Chinese writes one as six dots.


def _pieces(token: str) -> list[str]:
    """Take a token that repeats itself apart. Any other token is one piece.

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
    """How many n-grams of this order have already occurred, and how many there are in all."""
    ngrams = list(zip(*(units[start:] for start in range(order)), strict=False))
    return len(ngrams) - len(set(ngrams)), len(ngrams)


@feature
def _bigrams(sentences: Sentences) -> Array:
    """How many of each sentence's word pairs have already occurred in it, and how many it has."""
    tokens = sentences.tokens
    types, ids = sentences.interned.types, sentences.interned.ids.values
    # A row of dots or of exclamation marks is one mark, unless it runs on.
    is_same_mark = (np.roll(ids, 1) == ids) & (tokens.positions > 0) & ~is_word(tokens.values)
    is_same_mark &= _run_lengths(is_same_mark) < _LONGEST_ELLIPSIS
    pairs = Ragged(np.roll(ids, 1) * len(types) + ids, tokens.lengths)
    pairs = pairs.where((tokens.positions > 0) & ~is_same_mark)
    counts = np.column_stack([repeats(pairs), pairs.lengths])

    for row in sentences.interned.rows_with(_loops):
        counts[row] = _count(
            [piece for token in sentences.words[row] for piece in _pieces(token)], 2
        )
    models = sentences.models
    pipeline = models.source_pipeline if sentences.role == "source" else models.pipeline
    by_character = pipeline.tokenizer == "char"
    for row in range(len(sentences)) if by_character else sentences.spaced.rows_with(has_unspaced):
        words = sentences.words[row]
        if is_spelt_out(words, by_character=by_character):
            counts[row] = _count(words, _LETTERS_OF_TWO_WORDS)
        elif not any(len(word) > 1 and has_unspaced(word) for word in words):
            counts[row] = _count(_with_single_marks(words), _SYLLABLES_OF_TWO_WORDS)
    return counts


def _run_lengths(flags: Array) -> Array:
    """For each flag that is set, how many are set in its unbroken run."""
    runs = np.cumsum(~flags)
    lengths: Array = np.bincount(runs, flags)[runs]
    return lengths


def _with_single_marks(tokens: list[str]) -> list[str]:
    runs = (list(run) for _, run in groupby(tokens))
    kept = (run if run[0].isalnum() or len(run) > _LONGEST_ELLIPSIS else run[:1] for run in runs)
    return list(chain.from_iterable(kept))


def repeated_share(sentences: Sentences) -> Array:
    """The share of each sentence's word bigrams that repeat an earlier one in the sentence."""
    return ratio(*_bigrams(sentences).T)


def excess_repeats(segments: Segments) -> Array:
    """Count how many more repeated word bigrams each output has than any of its references."""
    ours, *others = (_bigrams(side)[:, 0] for side in (segments.output, *segments.references))
    excess: Array = np.maximum(ours - np.max([0 * ours, *others], axis=0), 0)
    return excess


def _compute(segments: Segments) -> Columns:
    return {"repetition": ratio(excess_repeats(segments), _bigrams(segments.output)[:, 1])}


REPETITION = Metric([Score("repetition", higher_is_better=False)], _compute)
