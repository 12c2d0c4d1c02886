"""One slip of the keyboard in a long word. The rest of the translation must stay."""

from collections.abc import Sequence
from random import Random

import regex

from fluinad_monitor.probes.kind import Context, Edit, Kind, SentencePair
from fluinad_monitor.probes.overlap import changed_meaning
from fluinad_monitor.text.scripts import has_unspaced

_LONG_WORD = regex.compile(r"(?<!\S)[\p{L}\p{M}]{6,}(?=\p{P}?(?!\S))")
_MOST_OF_A_SENTENCE = 0.3


def _edit(pairs: Sequence[SentencePair], context: Context, random: Random) -> Edit | None:
    """Not in a word that the translation copies, and never giving another word."""
    (pair,) = pairs
    words = [
        found
        for found in _LONG_WORD.finditer(pair.source)
        if len(found[0]) <= _MOST_OF_A_SENTENCE * len(pair.source) and found[0] not in pair.target
    ]
    if not words or has_unspaced(word := (found := random.choice(words))[0]):
        return None
    at = random.randrange(2, len(word) - 2)
    swapped, dropped, doubled = word[at + 1] + word[at], word[at + 1], word[at] + word[at : at + 2]
    slip = word[:at] + random.choice((swapped, dropped, doubled)) + word[at + 2 :]
    if slip == word or slip.lower() in context.source.words or slip in context.source.names:
        return None
    source = pair.source[: found.start()] + slip + pair.source[found.end() :]
    return Edit(source, pair.target, f"{word} is mistyped as {slip}")


TYPO = Kind(
    name="typo",
    edit=_edit,
    fault=changed_meaning,
    needs="a source word of six letters or more",
    weight=2,
)
