"""Probes: sentence pairs that are edited so that we know what must become of the translation.

A new kind is one file, and one line in this list.
"""

from fluinad_monitor.probes import (
    capitals,
    fragment,
    joined,
    name,
    number,
    punctuation,
    typo,
    verbatim,
)
from fluinad_monitor.probes.kind import Kind

KINDS: list[Kind] = [
    joined.JOINED,
    number.NUMBER,
    name.NAME,
    verbatim.VERBATIM,
    capitals.CAPITALS,
    typo.TYPO,
    punctuation.PUNCTUATION,
    fragment.FRAGMENT,
]
