"""The source in capitals or in title case. The translation must say what it said."""

from collections.abc import Sequence
from random import Random

from fluinad_monitor.probes.kind import Context, Edit, Kind, SentencePair
from fluinad_monitor.probes.overlap import changed_meaning
from fluinad_monitor.text.pipeline import unescape
from fluinad_monitor.text.verbatim import split_verbatim

_DOTTED_I = ("tr", "az")
_IN_TITLE_CASE = 0.25


def _obstacle(context: Context) -> str | None:
    return (
        None
        if context.source.has_capitals
        else "the source text is lower-cased, or its script has no capitals"
    )


def _edit(pairs: Sequence[SentencePair], context: Context, random: Random) -> Edit | None:
    """The target stays as it is. Markup and escapes would not survive capitals."""
    (pair,) = pairs
    if split_verbatim(pair.source)[1] or unescape(pair.source) != pair.source:
        return None

    def upper(text: str) -> str:
        return (text.replace("i", "İ") if context.source.language in _DOTTED_I else text).upper()

    if random.random() < _IN_TITLE_CASE:
        words = (upper(word[0]) + word[1:] for word in pair.source.split())
        edit = Edit(" ".join(words), pair.target, "the source was put in title case")
    else:
        edit = Edit(upper(pair.source), pair.target, "the source was put in capitals")
    return None if edit.source == pair.source else edit


CAPITALS = Kind(
    name="capitals",
    edit=_edit,
    fault=changed_meaning,
    needs="a sentence with small letters",
    weight=8,
    obstacle=_obstacle,
)
