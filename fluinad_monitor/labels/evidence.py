"""What the checks find in each segment, and what they only doubt."""

import numpy as np

from fluinad_monitor.checks import CHECKS
from fluinad_monitor.checks.check import DOUBT, Finding, sure
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.text.ragged import Array, objects


def _evidence(labelling: Labelling) -> Array:
    """Each segment's findings and doubts, from every check that can run."""
    found: list[list[Finding]] = [[] for _ in range(len(labelling.scores.output))]
    for check in CHECKS:
        is_slow = check.model and check.model.name in labelling.scores.models.slow
        if not (check.why_off(labelling) or (is_slow and not labelling.with_slow)):
            for some, more in zip(found, check.find(labelling), strict=True):
                some += more and [one for one in more if not _is_said(one, some)]
    return objects(found)


def _is_said(one: Finding, earlier: list[Finding]) -> bool:
    """A swapped country is also a swapped name, and is reported once."""
    return bool(one["words"]) and any(set(one["words"]) <= set(e["words"]) for e in earlier)


def findings(labelling: Labelling) -> Array:
    return objects([some and sure(some) for some in labelling.once(_evidence)])


def has_finding(labelling: Labelling, *kinds: str) -> Array:
    """Whether each segment has a finding of any of these kinds."""
    each = labelling.once(findings)
    return np.array([any(found["kind"] in kinds for found in own) for own in each], bool)


def doubts(labelling: Labelling) -> Array:
    """How many checks saw something in each segment that was too little for a finding."""
    return np.array([some.count(DOUBT) for some in labelling.once(_evidence)], int)
