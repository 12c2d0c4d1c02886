"""Single characters: naming them in a message, and finding their mirror images."""

import re
import unicodedata
from collections.abc import Sequence

_MOST_TO_NAME = 20
_SIDES = {"LEFT": "RIGHT", "RIGHT": "LEFT", "LESS": "GREATER", "GREATER": "LESS"}


def named_characters(characters: Sequence[str]) -> str:
    r"""List characters for a person to read, with each invisible one spelt out.

    >>> print(named_characters(["Ä", "<", "\u200b"]))
    Ä < '\u200b'
    """
    shown = [text if text.isprintable() else ascii(text) for text in characters]
    if len(shown) > _MOST_TO_NAME:
        shown[_MOST_TO_NAME:] = [f"and {len(shown) - _MOST_TO_NAME:,} more"]
    return " ".join(shown)


def opposite_of(character: str) -> str | None:
    """The mirror image of a bracket, an arrow or a sign of comparison, or else None.

    >>> [opposite_of(mark) for mark in "<}≤a"]
    ['>', '{', '≥', None]
    """
    name = unicodedata.name(character, "")
    mirrored = re.sub("|".join(_SIDES), lambda side: _SIDES[side[0]], name)
    try:
        return unicodedata.lookup(mirrored) if mirrored != name else None
    except KeyError:
        return None
