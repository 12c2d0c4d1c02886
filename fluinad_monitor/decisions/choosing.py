"""The one rule that says which weights to use. `select`, `release` and every view go by it.

The trainer's own best checkpoint stays the choice, unless a verdict speaks for other weights.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass

from fluinad_monitor.decisions.ranking import candidates, quality, standings_among
from fluinad_monitor.decisions.verdict import WORSE, Verdict
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.options import SelectPolicy

# From a candidate, a baseline, and how many candidates compete, to the verdict on the first.
Judge = Callable[[Record, Record, int], Verdict]


@dataclass(frozen=True)
class CheckpointChoice:
    """The checkpoint recommended for a run, with the rival checkpoints that were considered."""

    recommended: Record  # It is the parent if the best of the run is worse than that.
    best_trained: Record  # The best of the run's own checkpoints.
    lowest_rate: Record  # The first in the policy's ranking, among those that have weights.
    trainers_best: Record | None


def choose_checkpoint(
    records: Sequence[Record],
    policy: SelectPolicy,
    trainers_best: int | None,
    with_weights: Container[int],
    judge: Judge,
) -> CheckpointChoice | None:
    """Choose the checkpoint to use: the trainer's best, unless tests show another to be better.

    Returns None if no checkpoint can be ranked, or none is within the policy's limits.
    """
    allowed = candidates(records, policy)
    if not allowed:
        return None
    usable = [record for record in allowed if record.checkpoint in with_weights] or allowed
    ranked = standings_among(records, policy, {record.checkpoint for record in usable})
    default = next((r for r in records if r.checkpoint == trainers_best != PARENT), None)
    if default and default in usable:
        best = first_better(ranked[:1], default, judge) or default
    elif default and default in allowed:  # Its weights are lost.
        others = sorted(usable, key=quality, reverse=True)[: policy.keep]
        best = next(no_worse([*ranked, *others], default, judge), default)
    else:
        by_bleu = max(ranked, key=quality)
        best = next(no_worse(ranked, by_bleu, judge))
    parent = next((record for record in records if record.checkpoint == PARENT), None)
    recommended = best
    if parent and judge(best, parent, 1).word == WORSE:
        recommended = parent
    return CheckpointChoice(recommended, best, ranked[0], default)


def first_better(contenders: Sequence[Record], default: Record, judge: Judge) -> Record | None:
    """Find the first checkpoint with a significant gain over the checkpoint `default`, and no loss.

    A gain or a loss can be in any score or error rate.
    """
    others = [record for record in contenders if record is not default]
    for record in others:
        verdict = judge(record, default, len(others))
        if verdict.gains and not verdict.losses:
            return record
    return None


def no_worse(contenders: Sequence[Record], default: Record, judge: Judge) -> Iterator[Record]:
    """Yield the checkpoints that are in no score or error rate significantly worse than `default`.

    They keep their order.
    """
    return (
        record for record in contenders if record is default or not judge(record, default, 1).losses
    )
