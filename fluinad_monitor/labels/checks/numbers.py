"""Numbers that are changed, dropped or invented, and a changed unit or currency."""

import re
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

from fluinad_monitor.labels.checks.check import (
    Check,
    Finding,
    against_each,
    finding,
    language_of,
    plain_prose,
    prose_words,
)
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.languages import Language
from fluinad_monitor.text.phrases import phrases
from fluinad_monitor.text.quantities import Quantity
from fluinad_monitor.text.ragged import Array, objects

_FIGURE = re.compile(r"\d")


class _Side(NamedTuple):
    """A sentence, with its quantities."""

    text: str
    language: Language
    stretches: list[str]

    def quantities(self) -> list[Quantity]:
        return [q for stretch in self.stretches for q in self.language.quantities.read(stretch)]

    def vague_words(self) -> set[str]:
        return set(phrases(self.language.words("vague_numbers")).find(self.text))


@feature
def _read(sentences: Sentences) -> Array:
    language = language_of(sentences)
    stretches = language.quantities.stretches(prose_words(sentences))
    return objects(list(map(_Side, plain_prose(sentences), repeat(language), stretches)))


def _compare(output: _Side, reference: _Side | None, source: _Side | None) -> list[Finding]:
    model = reference or source
    assert model
    if output.stretches == model.stretches:
        return []
    ours, theirs = output.quantities(), model.quantities()
    # What the source bears out is right, even where the reference converts or rounds it.
    backing = source.quantities() if reference and source else []
    unlike, expected = _unmatched(ours, theirs), _unmatched(theirs, ours)
    written = _unmatched(unlike, backing)
    if len(written) < len(unlike):
        expected = _matched(expected, backing)
    # Another language may fold a number word into a compound.
    is_changed = (written and expected) if reference else (_firm(written) and _firm(expected))
    if not is_changed:
        written = _surely_alone(written, output, model)
        expected = _surely_alone(expected, model, output)
        if backing and source and source.language.quantities.knows_words:
            expected = _matched(expected, backing)
    pairs = [(written, expected)] if written or expected else []
    pairs += _changed_units(ours, theirs, backing)
    return [finding("number", *([q.text for q in side] for side in pair)) for pair in pairs]


def _matched(quantities: Sequence[Quantity], others: Sequence[Quantity]) -> list[Quantity]:
    return [quantity for quantity in quantities if any(map(quantity.equals, others))]


def _unmatched(quantities: Sequence[Quantity], others: Sequence[Quantity]) -> list[Quantity]:
    if not (quantities and others):
        return list(quantities)
    keys = {key for other in others for key in other.keys}
    loose = {key for other in others for key in other.loose}
    anything = Quantity("", keys, firm=True, loose=loose)
    return [quantity for quantity in quantities if not quantity.equals(anything)]


def _firm(quantities: Sequence[Quantity]) -> list[Quantity]:
    return [quantity for quantity in quantities if quantity.firm]


def _surely_alone(quantities: Sequence[Quantity], side: _Side, other: _Side) -> list[Quantity]:
    """Those of one side's unmatched quantities that the other cannot be saying in other words."""
    firm = _firm(quantities)
    if side.language is not other.language:
        firm = [quantity for quantity in firm if _FIGURE.search(quantity.text)]
    if not (firm and other.language.quantities.knows_words):
        return []
    vague = other.vague_words()
    return firm if not vague or vague <= side.vague_words() else []


def _changed_units(
    ours: Sequence[Quantity], theirs: Sequence[Quantity], backing: Sequence[Quantity]
) -> Iterator[tuple[list[Quantity], list[Quantity]]]:
    for quantity in ours:
        alike = [other for other in theirs if quantity.equals(other)] if quantity.units else []
        if alike and all(other.units for other in alike):
            witnesses = [*alike, *filter(quantity.equals, backing)]
            if not any(quantity.is_the_amount_of(other) for other in witnesses):
                yield [quantity], alike


NUMBERS = Check(["number"], lambda verdicts: against_each(verdicts.scores, _read, _compare))
