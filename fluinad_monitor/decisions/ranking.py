"""Ordering checkpoints by an error rate, among those that translate about as well as the best."""

import math
from collections.abc import Container, Sequence

from fluinad_monitor.decisions.forgetting_in_runs import forgotten_points
from fluinad_monitor.decisions.guards import is_junk, translates
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.result import is_fluent, rate_of
from fluinad_monitor.labels import JUDGE_RATE
from fluinad_monitor.labels.fi import FI
from fluinad_monitor.options import SelectPolicy

NEVER_USABLE = 201  # Less a chrF++ of up to 100, this is still above any percentage.
_BEST_OF_JUNK = 98


def quality(record: Record) -> float:
    """Give a checkpoint's BLEU, or a substitute for it, to rank by besides its error rate.

    Without references it is percent adequate, which blank or broken lines also lower.
    """
    if record.result.bleu is None or record.is_ranked_by_folded_bleu:
        return _folded_quality(record)
    return record.result.bleu


def _folded_quality(record: Record) -> float:
    result = record.result
    return 100 - result.inadequate_percent if result.bleu_folded is None else result.bleu_folded


def can_be_ranked(record: Record, rate: str) -> bool:
    """Whether a checkpoint has a value for the error rate named `rate`, or that rate is FI."""
    return rate == FI.name or rate_of(record.result, rate) is not None


def percent(record: Record, rate: str) -> float:
    """Give a checkpoint's error rate in percent, using percent inadequate if FI is not reported."""
    assert can_be_ranked(record, rate), "records without this rate are left out first"
    measured = rate_of(record.result, rate)
    return measured.percent if measured else record.result.inadequate_percent


def candidates(records: Sequence[Record], policy: SelectPolicy) -> list[Record]:
    """List the trained checkpoints that have the error rate to rank by, and forgot little enough.

    The policy names the rate, and the limits on forgetting.
    """
    allowed = [r for r in records if r.checkpoint != PARENT and can_be_ranked(r, policy.rate)]
    for name, limit in policy.max_forgetting.items():
        rises = forgotten_points(records, name)
        allowed = [r for r in allowed if rises.get(r.checkpoint, float("inf")) <= limit + 1e-9]
    return allowed


def rank(allowed: Sequence[Record], policy: SelectPolicy) -> list[Record]:
    """Order the checkpoints near the best BLEU by their error rate, and then by BLEU.

    Only fluent ones are ranked, if any are fluent. Where a judge's score is the rate, that decides
    over BLEU, and there is no margin.
    """
    allowed = [record for record in allowed if not is_junk(record.result)] or allowed
    margin = math.inf if policy.rate == JUDGE_RATE.name else policy.margin
    floor = max(map(quality, allowed), default=0) - margin
    close = [record for record in allowed if quality(record) >= floor]
    close = [record for record in close if is_fluent(record.result)] or close
    return sorted(close, key=lambda r: (percent(r, policy.rate), -quality(r), -r.checkpoint))


def standings(records: Sequence[Record], policy: SelectPolicy) -> list[Record]:
    """Rank a run's eligible checkpoints near the best BLEU by error rate, even deleted ones."""
    return rank(candidates(records, policy), policy)


def standings_among(
    records: Sequence[Record], policy: SelectPolicy, with_weights: Container[int]
) -> list[Record]:
    """Rank the eligible checkpoints that still have weights by error rate, and then by BLEU.

    If none of those is near the best BLEU, they are ranked among themselves.
    """
    allowed = candidates(records, policy)
    ideal = [record for record in rank(allowed, policy) if record.checkpoint in with_weights]
    return ideal or rank([r for r in allowed if r.checkpoint in with_weights], policy)


def contenders(ranked: Sequence[Record], policy: SelectPolicy) -> list[Record]:
    """List the checkpoints whose weights are most worth keeping, the current choice first.

    As the best BLEU rises, the choice passes along the checkpoints that nothing beats on both rate
    and BLEU. The last of those stays in the margin longest, so it is kept before the middle ones.
    """
    front: list[Record] = []
    for record in ranked:
        if not front or quality(record) > quality(front[-1]):
            front.append(record)
    return list(dict.fromkeys((*front[:1], *front[-1:], *front, *ranked)))[: policy.keep]


def guarded_rate(
    records: Sequence[Record], policy: SelectPolicy, bleu_points: float = 1e5
) -> float:
    """Give the last checkpoint's error rate in a form that is safe for a trainer to minimise.

    A checkpoint that is disfluent, mostly inadequate, or that selection would pass over, scores
    above 100, and lower as its chrF++ grows. So it never beats a usable one, yet warm-up still
    counts as progress. Among those, one that translates beats any that does not.
    Ties go to BLEU, of which `bleu_points` weigh as much as one point of the rate. Both scores are
    the folded ones, which every record has, since the trainer compares this with values it stored.
    """
    last, chrf = records[-1], records[-1].result.chrf_folded or 0
    if not translates(last.result):
        return NEVER_USABLE - min(chrf, _BEST_OF_JUNK)
    if last in standings(records, policy) and is_fluent(last.result):
        return percent(last, policy.rate) + (100 - _folded_quality(last)) / bleu_points
    return NEVER_USABLE - (_BEST_OF_JUNK + 1) - chrf / 100
