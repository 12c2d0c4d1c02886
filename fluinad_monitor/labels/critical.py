"""Critical errors: all that would mislead a reader, whether or not it reads well."""

import numpy as np

from fluinad_monitor.labels.checks import CHECKS
from fluinad_monitor.labels.checks.check import DOUBT, Finding, sure
from fluinad_monitor.labels.label import Label, Verdicts
from fluinad_monitor.labels.support import why_no_test
from fluinad_monitor.text.ragged import Array, objects

NO_PROFILE = (
    "fluency and unrelated output can be judged only by models of other text; `fluinad fit` makes "
    "a --profile"
)


def _evidence(verdicts: Verdicts) -> Array:
    """Each segment's findings and doubts, from every check that can run."""
    found: list[list[Finding]] = [[] for _ in range(len(verdicts.scores.output))]
    for check in CHECKS:
        is_slow = check.model and check.model.name in verdicts.scores.models.slow
        if not (check.why_off(verdicts) or (is_slow and not verdicts.with_slow)):
            for some, more in zip(found, check.find(verdicts), strict=True):
                some += more and [one for one in more if not _is_said(one, some)]
    return objects(found)


def _is_said(one: Finding, earlier: list[Finding]) -> bool:
    """A swapped country is also a swapped name, and is reported once."""
    return bool(one["words"]) and any(set(one["words"]) <= set(e["words"]) for e in earlier)


def findings(verdicts: Verdicts) -> Array:
    return objects([some and sure(some) for some in verdicts.once(_evidence)])


def doubts(verdicts: Verdicts) -> Array:
    """How many checks saw something in each segment that was too little for a finding."""
    return np.array([some.count(DOUBT) for some in verdicts.once(_evidence)], int)


def checks_off(verdicts: Verdicts) -> dict[str, str]:
    """The kinds of error that are not looked for, and why not."""
    obstacles = [(check.kinds, check.why_off(verdicts)) for check in CHECKS]
    if verdicts.standard.adequacy:
        obstacles.append((["unrelated"], why_no_test(verdicts)))
    else:
        obstacles.append((["fi"], NO_PROFILE))
    return {kind: why for kinds, why in obstacles if why for kind in kinds}


def has_fault(verdicts: Verdicts) -> Array:
    """Whether each output is blank, unrelated, looping or a copy."""
    is_blank = verdicts.scores.output.tokens.lengths == 0
    faulty: Array = np.any([is_blank, *map(verdicts.once, verdicts.faults)], axis=0)
    return faulty


def _critical(verdicts: Verdicts) -> Array:
    has_finding = np.fromiter(map(bool, verdicts.once(findings)), bool)
    critical: Array = has_finding | verdicts.once(has_fault)
    return critical


CRITICAL = Label("critical", "critical", _critical)
