"""Whether an inadequate output is wrong, or only worded unlike its reference."""

import numpy as np

from fluinad_monitor.checks.counterparts import counterparts
from fluinad_monitor.labels.unrelated import is_invented, shares_only_by_chance
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.metric import Segments
from fluinad_monitor.text.length import size
from fluinad_monitor.text.ragged import Array

# Without references, a test that fails more of the right translations than this accuses nothing.
MAX_FALSE_ALARMS = 2.0
# An output that does better than chance on any of these is related to its source or reference.
_SECOND_OPINIONS = ("encoder_source", "lexicon", "chrf")
_LEAST_KNOWN_WORDS = (4, 2)  # On each side, without references and with.
_LONG_REFERENCE = 35  # In letters.
_MOST_TRANSLATED = 0.25
ONLY_BY_LENGTH = "a translation counts as unrelated only if it is far longer than its source"


def is_unsupported(labelling: Labelling) -> Array:
    """Whether each output is blank, far too long, or unlike both its reference and source.

    That is: blank, invented, or inadequate and not cleared by its source.
    """
    scores = labelling.scores
    unsupported: Array = labelling["inadequate"].copy()
    if why_no_test(labelling):
        unsupported[:] = False
    elif scores.references:
        for test in filter(labelling.has_scale_for, _SECOND_OPINIONS):
            unsupported &= labelling.fails(test)
    if scores.has_source and not labelling.has_scale_for("encoder_source"):
        for row in np.flatnonzero(unsupported):
            unsupported[row] = _is_unlike_its_source(scores, row)
    unsupported |= labelling.once(is_invented) | (scores.output.tokens.lengths == 0)
    return unsupported


def _is_unlike_its_source(scores: Segments, row: int) -> bool:
    """Whether the lexicon links few of the output's words to the source's.

    It links some by chance, so that clears no output that plainly has nothing of its references.
    Where it does not know the words, a reference decides, if it is too long to be wholly reworded.
    """
    if scores.references and shares_only_by_chance(scores, row):
        return True
    words = scores.output.words[row], scores.source.words[row]
    links, telling = counterparts(scores.models, *words, is_source=True)
    linked = np.concatenate([links.any(axis=1)[telling[0]], links.any(axis=0)[telling[1]]])
    if min(map(np.count_nonzero, telling)) >= _LEAST_KNOWN_WORDS[bool(scores.references)]:
        return bool(linked.mean() <= _MOST_TRANSLATED)
    return any(size(side.text[row]) >= _LONG_REFERENCE for side in scores.references)


def why_no_test(labelling: Labelling) -> str | None:
    """Say why unrelated outputs cannot be detected reliably without references, or give None."""
    rate = max(labelling.standard.false_alarms.get(test, 0) for test in labelling.standard.adequacy)
    if labelling.scores.references or rate <= MAX_FALSE_ALARMS:
        return None
    return (
        f"without references, the profile's test would wrongly call {rate:.0f}% of right "
        f"translations unrelated, so {ONLY_BY_LENGTH}; give --ref"
    )
