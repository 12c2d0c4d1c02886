"""Numbers that are changed, dropped or invented, and a changed unit or currency."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fluinad_monitor.labels.checks.check import (
    Check,
    Finding,
    against_each,
    finding,
    language_of,
    plain_prose,
)
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.languages import Language
from fluinad_monitor.text.phrases import phrase_pattern
from fluinad_monitor.text.quantities import Quantity
from fluinad_monitor.text.ragged import Array, objects


class _Side(NamedTuple):
    text: str
    language: Language
    quantities: list[Quantity]

    def vague_words(self) -> set[str]:
        return set(phrase_pattern(self.language.words("vague_numbers")).findall(self.text))


@feature
def _read(sentences: Sentences) -> Array:
    language = language_of(sentences)
    return objects(
        [_Side(t, language, language.quantities.read(t)) for t in plain_prose(sentences)]
    )


def _compare(output: _Side, reference: _Side | None, source: _Side | None) -> list[Finding]:
    model = reference or source
    assert model
    if not (output.quantities or model.quantities):
        return []
    # What the source bears out is right, even where the reference converts or rounds it.
    backing = source.quantities if reference and source else []
    unlike = _unmatched(output.quantities, model.quantities)
    written, expected = _unmatched(unlike, backing), _unmatched(model.quantities, output.quantities)
    if len(written) < len(unlike):
        expected = [quantity for quantity in expected if not _unmatched([quantity], backing)]
    if not (
        written and expected and (reference or all(_firm(side) for side in (written, expected)))
    ):
        written = _firm(written) if _would_show_it(model, output) else []
        expected = _firm(expected) if _would_show_it(output, model) else []
        if backing and source and source.language.quantities.knows_words:
            expected = [quantity for quantity in expected if not _unmatched([quantity], backing)]
    pairs = [(written, expected)] if written or expected else []
    pairs += _changed_units(output.quantities, model.quantities, backing)
    return [
        finding("number", (q.text for q in ours), (q.text for q in theirs))
        for ours, theirs in pairs
    ]


def _unmatched(quantities: Sequence[Quantity], others: Sequence[Quantity]) -> list[Quantity]:
    keys = {key for other in others for key in other.keys}
    loose = {key for other in others for key in other.loose}
    anything = Quantity("", keys, firm=True, loose=loose)
    return [quantity for quantity in quantities if not quantity.equals(anything)]


def _firm(quantities: Sequence[Quantity]) -> list[Quantity]:
    return [quantity for quantity in quantities if quantity.firm]


def _would_show_it(side: _Side, other: _Side) -> bool:
    """Whether a number that `side` seems to lack is really not there, in any words."""
    return side.language.quantities.knows_words and side.vague_words() <= other.vague_words()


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
