"""Signatures name what decides the numbers, as `part:value|part:value`."""

from collections.abc import Mapping
from functools import lru_cache

# These two parts bear on the critical rate alone. A history outlives a change in them, since its
# outputs can be scored again.
CRITICAL = "critical"  # The checks and their versions.
CHECKS = "checks"  # A digest of the word lists, models and thresholds that the checks use.
THRESHOLDS = ("thresholds", "mixture")  # The parts that recalibrating changes.
_ADDED_BY_THE_USER = ("glossary", "verbatim", "judge", "own_judge")


def join(parts: Mapping[str, object]) -> str:
    """Join scoring settings into a signature string of the form `name:value|name:value`.

    Settings that are None are left out.
    """
    return "|".join(f"{name}:{value}" for name, value in parts.items() if value is not None)


def split(signature: str) -> dict[str, str]:
    """Parse a signature of scoring settings, `name:value|name:value`, into a dict."""
    return dict(_parts(signature))


@lru_cache(maxsize=64)
def _parts(signature: str) -> dict[str, str]:
    """The records of a long history have only a few signatures among them."""
    return {name: value for name, _, value in (p.partition(":") for p in signature.split("|"))}


def differences(one: str, other: str) -> list[str]:
    """Name the scoring settings that differ between the signature strings of two results.

    The parts `CRITICAL` and `CHECKS` are not compared.
    A part that only one has belongs to a figure that only that one reports, so the figures that
    both have still compare. That is how a run outlives a release that adds a metric. A glossary,
    a pattern or a judge is the user's choice, and both must have the same.

    >>> differences("tok:13a|refs:1", "tok:13a|src:yes|refs:2")
    ['refs']
    """
    ours, theirs = split(one), split(other)
    compared = [name for name in ours if name in theirs and name not in (CRITICAL, CHECKS)]
    if CHECKS in ours and CHECKS in theirs:  # The first release had no glossaries or judges.
        compared += _ADDED_BY_THE_USER
    return [name for name in dict.fromkeys(compared) if ours.get(name) != theirs.get(name)]
