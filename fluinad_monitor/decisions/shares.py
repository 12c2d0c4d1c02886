"""How much of its parent to mix into a model.

One decode of 500 segments gives BLEU to about half a point, which is as much as a tenth more of the
parent costs. So the share is read from the trend through all that were tried, and not from any one.
"""

import math
from collections.abc import Mapping

import numpy as np

from fluinad_monitor.decisions.forgetting import Forgetting, losses_between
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
_STANDARD_ERRORS = 1.645  # A one-sided test at 5%.

Tried = Mapping[float, Record]  # By the parent's share, from 0.


def has_forgotten(record: Record, parent: Record) -> bool:
    """Whether a model has lost enough on an old dev set to make mixing in its parent worthwhile."""
    return any(
        loss.points > max(_WORTH_BLENDING, _noise(loss, before.segments))
        for name, before in parent.dev_sets.items()
        if name in record.dev_sets
        for loss in losses_between(before, record.dev_sets[name])
    )


def _noise(loss: Forgetting, segments: int) -> float:
    """The rise in an error rate that chance can give: a few segments are a point of a small set.

    Blending costs BLEU on the new domain, which such a rise does not justify.
    """
    if not loss.is_rate:
        return 0
    errors = (loss.before + loss.after) / 100 * segments
    return _STANDARD_ERRORS * 100 * math.sqrt(errors) / max(segments, 1)


def trend(tried: Tried) -> tuple[float, float]:
    """Fit a line to the BLEU of tried blends, against the squared share of parent weights in each.

    BLEU falls in that way around any optimum.

    Returns the BLEU with no parent, and its fall for each unit of the squared share.
    """
    shares = [share for share in tried if share <= _MOST_BY_TREND]
    slope, bleu_at_zero = np.polyfit(
        np.square(shares), [quality(tried[share]) for share in shares], 1
    )
    return float(bleu_at_zero), -float(slope)


def wanted_share(tried: Tried, parent: Record, rival: Record, policy: SelectPolicy) -> float:
    """Estimate the best fraction of the parent's weights to mix into a fine-tuned model.

    It may be a share that has not been tried.

    It is the largest that costs no more BLEU than `BUDGET`, or else the least that keeps forgetting
    within the policy's limits.
    """
    bleu_at_zero, fall = trend(tried)
    floor = min(quality(rival), bleu_at_zero) - BUDGET
    share = float(
        _GRID[(bleu_at_zero - fall * _GRID**2 >= floor) & (_GRID <= _MOST_BY_TREND)].max()
    )
    nearest = min(tried, key=lambda other: abs(other - share))
    share = nearest if abs(nearest - share) < _NEAR else share
    allowed = candidates([parent, *tried.values()], policy)
    beyond = [other for other in tried if other >= share and tried[other] not in allowed]
    if not beyond:
        return share
    # Forgetting falls as the share grows, down to none for the parent itself.
    least, shares = min(max(beyond) + _STEP, 1), sorted(tried)
    for name, limit in policy.max_forgetting.items():
        rises = forgotten_points([parent, *tried.values()], name)
        curve = np.interp(
            _GRID, [*shares, 1], [*(rises.get(tried[s].checkpoint, 100) for s in shares), 0]
        )
        least = max(least, float(_GRID[curve <= limit].min(initial=_GRID[-1])))
    return min(
        [round(least, 2), *(other for other in tried if max(beyond) < other < least + _STEP)]
    )


def choose(
    tried: Tried, parent: Record | None, rival: Record, policy: SelectPolicy
) -> float | None:
    """Pick the best tried fraction of parent weights to mix in, or None if all forget too much.

    If the model has forgotten, that is the allowed share nearest to `wanted_share`. Otherwise the
    main dev set decides.
    """
    allowed = candidates([*filter(None, [parent]), *tried.values()], policy)
    shares = {record: share for share, record in tried.items() if record in allowed}
    if not (allowed and parent and has_forgotten(tried[0], parent)):  # The main set decides.
        return next((shares[record] for record in rank(allowed, policy)), None)
    wanted = wanted_share(tried, parent, rival, policy)
    return min(shares.values(), key=lambda share: abs(share - wanted))
