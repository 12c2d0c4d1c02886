"""The full stop is dropped, or quotes or a bullet are added. The translation must stay."""

import re
from collections.abc import Sequence
from random import Random

from fluinad_monitor.probes.kind import Context, Edit, Kind, SentencePair
from fluinad_monitor.probes.overlap import changed_meaning
from fluinad_monitor.probes.style import Style

# With whatever joins it to the last subword. A question or an ellipsis needs its mark.
_FULL_STOP = re.compile(r"(?<=[^\s.@▁￭#])(?:@@ |￭ | ?(?:[▁￭] ?|##|@@)?)[.。।۔։።။]$")
_QUOTE = re.compile('["“”„«»「」]|&quot;')


def _edit(pairs: Sequence[SentencePair], context: Context, random: Random) -> Edit | None:
    (pair,), styles = pairs, (context.source, context.target)
    form = "stop" if context.whole_words else random.choice(("stop", "stop", "quotes", "bullet"))
    if form == "stop":
        source, target = map(_without_full_stop, pair)
        is_dropped = source != pair.source and (
            target != pair.target or not styles[1].has_final_marks
        )
        return Edit(source, target, "the source's full stop was dropped") if is_dropped else None
    if form == "quotes":
        source, target = map(_quoted, pair, styles)
        return (
            None
            if any(map(_QUOTE.search, pair))
            else Edit(source, target, "the source was put in quotes")
        )
    bullet = random.choice("-*•")
    source, target = (f"{bullet} {side}" for side in pair)
    return (
        Edit(source, target, "a bullet was put before the source")
        if pair.source[0].isalnum()
        else None
    )


def _without_full_stop(sentence: str) -> str:
    stop = _FULL_STOP.search(sentence, max(len(sentence) - 5, 0))
    return sentence[: stop.start()] if stop else sentence


def _quoted(sentence: str, style: Style) -> str:
    return (" " * style.is_tokenised).join((style.written('"'), sentence, style.written('"')))


PUNCTUATION = Kind(
    name="punctuation",
    edit=_edit,
    fault=changed_meaning,
    needs="a sentence that ends in a full stop",
    weight=2,
    keeps_words=True,
)
