"""Noticing output whose lines stand beside the wrong references.

A bad model's lines are unlike their references too. What tells the two apart is that a misplaced
line has one clear match elsewhere, and that no two lines have the same one.
"""

import numpy as np
from scipy import sparse

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.batch import ScoredBatch
from fluinad_monitor.evaluation.result import Result
from fluinad_monitor.evaluation.significance import p_value_of_excess
from fluinad_monitor.text.keys import is_word
from fluinad_monitor.text.ragged import Array, Ragged, joined

OUT_OF_STEP = "these lines do not line up"
_SHARE_TO_REFUSE = 0.02
WINDOW = 50_000  # Lines are looked for among this many, so that memory stays level.
_LEAST_LINES = 4
_LEVEL = 1e-4
_LINES_TO_TEST = 300
_LOOK_BACK = 20
_NEAR = 10
_LEAD = 1.5  # How many times as similar as any other reference a clear match is.
_IN_A_ROW = 0.2  # The share of neighbours whose matches are neighbours too, in a shifted file.
_ALIKE = 0.3  # The cosine that a clear match has at least.
_LOW_CHRF = 25  # It stands in for the adequacy test where there is no profile.
_SAME = 0.999
_MATCHED = 0.15  # The share of lines with a clear match of their own, in a reordered one.


class Alignment:
    """Detects, batch by batch, output lines that are shifted against their reference lines."""

    def __init__(self) -> None:
        self._window: list[tuple[Ragged, Ragged, Array, Array]] = []
        self._found: list[str] = []
        self._in_window = 0  # The size of the misplaced stretch, in the window that has its start.
        self._flagged_later = 0

    def add(self, scored: ScoredBatch) -> None:
        """Take in the next batch of the file."""
        columns = scored.columns
        flags = columns["inadequate"] if "inadequate" in columns else columns["chrf"] < _LOW_CHRF
        if self._found:
            self._flagged_later += int(flags.sum())
        else:
            self._window.append((scored.output, scored.sides[0], flags, scored.lines))
        if sum(len(part[0]) for part in self._window) >= WINDOW:
            self.warnings()

    @property
    def lines_out_of_step(self) -> int:
        """About how many lines are misplaced. Past the first window, it is all that look wrong."""
        return self._in_window + self._flagged_later if self.warnings() else 0

    def warnings(self) -> list[str]:
        """Test the lines that were added, and return the warning if they are out of step."""
        if self._window:
            outputs, references, flags, lines = zip(*self._window, strict=True)
            self._window, numbers = [], np.concatenate(lines)
            is_wrong = np.concatenate(flags)
            rows = misplaced(joined(outputs), joined(references), is_wrong)
            if rows:
                start, stop = _heaviest_stretch(np.where(is_wrong, 1, -1))
                self._in_window = stop - start
                first, output_line, reference_line = numbers[list(rows)]
                self._found = [
                    f"{OUT_OF_STEP}, from line {first} on: the outputs match other references far "
                    f"better than their own (output line {output_line} matches reference line "
                    f"{reference_line}), and so count as errors"
                ]
        return self._found


def misalignment_in(result: Result) -> str | None:
    """Return a result's warning that output and reference lines are out of step, or None."""
    return next((warning for warning in result.warnings if warning.startswith(OUT_OF_STEP)), None)


def refuse_misaligned(result: Result, name: object) -> None:
    """Raise if too many output lines are out of step with the references to compare the system."""
    if result.out_of_step >= _SHARE_TO_REFUSE * result.segments:
        raise FluinadError(
            f"{name} cannot be compared, since {misalignment_in(result)}; put the lines "
            "back in step"
        )


