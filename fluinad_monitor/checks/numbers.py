"""Numbers that are changed, dropped, invented or moved, and a changed unit, currency or day."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from math import inf

from fluinad_monitor.checks.check import (
    DOUBT,
    Check,
    Finding,
    against_each,
    finding,
    language_of,
    plain_prose,
    prose_words,
)
from fluinad_monitor.checks.named import exchanged
from fluinad_monitor.checks.number_order import Placed, changed_places, in_same_order, placed
from fluinad_monitor.linguistics.numerals import in_roman
from fluinad_monitor.linguistics.places import weekdays
from fluinad_monitor.linguistics.quantity import Quantity
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.kind import Models
from fluinad_monitor.models.languages import LANGUAGES, Language, Languages
from fluinad_monitor.text.phrases import phrases
from fluinad_monitor.text.ragged import Array, objects
from fluinad_monitor.text.terms import term_words

Change = tuple[list[Quantity], list[Quantity]]  # What is written, and what was expected.
_FIGURE = re.compile(r"\d")
_ONE_SEPARATOR = re.compile(r"(?<![\d.,])\d{1,3}[.,]\d{3}(?![\d]|[.,]\d)")
_A_FEW = 12
_MOST_PAIRS = 400  # More numbers than make so many pairs are compared only as sets.


@dataclass
class _Numbers:
    """A sentence, with its quantities."""

    text: str
    stretches: list[str]
    usual: Language  # That of its side.
    languages: Languages | None  # For a source, which may be in another.

    @cached_property
    def language(self) -> Language:
        return self.languages.of_source(self.text) if self.languages else self.usual

    @cached_property
    def quantities(self) -> list[Quantity]:
        parts = self.stretches if self.language is self.usual else [self.text]
        return [quantity for part in parts for quantity in self.language.quantities.read(part)]

    @cached_property
    def placed(self) -> list[Placed]:
        return placed(" ".join(self.text.split()), self.quantities)

    def vague_words(self) -> set[str]:
        return set(phrases(self.language.words("vague_numbers")).find(self.text))


@feature
def _read(sentences: Sentences) -> Array:
    usual = language_of(sentences)
    languages = sentences.models[LANGUAGES] if sentences.role == "source" else None
    stretches = usual.quantities.stretches(prose_words(sentences))
    rows = zip(plain_prose(sentences), stretches, strict=True)
    return objects([_Numbers(text, some, usual, languages) for text, some in rows])


def _is_alike(output: _Numbers, model: _Numbers) -> bool:
    return output.stretches == model.stretches and len(output.stretches) < 2


def _compare(
    models: Models, output: _Numbers, reference: _Numbers | None, source: _Numbers | None
) -> list[Finding]:
    model = reference or source
    assert model
    if _is_alike(output, model) and (reference or not output.stretches):
        return []
    second_opinion = source if reference else None
    (written, expected), is_doubtful = _changed_values(output, model, second_opinion)
    changes = [(written, expected)] if written or expected else []
    changes += _changed_units(output.quantities, model.quantities, second_opinion)
    if not reference:
        changes += _misread_separators(output, model)
    changes = changes or list(_moved(models, output, reference, source))
    if not changes:
        return [DOUBT] if is_doubtful else []
    return [finding("number", *([q.text for q in side] for side in pair)) for pair in changes]


def _changed_values(
    output: _Numbers, model: _Numbers, source: _Numbers | None
) -> tuple[Change, bool]:
    """The quantities that are surely changed, and whether any firm quantity is unmatched at all.

    `source` is given only when `model` is a reference.
    """
    ours, theirs = output.quantities, model.quantities
    unlike, expected = _unmatched(ours, theirs), _unmatched(theirs, ours)
    # What the source bears out is right, even where the reference converts or rounds it.
    backing = source.quantities if source and (unlike or expected) else []
    written = _unmatched(unlike, backing)
    if len(written) < len(unlike):
        expected = _matched(expected, backing)
    is_doubtful = bool(_firm(written) or _firm(expected))
    if _is_converted([*written, *expected], ours, [*theirs, *backing]):
        return ([], []), is_doubtful
    if not _is_exchange(written, expected, output, model):
        written = _surely_alone(written, output, model)
        expected = _surely_alone(expected, model, output)
        if source and expected and source.language.quantities.knows_words:
            expected = _matched(expected, backing)
    return (written, expected), is_doubtful


def _matched(quantities: Sequence[Quantity], others: Sequence[Quantity]) -> list[Quantity]:
    unmatched = set(map(id, _unmatched(quantities, others)))
    return [quantity for quantity in quantities if id(quantity) not in unmatched]


def _unmatched(quantities: Sequence[Quantity], others: Sequence[Quantity]) -> list[Quantity]:
    if not (quantities and others):
        return list(quantities)
    keys = {key for other in others for key in other.keys}
    loose = {key for other in others for key in other.loose}
    anything = Quantity("", keys, firm=True, loose=loose)
    return [quantity for quantity in quantities if not quantity.equals(anything)]


def _firm(quantities: Sequence[Quantity]) -> list[Quantity]:
    return [quantity for quantity in quantities if quantity.firm]


def _is_converted(
    unmatched: Sequence[Quantity], ours: Sequence[Quantity], theirs: Sequence[Quantity]
) -> bool:
    """Where one amount is converted, those without a unit of their own may be too."""
    if not unmatched or len(ours) * len(theirs) > _MOST_PAIRS:
        return False
    pairs = [(one, other) for one in ours for other in theirs if one.may_convert_to(other)]
    return any(quantity is one for pair in pairs for one in pair for quantity in unmatched)


def _is_exchange(
    written: Sequence[Quantity], expected: Sequence[Quantity], output: _Numbers, model: _Numbers
) -> bool:
    """Everyday words such as `one` and `second` count only in the very place of another number."""
    if _firm(written) and _firm(expected):
        return True
    if not (written and expected) or len(written) * len(expected) > _MOST_PAIRS:
        return False
    if output.language is not model.language:
        return all(any(quantity.is_month for quantity in side) for side in (written, expected))
    ours, theirs = (
        [one for one in side.placed if any(one.quantity is quantity for quantity in some)]
        for side, some in ((output, written), (model, expected))
    )
    return any(
        (one.before == other.before)
        + (one.after[:1] == other.after[:1])
        + (one.quantity.firm or other.quantity.firm or one.quantity.is_month)
        + (one.after[:2] == other.after[:2] != [])
        > 1
        for one in ours
        for other in theirs
    )


def _surely_alone(
    quantities: Sequence[Quantity], side: _Numbers, other: _Numbers
) -> list[Quantity]:
    """Those of one side's unmatched quantities that the other cannot be saying in other words."""
    if not ((firm := _firm(quantities)) and other.language.quantities.knows_words):
        return []
    if not other.vague_words() <= side.vague_words():
        return []
    words = set(term_words(other.text))
    firm = [one for one in firm if words.isdisjoint(in_roman(one.number))]
    counted = set()  # A small number may be folded into another word, as in `tricampeão`.
    if side.language is other.language:
        counted = {id(one.quantity) for one in side.placed if words.intersection(one.after[:1])}
        firm = [q for q in firm if id(q) in counted or q.units or abs(q.number or inf) > _A_FEW]
    return [one for one in firm if _FIGURE.search(one.text) or id(one) in counted]


