"""The rules that end training. They read only the history, so a resumed run decides alike.

A rule fires when its evidence holds at `patience` checkpoints in a row. Evidence pools each
segment's labels over a stretch of checkpoints, since single ones are too noisy for a slow trend.
"""

from collections.abc import Callable, Sequence

import numpy as np

from fluinad_monitor.history.record import Record
from fluinad_monitor.metrics.significance import p_value_of_excess
from fluinad_monitor.options import StopPolicy
from fluinad_monitor.policies.guards import after_warmup, is_fluent
from fluinad_monitor.text.ragged import Array

STRETCH = 5  # The checkpoints that are averaged into "its best".
TREND_SPAN = 3  # In multiples of the patience: more patience notices slower progress.
# Both levels favour training on: a hint of progress counts, and a rise must be plain. The rise is
# measured from the lowest of many stretches, which chance alone puts too low.
IMPROVEMENT_LEVEL = 0.2
RISE_LEVEL = 0.005

Flags = Callable[[int], Array]


def stop_reason(records: Sequence[Record], flags: Flags, policy: StopPolicy) -> str | None:
    """Why training should end at the last record, or None."""
    ready = after_warmup(records, policy.warmup)
    recent = ready[-policy.patience :]
    if len(recent) < policy.patience or not all(is_fluent(record.result) for record in recent):
        return None
    usable = [record for record in ready if is_fluent(record.result)]
    # The more telling reason comes first: FI that has risen has also stopped improving.
    for name, rule in (("target", _target), ("risen", _risen), ("plateau", _plateau)):
        if name in policy.rules and (reason := rule(usable, flags, policy)):
            return f"{name}: {reason}"
    return None


def _target(records: list[Record], flags: Flags, policy: StopPolicy) -> str | None:
    assert policy.target is not None
    if any(record.result.fi_high >= policy.target for record in records[-policy.patience :]):
        return None
    return f"FI's whole 95% interval has been under {policy.target:g}% for {_span(policy)}"


def _risen(records: list[Record], flags: Flags, policy: StopPolicy) -> str | None:
    earlier, recent = records[: -policy.patience], records[-policy.patience :]
    if not earlier:
        return None
    width = min(STRETCH, len(earlier))
    rates = np.convolve([r.result.fi_percent for r in earlier], np.ones(width) / width, "valid")
    best = earlier[int(rates.argmin()) :][:width]
    baseline = _labels(best, flags).mean(axis=0)
    if any(p_value_of_excess(now - baseline) > RISE_LEVEL for now in _labels(recent, flags)):
        return None
    return (
        f"FI, now {recent[-1].result.fi_percent:.1f}%, has been significantly above its best "
        f"({rates.min():.1f}% up to checkpoint {best[-1].checkpoint}) for {_span(policy)}"
    )


def _plateau(records: list[Record], flags: Flags, policy: StopPolicy) -> str | None:
    if len(records) < 2 * policy.patience:
        return None
    for end in range(len(records) - policy.patience + 1, len(records) + 1):
        window = records[:end][-TREND_SPAN * policy.patience :]
        time = np.arange(len(window)) - (len(window) - 1) / 2
        falls = -time @ _labels(window, flags)  # Each segment's downward slope, up to a factor.
        if p_value_of_excess(falls) < IMPROVEMENT_LEVEL:
            return None
    return f"FI, now {records[-1].result.fi_percent:.1f}%, has not improved for {_span(policy)}"


def _labels(records: list[Record], flags: Flags) -> Array:
    return np.array([flags(record.checkpoint) for record in records], float)


def _span(policy: StopPolicy) -> str:
    return f"{policy.patience} checkpoint{'s' if policy.patience > 1 else ''}"
