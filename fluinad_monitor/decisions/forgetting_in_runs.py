"""How much each checkpoint of a run has forgotten of a further dev set."""

from collections.abc import Mapping, Sequence

from fluinad_monitor.decisions.forgetting import Forgetting, forgetting_between
from fluinad_monitor.decisions.guards import is_junk, translates
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.result import Result


def forgetting_by_checkpoint(records: Sequence[Record], name: str) -> dict[int, Forgetting]:
    """Find each checkpoint's largest loss in any score or error rate on the dev set `name`.

    The result is empty if no checkpoint has usable translations of that dev set.
    """
    results = {r.checkpoint: r.dev_sets[name] for r in records if name in r.dev_sets}
    baseline = _baseline(results)
    if not baseline:
        return {}
    return {number: forgetting_between(baseline, result) for number, result in results.items()}


def forgotten_points(records: Sequence[Record], name: str) -> dict[int, float]:
    """Give, for each checkpoint, how many points of quality it has lost on the dev set `name`."""
    return {n: loss.points for n, loss in forgetting_by_checkpoint(records, name).items()}


def _baseline(results: Mapping[int, Result]) -> Result | None:
    """The parent, or else the first checkpoint that translates the set. Never junk."""
    sound = {checkpoint: result for checkpoint, result in results.items() if not is_junk(result)}
    first = (result for n, result in sound.items() if n == PARENT or translates(result))
    return next(first, min(sound.values(), key=lambda r: r.inadequate_percent, default=None))
