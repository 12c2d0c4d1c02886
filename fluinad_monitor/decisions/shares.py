"""How much of its parent to mix into a model.

One decode of 500 segments gives BLEU to about half a point, which is as much as a tenth more of the
parent costs. So the share is read from the trend through all that were tried, and not from any one.
"""

from collections.abc import Mapping

import numpy as np

from fluinad_monitor.decisions.forgetting import forgetting_between
from fluinad_monitor.decisions.forgetting_in_runs import forgotten_points
from fluinad_monitor.decisions.ranking import candidates, quality, rank
from fluinad_monitor.evaluation.record import Record
from fluinad_monitor.options import SelectPolicy

FIRST_SHARES = (0.15, 0.3)
BUDGET = 0.3  # The BLEU that may be given up against the rival, for forgetting less.
_GRID = np.arange(96) / 100
_MOST_BY_TREND = 0.5
_NEAR = 0.025  # A share that has been tried stands in for any that is so near.
_STEP = 0.05
_WORTH_BLENDING = 1  # In points of forgetting.

Tried = Mapping[float, Record]  # By the parent's share, from 0.


def has_forgotten(record: Record, parent: Record) -> bool:
    """Whether there is anything for the parent's share to win back."""
    return any(
        forgetting_between(before, record.dev_sets[name]).points > _WORTH_BLENDING
        for name, before in parent.dev_sets.items()
        if name in record.dev_sets
    )


def trend(tried: Tried) -> tuple[float, float]:
    """BLEU with no parent, and its fall by the share's square, as around any optimum."""
    shares = [share for share in tried if share <= _MOST_BY_TREND]
    slope, level = np.polyfit(np.square(shares), [quality(tried[one]) for one in shares], 1)
    return float(level), -float(slope)


def wanted_share(tried: Tried, parent: Record, rival: Record, policy: SelectPolicy) -> float:
    """The largest that keeps to the budget, or the least within the limits. It may be untried."""
    level, fall = trend(tried)
    floor = min(quality(rival), level) - BUDGET
    share = float(_GRID[(level - fall * _GRID**2 >= floor) & (_GRID <= _MOST_BY_TREND)].max())
    nearest = min(tried, key=lambda one: abs(one - share))
    share = nearest if abs(nearest - share) < _NEAR else share
    allowed = candidates([parent, *tried.values()], policy)
    if not (beyond := [one for one in tried if one >= share and tried[one] not in allowed]):
        return share
    # Forgetting falls as the share grows, down to none for the parent itself.
    least, shares = min(max(beyond) + _STEP, 1), sorted(tried)
    for name, limit in policy.max_forgetting.items():
        rises = forgotten_points([parent, *tried.values()], name)
        curve = np.interp(
            _GRID, [*shares, 1], [*(rises.get(tried[s].checkpoint, 100) for s in shares), 0]
        )
        least = max(least, float(_GRID[curve <= limit].min(initial=_GRID[-1])))
    return min([round(least, 2), *(one for one in tried if max(beyond) < one < least + _STEP)])


def choose(
    tried: Tried, parent: Record | None, rival: Record, policy: SelectPolicy
) -> float | None:
    """Of those within the limits, the nearest to what is wanted. None if there is none."""
    allowed = candidates([*filter(None, [parent]), *tried.values()], policy)
    shares = {record: share for share, record in tried.items() if record in allowed}
    if not (allowed and parent and has_forgotten(tried[0], parent)):  # The main set decides.
        return next((shares[record] for record in rank(allowed, policy)), None)
    wanted = wanted_share(tried, parent, rival, policy)
    return min(shares.values(), key=lambda share: abs(share - wanted))
