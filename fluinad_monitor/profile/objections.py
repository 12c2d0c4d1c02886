"""Trying the checks on the user's own references, which people translated.

A check that objects to many of them, given their sources, is unfit for that text. Subtitles are
condensed, for example, and a shop's prices are localised.
"""

import math
from collections import Counter
from collections.abc import Sequence

from fluinad_monitor.checks import CHECKS
from fluinad_monitor.labels import LABELS
from fluinad_monitor.labels.evidence import findings
from fluinad_monitor.metrics import measure
from fluinad_monitor.metrics.label import Labelling, Standard
from fluinad_monitor.metrics.sentences import Sentences
from fluinad_monitor.models.kind import Models

_MOST_PAIRS = 1_000
_LEAST_PAIRS = 30
_MOST_OBJECTIONS = 0.04  # The share of the references that a fit check may object to.


def objections(models: Models, pairs: Sequence[tuple[str, str]]) -> dict[str, float]:
    """The percentage of human translations that the checks flag, for each kind of error.

    It is 0 where that is not significantly many. Too few pairs give no figures at all.
    """
    distinct = [pair for pair in dict.fromkeys(pairs) if all(map(str.strip, pair))][:_MOST_PAIRS]
    if len(distinct) < _LEAST_PAIRS:
        return {}
    sources, targets = zip(*distinct, strict=True)
    output, source = (
        Sentences.read(models, "output", targets),
        Sentences.read(models, "source", sources),
    )
    scores = measure(output, source=source, with_slow=False)
    labelling = Labelling(LABELS, scores, Standard("", (), {}, {}), with_slow=False)
    counts = Counter(
        kind
        for of_segment in findings(labelling)
        for kind in {finding["kind"] for finding in of_segment}
    )
    return {
        kind: 100 * counts[kind] / len(distinct) if _are_many(counts[kind], len(distinct)) else 0
        for check in CHECKS
        for kind in check.kinds
    }


def _are_many(count: int, total: int) -> bool:
    """Whether the lower end of the 95% interval is over the limit. A count's root varies by 0.5."""
    return math.sqrt(count) - 1 > math.sqrt(_MOST_OBJECTIONS * total)
