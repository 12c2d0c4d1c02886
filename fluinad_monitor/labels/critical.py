"""Critical errors: those that nearly certainly mislead a reader, whether or not they read well."""

import numpy as np

from fluinad_monitor.checks import CHECKS
from fluinad_monitor.labels.evidence import findings
from fluinad_monitor.labels.support import ONLY_BY_LENGTH, why_no_test
from fluinad_monitor.metrics.label import Label, Labelling
from fluinad_monitor.text.ragged import Array

ONLY_WHAT_CHECKS_SEE = (
    "The critical rate counts only the errors that the checks can see, such as a wrong number. "
    "They miss most wrong choices of word."
)
NO_PROFILE = (
    "judging fluency needs a language model of your training text; make a profile with "
    "`fluinad fit`, and give it as --profile"
)
_NO_REFERENCES = f"without references or a profile, {ONLY_BY_LENGTH}; give --ref"


def checks_off(labelling: Labelling) -> dict[str, str]:
    """Map each kind of translation error that cannot be checked in a batch to the reason."""
    obstacles = [(check.kinds, check.why_off(labelling)) for check in CHECKS]
    if labelling.standard.adequacy:
        obstacles.append((["unrelated"], why_no_test(labelling)))
    else:
        obstacles.append((["fi"], NO_PROFILE))
        obstacles.append((["unrelated"], None if labelling.scores.references else _NO_REFERENCES))
    return {kind: why for kinds, why in obstacles if why for kind in kinds}


def has_fault(labelling: Labelling) -> Array:
    """Whether each output is blank, unrelated, looping or a copy of its source."""
    is_blank = labelling.scores.output.tokens.lengths == 0
    faulty: Array = np.any([is_blank, *map(labelling.once, labelling.faults)], axis=0)
    return faulty


def _critical(labelling: Labelling) -> Array:
    has_finding = np.fromiter(map(bool, labelling.once(findings)), bool)
    critical: Array = has_finding | labelling.once(has_fault)
    return critical


CRITICAL = Label("critical", "critical", _critical)
