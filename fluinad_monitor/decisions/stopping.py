"""The rules that end training. They read only records, so a resumed run decides alike.

A rule fires when its evidence holds at `patience` checkpoints in a row. Evidence pools each
segment's labels over a stretch of checkpoints, since single ones are too noisy for a slow trend.
"""

from collections.abc import Sequence

import numpy as np

from fluinad_monitor.decisions.guards import after_warmup
from fluinad_monitor.decisions.ranking import percent
from fluinad_monitor.decisions.wording import counted
from fluinad_monitor.evaluation.record import Record
from fluinad_monitor.evaluation.repeats import REPEATED
from fluinad_monitor.evaluation.result import is_fluent, rate_of
from fluinad_monitor.evaluation.significance import p_value_of_excess
from fluinad_monitor.labels import error_rate
from fluinad_monitor.options import StopPolicy
from fluinad_monitor.text.ragged import Array

STRETCH = 5  # The checkpoints that are averaged into "its best".
TREND_SPAN = 3  # In multiples of the patience: more patience notices slower progress.
# Both levels favour training on: a hint of progress counts, and a rise must be plain. The rise is
# measured from the lowest of many stretches, which chance alone puts too low.
IMPROVEMENT_LEVEL = 0.2
RISE_LEVEL = 0.005


def stop_reason(records: Sequence[Record], policy: StopPolicy) -> str | None:
    """Say why training should stop at the newest checkpoint, or return None if it should go on.

    The reason starts with the name of the rule that fired, and a colon.
    """
    if not policy.rules:
        return None
    ready = [r for r in after_warmup(records, policy.warmup) if policy.rate in r.flags]
    recent = ready[-policy.patience :]
    if len(recent) < policy.patience or not all(is_fluent(record.result) for record in recent):
        return None
    usable = [record for record in ready if is_fluent(record.result)]
    # The more telling reason comes first: a rate that has risen has also stopped improving.
    for name, rule in (("target", _target), ("risen", _risen), ("plateau", _plateau)):
        evidence = rule(usable, policy) if name in policy.rules else None
        if evidence:
            title, now = error_rate(policy.rate).title, percent(usable[-1], policy.rate)
            span = counted(policy.patience, "checkpoint")
            return f"{name}: the {title} rate, now {now:.1f}%, {evidence} for {span}"
    return None


def _target(records: list[Record], policy: StopPolicy) -> str | None:
    assert policy.target is not None
    rates = (rate_of(record.result, policy.rate) for record in records[-policy.patience :])
    if not all(rate and rate.high < policy.target for rate in rates):
        return None
    return f"has had its whole 95% interval under {policy.target:g}%"


def _risen(records: list[Record], policy: StopPolicy) -> str | None:
    earlier, recent = records[: -policy.patience], records[-policy.patience :]
    if not earlier:
        return None
    width = min(STRETCH, len(earlier))
    rates = np.convolve([percent(r, policy.rate) for r in earlier], np.ones(width) / width, "valid")
    best = earlier[int(rates.argmin()) :][:width]
    baseline = _labels(best, policy).mean(axis=0)
    if any(p_value_of_excess(now - baseline) > RISE_LEVEL for now in _labels(recent, policy)):
        return None
    return (
        f"has been significantly above its best ({rates.min():.1f}% up to checkpoint "
        f"{best[-1].checkpoint})"
    )


def _plateau(records: list[Record], policy: StopPolicy) -> str | None:
    if len(records) < 2 * policy.patience:
        return None
    for end in range(len(records) - policy.patience + 1, len(records) + 1):
        window = records[:end][-TREND_SPAN * policy.patience :]
        time = np.arange(len(window)) - (len(window) - 1) / 2
        falls = -time @ _labels(window, policy)  # Each segment's downward slope, up to a factor.
        if p_value_of_excess(falls) < IMPROVEMENT_LEVEL:
            return None
    return "has not improved"


def _labels(records: list[Record], policy: StopPolicy) -> Array:
    """A row of flags for each record, in which a segment that comes several times stands once."""
    labels = np.array([record.flags[policy.rate] for record in records], float)
    repeats = records[-1].flags.get(REPEATED)
    return labels if repeats is None else labels * ~repeats
