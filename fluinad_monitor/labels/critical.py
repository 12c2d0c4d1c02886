"""Critical errors: all that would mislead a reader, whether or not it reads well."""

import numpy as np

from fluinad_monitor.labels.checks import CHECKS
from fluinad_monitor.labels.checks.check import Finding
from fluinad_monitor.labels.label import Label, Verdicts
from fluinad_monitor.text.ragged import Array, objects


def findings(verdicts: Verdicts) -> Array:
    """Each segment's list of findings, from every check that can run."""
    found: list[list[Finding]] = [[] for _ in range(len(verdicts.scores.output))]
    for check in CHECKS:
        if not check.why_off(verdicts):
            for some, more in zip(found, check.find(verdicts), strict=True):
                some += more
    return objects(found)


def checks_off(verdicts: Verdicts) -> dict[str, str]:
    """The kinds of finding that are not looked for, and why not."""
    obstacles = ((check, check.why_off(verdicts)) for check in CHECKS)
    return {kind: why for check, why in obstacles if why for kind in check.kinds}


def _critical(verdicts: Verdicts) -> Array:
    has_finding = np.fromiter(map(bool, verdicts.once(findings)), bool)
    critical: Array = np.any([has_finding, *(verdicts[name] for name in verdicts.faults)], axis=0)
    return critical


CRITICAL = Label("critical", "critical", _critical)
