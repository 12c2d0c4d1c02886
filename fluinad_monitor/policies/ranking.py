"""Ordering checkpoints by FI among those that translate about as well as the best."""

from collections.abc import Sequence

from fluinad_monitor.history.record import PARENT, Record
from fluinad_monitor.options import SelectPolicy
from fluinad_monitor.policies.guards import is_fluent


def bleu(record: Record) -> float:
    return record.result.bleu or 0.0


def forgetting(records: Sequence[Record], name: str) -> dict[int, float]:
    """How many points FI on a further dev set has risen since it was first measured."""
    rates = {r.checkpoint: r.dev_sets[name].fi_percent for r in records if name in r.dev_sets}
    first = min(rates, default=PARENT)
    return {checkpoint: rate - rates[first] for checkpoint, rate in rates.items()}


def candidates(records: Sequence[Record], policy: SelectPolicy) -> list[Record]:
    """The trained checkpoints that are within the limits on forgetting."""
    allowed = [record for record in records if record.checkpoint != PARENT]
    for name, limit in policy.max_forgetting.items():
        rises = forgetting(records, name)
        allowed = [r for r in allowed if rises.get(r.checkpoint, float("inf")) <= limit + 1e-9]
    return allowed


def rank(allowed: Sequence[Record], margin: float) -> list[Record]:
    """Those within `margin` of the best BLEU, by FI and then BLEU; fluent ones only, if any are."""
    floor = max(map(bleu, allowed), default=0) - margin
    close = [record for record in allowed if bleu(record) >= floor]
    close = [record for record in close if is_fluent(record.result)] or close
    return sorted(close, key=lambda r: (r.result.fi_percent, -bleu(r), -r.checkpoint))


def standings(records: Sequence[Record], policy: SelectPolicy) -> list[Record]:
    """The policy's order of preference, whether or not the weights still exist."""
    return rank(candidates(records, policy), policy.margin)


def contenders(ranked: Sequence[Record], keep: int) -> list[Record]:
    """The `keep` checkpoints most worth their disk space, the current choice first.

    As the best BLEU rises, the choice passes along the checkpoints that nothing beats on both FI
    and BLEU. The last of those stays in the margin longest, so it is kept before the middle ones.
    """
    front: list[Record] = []
    for record in ranked:
        if not front or bleu(record) > bleu(front[-1]):
            front.append(record)
    ordered = {r.checkpoint: r for r in (*front[:1], *front[-1:], *front, *ranked)}
    return list(ordered.values())[:keep]


def guarded_fi(records: Sequence[Record], policy: SelectPolicy) -> float:
    """The last checkpoint's FI, in a form that is safe to minimise.

    A checkpoint that is disfluent, or that selection would pass over, scores above 100, and lower
    as its chrF++ grows. So it never beats a usable one, yet warm-up still counts as progress.
    """
    last = records[-1]
    eligible = {record.checkpoint for record in standings(records, policy)}
    if last.checkpoint in eligible and is_fluent(last.result):
        return last.result.fi_percent + (100 - bleu(last)) / 1e5  # Ties go to the higher BLEU.
    return 201 - (last.result.chrf or 0)
