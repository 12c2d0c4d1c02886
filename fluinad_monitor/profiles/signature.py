"""Signatures name what decides the numbers, as `part:value|part:value`."""

from collections.abc import Mapping

CRITICAL = "critical"  # The part that names the checks. It bears on the critical rate alone.


def join(parts: Mapping[str, object]) -> str:
    return "|".join(f"{name}:{value}" for name, value in parts.items() if value is not None)


def split(signature: str) -> dict[str, str]:
    return {name: value for name, _, value in (p.partition(":") for p in signature.split("|"))}


def differences(one: str, other: str) -> list[str]:
    """The parts on which two signatures disagree, other than `CRITICAL`.

    A part that only one has belongs to a figure that only that one reports, so the figures that
    both have still compare. That is how a run outlives a release that adds a metric.

    >>> differences("tok:13a|refs:1", "tok:13a|src:yes|refs:2")
    ['refs']
    """
    theirs = split(other)
    theirs.pop(CRITICAL, None)
    return [name for name, value in split(one).items() if theirs.get(name, value) != value]