def _changed_units(
    ours: Sequence[Quantity], theirs: Sequence[Quantity], source: _Numbers | None
) -> Iterator[Change]:
    by_key: dict[object, list[Quantity]] = {}
    for other in theirs:
        for key in other.keys:
            by_key.setdefault(key, []).append(other)
    for quantity in {one.text: one for one in ours if one.units}.values():
        alike = list({id(o): o for key in quantity.keys for o in by_key.get(key, ())}.values())
        if alike and all(o.units and not quantity.is_the_amount_of(o) for o in alike):
            backing = filter(quantity.equals, source.quantities) if source else ()
            if not any(map(quantity.is_the_amount_of, backing)):
                yield [quantity], alike


def _misread_separators(output: _Numbers, source: _Numbers) -> Iterator[Change]:
    """`1,250` is a thousand times as much in English as in German."""
    languages = output.language, source.language
    if any(not one.code or one.words("both_decimal_marks") for one in languages):
        return
    ours, theirs = ({q.number: q for q in side.quantities} for side in (output, source))
    for number, given in theirs.items():
        if number and number not in ours and _ONE_SEPARATOR.search(given.text):
            for misread in (round(number * 1000, 6), round(number / 1000, 6)):
                if misread in ours and misread not in theirs and ours[misread].equals(given):
                    yield [ours[misread]], [given]


def _moved(
    models: Models, output: _Numbers, reference: _Numbers | None, source: _Numbers | None
) -> Iterator[Change]:
    model = reference or source
    if not model or len(output.quantities) < 2 or output.text == model.text:
        return
    change = changed_places(models, output.placed, model.placed, is_source=not reference)
    if change and not (
        reference
        and source
        and in_same_order(output.placed, source.placed)
        and not in_same_order(reference.placed, source.placed)
    ):
        yield change


def _find(labelling: Labelling) -> list[list[Finding]]:
    scores = labelling.scores
    found = list(against_each(scores, _read, partial(_compare, scores.models), is_alike=_is_alike))
    for row, *days in exchanged(scores, weekdays):
        found[row] = [*found[row], finding("number", *(map(str.lower, some) for some in days))]
    return found


NUMBERS = Check(["number"], _find, version=2)