def misplaced(output: Ragged, reference: Ragged, inadequate: Array) -> tuple[int, int, int] | None:
    """Find a stretch of output lines that match other lines' references better than their own.

    Returns the first row that is out of place, and as an example a row and where it belongs.
    """
    start, stop = _heaviest_stretch(np.where(inadequate, 1, -1))
    if stop - start < _LEAST_LINES:
        return None
    rows = np.arange(max(start - _LOOK_BACK, 0), min(stop, start + _LINES_TO_TEST))
    similarity, tested = _similarity(output[rows], reference), rows[-1] + 1 - start

    def along(offset: int) -> Array:
        places = np.clip(rows + offset, 0, len(reference) - 1)
        diagonal: Array = similarity[np.arange(len(rows)), places]
        return diagonal

    best, top, in_own_row = similarity.argmax(axis=1), similarity.max(axis=1), along(0)
    elsewhere = top > _LEAD * in_own_row
    in_a_row = elsewhere[:-1] & elsewhere[1:] & (np.diff(best) == 1)
    # A weak model's best matches are scattered, but a small shift still shows on the whole.
    near = {offset: along(offset)[-tested:].mean() for offset in range(-_NEAR, _NEAR + 1)}
    offset, runner_up = sorted(near, key=near.__getitem__)[:-3:-1]
    gains = (along(offset) - along(runner_up))[-tested:]
    is_shifted = (
        offset and p_value_of_excess(gains) < _LEVEL and near[offset] > _LEAD * near[runner_up]
    )
    if not is_shifted and in_a_row.sum() >= max(_LEAST_LINES - 1, _IN_A_ROW * tested):
        offset, is_shifted = (best - rows)[in_a_row.argmax()], True
    if is_shifted:
        first = rows[_heaviest_stretch(along(offset) - in_own_row)[0]]
        return first, first, np.clip(first + offset, 0, len(reference) - 1)

    clear = elsewhere & _has_clear_match(similarity)
    matched = len(set(best[clear & (rows >= start)]))
    if matched < 2 * _LEAST_LINES:
        return None
    # In formulaic text, any sentence finds a match about as often as the references do.
    others = _similarity(reference[rows[-tested:]], reference)
    others[others > _SAME] = 0
    if matched < _MATCHED * tested + len(set(others.argmax(axis=1)[_has_clear_match(others)])):
        return None
    in_place = (in_own_row == top) & (top > 0)
    first = _heaviest_stretch(np.where(in_place, -_LEAST_LINES, 1))[0]
    example = first + clear[first:].argmax()
    return rows[first], rows[example], best[example]


def _has_clear_match(similarity: Array) -> Array:
    """Whether each row's best match is far ahead of the rest, not counting its copies."""
    top = similarity.max(axis=1)
    second = np.where(similarity < top[:, None], similarity, 0).max(axis=1)
    clear: Array = top > np.maximum(_LEAD * second, _ALIKE)
    return clear


def _heaviest_stretch(weights: Array) -> tuple[int, int]:
    """The slice with the greatest sum; of equal ones, the shortest."""
    sums = np.concatenate([[0], np.cumsum(weights)])
    stop = int((sums - np.minimum.accumulate(sums)).argmax())
    return stop - int(sums[stop::-1].argmin()), stop


def _similarity(output: Ragged, reference: Ragged) -> Array:
    """The cosine of each output with each reference, over words and word pairs by their rarity."""
    words = joined((output, reference))
    words = words.where(is_word(words.values))
    follows = words.positions > 0
    pairs = (np.roll(words.values, 1) * 31 + (words.values >> 1))[follows]
    types, columns = np.unique(np.concatenate([words.values, pairs]), return_inverse=True)
    cells = np.concatenate([words.rows, words.rows[follows]]), columns
    holds = sparse.csr_matrix((np.ones(len(columns), bool), cells), (len(words), len(types) + 1))
    rarity = np.log((len(reference) + 2) / (holds[len(output) :].getnnz(axis=0) + 1))
    weights = holds.astype(np.float32) @ sparse.diags(rarity.astype(np.float32))
    lengths = np.sqrt(np.asarray(weights.power(2).sum(axis=1)).ravel())
    unit = sparse.diags(1 / np.maximum(lengths, 1e-6)) @ weights
    return np.asarray((unit[: len(output)] @ unit[len(output) :].T).toarray())
