"""How much worse a run has become on a further dev set."""

from collections.abc import Mapping, Sequence

from fluinad_monitor.runs.guards import is_fluent, is_junk, translates
from fluinad_monitor.runs.record import PARENT, Record
from fluinad_monitor.scoring.result import Result, rate_of

FORGOTTEN_POINTS = 5  # A rise that is worth a word.


def forgetting(records: Sequence[Record], name: str, rate: str) -> dict[int, float]:
    """Each checkpoint's rise over the baseline, in points: of `rate` or of inadequate output.

    The greater counts, because what is forgotten often stops being fluent, and so leaves FI.
    """
    results = {r.checkpoint: r.dev_sets[name] for r in records if name in r.dev_sets}
    if not (baseline := _baseline(results)):
        return {}
    rises = {}
    for checkpoint, result in results.items():
        rises[checkpoint] = result.inadequate_percent - baseline.inadequate_percent
        then, now = rate_of(baseline, rate), rate_of(result, rate)
        if then and now and is_fluent(baseline):  # Else its rate understates its errors.
            rises[checkpoint] = max(rises[checkpoint], now.percent - then.percent)
    return rises


def _baseline(results: Mapping[int, Result]) -> Result | None:
    """The parent, or else the first checkpoint that translates the set. Never junk."""
    sound = {checkpoint: result for checkpoint, result in results.items() if not is_junk(result)}
    first = (result for n, result in sound.items() if n == PARENT or translates(result))
    return next(first, min(sound.values(), key=lambda r: r.inadequate_percent, default=None))
