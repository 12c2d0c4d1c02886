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
    by_segment: list[list[Finding]] = [[] for _ in range(len(labelling.scores.output))]
    for check in CHECKS:
        is_slow = check.model and check.model.name in labelling.scores.models.slow
        if not (check.why_off(labelling) or (is_slow and not labelling.with_slow)):
            for earlier, more in zip(by_segment, check.find(labelling), strict=True):
                earlier += more
    unfit = labelling.standard.unfit_checks
    return objects([evidence and _sorted_out(evidence, unfit) for evidence in by_segment])


def _sorted_out(evidence: list[Finding], unfit: Container[str]) -> list[Finding]:
    """Turn unfit checks' findings into hints, put findings first, and drop repeats.

    A swapped country, for example, is also found as a swapped name.
    """
    tiered = [finding_if(item["kind"] not in unfit, item) for item in evidence]
    kept: list[Finding] = []
    for item in sorted(tiered, key=lambda item: "is_hint" in item):
        words = set(item["words"])
        if not (words and any(words.issubset(earlier["words"]) for earlier in kept)):
            kept.append(item)
    return kept


def findings(labelling: Labelling) -> Array:
    """List, for each segment, the nearly certain errors that the checks found.

    Any one of these findings makes the segment critical.
    """
    return objects([sure(evidence) for evidence in labelling.once(_evidence)])


def hints(labelling: Labelling) -> Array:
    """List, for each segment, the possible errors that the checks suspect but are not sure of.

    These hints have the same form as findings.
    """
    by_segment = labelling.once(_evidence)
    return objects(
        [[_unmarked(item) for item in evidence if "is_hint" in item] for evidence in by_segment]
    )


def _unmarked(hint: Finding) -> Finding:
    plain = hint.copy()
    del plain["is_hint"]
    return plain


def has_evidence(labelling: Labelling, *kinds: str) -> Array:
    """Whether the checks found or suspect an error of any of the given kinds in each segment."""
    return _has_any(labelling.once(_evidence), kinds)


def has_finding(labelling: Labelling, *kinds: str) -> Array:
    """Whether the checks found a nearly certain error of any given kind in each segment."""
    return _has_any(labelling.once(findings), kinds)


def _has_any(evidence: Array, kinds: Container[str]) -> Array:
    return np.array(
        [
            bool(of_segment) and any(item["kind"] in kinds for item in of_segment)
            for of_segment in evidence
        ],
        bool,
    )


HINTED = Label(
    "hinted",
    "with a hint",
    lambda labelling: np.fromiter(map(bool, labelling.once(hints)), bool),
    Prominence.DETAIL,
    is_error_rate=False,
    applies=lambda labelling: labelling.with_slow,
)
