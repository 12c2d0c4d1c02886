"""Stretches of a corpus in which one side has slipped by a line against the other."""

from collections.abc import Callable

import numpy as np

from fluinad_monitor.text.ragged import Array

_WINDOW = 7
_DOUBTFUL_SHARE = 0.4
_MARGIN = 10  # Lines on each side of a doubtful place.
_MOST_GAIN = 4  # In log-odds, so that no single pair makes a stretch.
_COST_OF_AN_END = 7


def slipped(scores: Array, is_doubtful: Array, score: Callable[[Array, Array], Array]) -> Array:
    """Flag the pairs in stretches of a corpus where sources and targets are off by one line.

    `score` tells how well some sources go with some targets. In running text a neighbour often fits
    as well as the right line, but not line after line.
    """
    count = len(scores)
    is_dense = _around(is_doubtful, _WINDOW // 2) >= _DOUBTFUL_SHARE * _WINDOW
    rows = np.flatnonzero(_around(is_dense, _MARGIN) > 0)
    has_slipped = np.zeros(count, bool)
    for shift in (-1, 1):
        inside = rows[(rows + shift >= 0) & (rows + shift < count)]
        gains = np.full(count, -float(_MOST_GAIN))
        if len(inside):
            better = score(inside + shift, inside) - scores[inside]
            gains[inside] = np.clip(np.nan_to_num(better), -_MOST_GAIN, _MOST_GAIN)
            has_slipped |= _best_stretches(gains)
    return has_slipped


def _around(flags: Array, reach: int) -> Array:
    sums = np.convolve(flags.astype(int), np.ones(2 * reach + 1, int))
    return sums[reach : reach + len(flags)]


def _best_stretches(gains: Array) -> Array:
    """Viterbi's path through two states: in step, and slipped."""
    outside, within, stays = 0.0, -np.inf, []
    for gain in gains.tolist():
        leaving, entering = within - _COST_OF_AN_END, outside - _COST_OF_AN_END
        stays.append((outside >= leaving, within >= entering))
        outside, within = max(outside, leaving), max(within, entering) + gain
    is_within, path = within - _COST_OF_AN_END > outside, []
    for stay in reversed(stays):
        path.append(is_within)
        is_within = is_within if stay[int(is_within)] else not is_within
    return np.array(path[::-1], bool)
