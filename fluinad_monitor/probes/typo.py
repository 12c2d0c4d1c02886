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
    """Mistype a word that the translation does not copy, so that no other word results."""
    (pair,) = pairs
    words = [
        match
        for match in _LONG_WORD.finditer(pair.source)
        if len(match[0]) <= _MOST_OF_A_SENTENCE * len(pair.source) and match[0] not in pair.target
    ]
    if not words:
        return None
    match = random.choice(words)
    word = match[0]
    if has_unspaced(word):
        return None
    at = random.randrange(2, len(word) - 2)
    swapped, dropped, doubled = word[at + 1] + word[at], word[at + 1], word[at] + word[at : at + 2]
    slip = word[:at] + random.choice((swapped, dropped, doubled)) + word[at + 2 :]
    if slip == word or slip.lower() in context.source.words or slip in context.source.names:
        return None
    source = pair.source[: match.start()] + slip + pair.source[match.end() :]
    return Edit(source, pair.target, f"the word {word} was mistyped as {slip}")


TYPO = Kind(
    name="typo",
    edit=_edit,
    fault=changed_meaning,
    needs="a source word of six letters or more",
    weight=2,
)
