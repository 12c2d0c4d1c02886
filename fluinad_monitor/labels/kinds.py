"""The likely kind of each error, in a word or two."""

import numpy as np

from fluinad_monitor.labels.evidence import has_finding
from fluinad_monitor.labels.support import is_unsupported
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.text.ragged import Array

HARMLESS = ("reworded", "unchecked")
KINDS = ("source copied", "looping", "content dropped", "content added", "unrelated", *HARMLESS)


def kinds(labelling: Labelling) -> Array:
    """Name each segment's likely kind of translation error, or give None if nothing is wrong.

    A segment gets the first of `KINDS` that fits it.
    The last two are inadequate and not critical: the source bears the output out, or the test is
    too weak to accuse it.
    """
    scores, thresholds = labelling.scores, labelling.standard.thresholds
    is_blank = scores.output.tokens.lengths == 0
    if "inadequate" in labelling.labels:
        inadequate, wrong = labelling["inadequate"], labelling.once(is_unsupported)
    else:
        inadequate, wrong = is_blank, is_blank | labelling["unrelated"]
    wrong = wrong | (inadequate & has_finding(labelling, "omission"))
    dropped, added = is_blank, np.zeros_like(wrong)
    if "bvss" in scores:
        # One side is covered better than chance would have it, and better than the other side is.
        system, reference = scores["bvss_system"], scores["bvss_reference"]
        dropped = dropped | (system > np.maximum(reference, thresholds["bvss_system"]))
        added = reference > np.maximum(system, thresholds["bvss_reference"])
    tests = [labelling["copied"], labelling["looping"], wrong & dropped, wrong & added, wrong]
    tests += [inadequate & bool(scores.references), inadequate]
    first_fit = np.select(tests, range(len(KINDS)), len(KINDS))
    return np.array([*KINDS, None], object).take(first_fit)
