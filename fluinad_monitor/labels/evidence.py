"""What the checks find in each segment, sorted into findings and hints."""

from collections.abc import Container

import numpy as np

from fluinad_monitor.checks import CHECKS
from fluinad_monitor.checks.check import Finding, finding_if, sure
from fluinad_monitor.metrics.label import Label, Labelling
from fluinad_monitor.metrics.metric import Prominence
from fluinad_monitor.text.ragged import Array, objects


def _evidence(labelling: Labelling) -> Array:
    """Each segment's findings and hints, from every check that can run."""
    found: list[list[Finding]] = [[] for _ in range(len(labelling.scores.output))]
    for check in CHECKS:
        is_slow = check.model and check.model.name in labelling.scores.models.slow
        if not (check.why_off(labelling) or (is_slow and not labelling.with_slow)):
            for earlier, more in zip(found, check.find(labelling), strict=True):
                earlier += more
    unfit = labelling.standard.unfit_checks
    return objects([own and _sorted_out(own, unfit) for own in found])


def _sorted_out(evidence: list[Finding], unfit: Container[str]) -> list[Finding]:
    """Findings come first, and nothing is said twice: a swapped country is a swapped name too."""
    tiered = [finding_if(one["kind"] not in unfit, one) for one in evidence]
    kept: list[Finding] = []
    for one in sorted(tiered, key=lambda one: "is_hint" in one):
        words = set(one["words"])
        if not (words and any(words.issubset(earlier["words"]) for earlier in kept)):
            kept.append(one)
    return kept


def findings(labelling: Labelling) -> Array:
    return objects([sure(own) for own in labelling.once(_evidence)])


def hints(labelling: Labelling) -> Array:
    """Each segment's hints, in the form of findings."""
    each = labelling.once(_evidence)
    return objects([[_unmarked(one) for one in own if "is_hint" in one] for own in each])


def _unmarked(hint: Finding) -> Finding:
    plain = hint.copy()
    del plain["is_hint"]
    return plain


def has_evidence(labelling: Labelling, *kinds: str) -> Array:
    """Whether each segment has a finding or a hint of any of these kinds."""
    return _has_any(labelling.once(_evidence), kinds)


def has_finding(labelling: Labelling, *kinds: str) -> Array:
    """Whether each segment has a finding of any of these kinds."""
    return _has_any(labelling.once(findings), kinds)


def _has_any(evidence: Array, kinds: Container[str]) -> Array:
    return np.array(
        [bool(own) and any(one["kind"] in kinds for one in own) for own in evidence], bool
    )


HINTED = Label(
    "hinted",
    "with a hint",
    lambda labelling: np.fromiter(map(bool, labelling.once(hints)), bool),
    Prominence.DETAIL,
    is_error_rate=False,
    applies=lambda labelling: labelling.with_slow,
)
