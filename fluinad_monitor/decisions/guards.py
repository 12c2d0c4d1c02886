"""When a rate means something. A model that cannot write has 0% FI, and is no good."""

from collections.abc import Sequence

from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.result import Result, is_fluent

MAX_INADEQUATE_PERCENT = 50
_NARROW_POINTS = 3  # An interval within this says enough, however low the rate is.


def translates(result: Result) -> bool:
    """Whether at least half of a model's output is adequate."""
    return result.inadequate_percent <= MAX_INADEQUATE_PERCENT


def is_junk(result: Result) -> bool:
    """Whether a model's output is neither fluent nor adequate, as blank lines or word salad are."""
    return not (is_fluent(result) or translates(result))


def after_warmup(records: Sequence[Record], warmup: int) -> list[Record]:
    """Drop a run's early checkpoints, until the first whose output is fluent and mostly adequate.

    Before a model attends to its source it is fluent and wrong throughout, and FI is flat for that.
    """
    trained = [record for record in records if record.checkpoint != PARENT][warmup:]
    for place, record in enumerate(trained):
        if is_fluent(record.result) and translates(record.result):
            return trained[place:]
    return []


def is_resolved(result: Result) -> bool:
    """Whether a result has enough segments to tell its FI rate from half of that rate."""
    is_wide = result.fi_high - result.fi_low > max(result.fi_percent, _NARROW_POINTS)
    too_few_flags = is_fluent(result) and is_wide
    return result.segments >= 100 and not too_few_flags
