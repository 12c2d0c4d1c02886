"""The likely kind of each error, in a word or two."""

import numpy as np

from fluinad_monitor.labels.label import Verdicts
from fluinad_monitor.text.ragged import Array

KINDS = ("source copied", "looping", "content dropped", "content added", "unrelated")


def kinds(verdicts: Verdicts) -> Array:
    """The first of KINDS that fits each segment, or None where nothing is wrong."""
    scores, thresholds = verdicts.scores, verdicts.standard.thresholds
    inadequate = verdicts["inadequate"]
    dropped = added = np.zeros_like(inadequate)
    if "bvss" in scores:
        # One side is covered better than chance would have it, and better than the other side is.
        system, reference = scores["bvss_system"], scores["bvss_reference"]
        dropped = system > np.maximum(reference, thresholds["bvss_system"])
        added = reference > np.maximum(system, thresholds["bvss_reference"])
    dropped = dropped | (scores["length"] == 0)
    tests = [verdicts["copied"], verdicts["looping"], inadequate & dropped, inadequate & added]
    first_fit = np.select([*tests, inadequate], range(len(KINDS)), len(KINDS))
    return np.array([*KINDS, None], object).take(first_fit)
