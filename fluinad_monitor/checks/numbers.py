"""Numbers that are changed, dropped, invented or moved, and a changed unit, currency or day."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from math import inf

from fluinad_monitor.checks.check import (
    Check,
    Finding,
    against_each,
    finding,
    finding_if,
    is_minimal_edit,
    language_of,
    plain_prose,
    prose_words,
    sure,
)
from fluinad_monitor.checks.durations import is_one_larger_unit, is_same_duration
from fluinad_monitor.checks.named import exchanged
from fluinad_monitor.checks.number_order import Placed, changed_places, in_same_order, placed
from fluinad_monitor.checks.unit_symbols import changed_symbol
from fluinad_monitor.linguistics.numerals import in_roman
from fluinad_monitor.linguistics.places import weekdays
from fluinad_monitor.linguistics.quantity import Quantity, with_shared_scales
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.kind import Models
from fluinad_monitor.models.languages import LANGUAGES, Language, Languages
from fluinad_monitor.text.phrases import phrases
from fluinad_monitor.text.ragged import Array, objects
from fluinad_monitor.text.terms import words_in

Change = tuple[list[Quantity], list[Quantity]]  # What is written, and what was expected.
_DIGITS = re.compile(r"\d+")
_ONE_SEPARATOR = re.compile(r"(?<![\d.,])\d{1,3}[.,]\d{3}(?![\d]|[.,]\d)")
_A_FEW = 12
_MOST_PAIRS = 400  # Two sentences with more pairs of numbers are compared only as sets.


@dataclass
class _Numbers:
    """A sentence, with its quantities."""

    text: str
    whole: str  # With its addresses and placeholders.
    stretches: list[str]
    usual: Language  # The language of its side of the test set.
    languages: Languages | None  # Only for a source, which may be in another language.

    @cached_property
    def language(self) -> Language:
        return self.languages.of_source(self.text) if self.languages else self.usual

    @cached_property
    def quantities(self) -> list[Quantity]:
        parts = self.stretches if self.language is self.usual else [self.text]
        return with_shared_scales(
            [quantity for part in parts for quantity in self.language.quantities.read(part)]
        )

    def without_quantities(self) -> str:
        """The sentence with its quantities taken out."""
        text = self.text
        for quantity in self.quantities[:_MOST_PAIRS]:
            text = text.replace(quantity.text, "", 1)
        return " ".join(text.split())

    @cached_property
    def placed(self) -> list[Placed]:
        return placed(" ".join(self.text.split()), self.quantities)

    def places_of(self, quantities: Sequence[Quantity]) -> list[Placed]:
        """Some of the sentence's quantities, each with the words around it."""
        wanted = set(map(id, quantities))
        return [place for place in self.placed if id(place.quantity) in wanted]

    def vague_words(self) -> set[str]:
        """The sentence's words that give a number without naming it, such as `half`."""
        return set(phrases(self.language.words("vague_numbers")).find(self.text))


@feature
def _read(sentences: Sentences) -> Array:
    usual = language_of(sentences)
    languages = sentences.models[LANGUAGES] if sentences.role == "source" else None
    stretches = usual.quantities.stretches(prose_words(sentences))
    rows = zip(plain_prose(sentences), sentences.plain, stretches, strict=True)
    return objects([_Numbers(*row, usual, languages) for row in rows])


def _is_alike(output: _Numbers, witness: _Numbers) -> bool:
    """Whether two sentences have the same words around one number, or no numbers at all."""
    return output.stretches == witness.stretches and len(output.stretches) < 2


def _compare(
    models: Models, output: _Numbers, reference: _Numbers | None, source: _Numbers | None
) -> list[Finding]:
    """The evidence that one output's numbers differ from its reference's or its source's."""
    witness = reference or source
    assert witness
    if _is_alike(output, witness) and (reference or not output.stretches):
        return []
    second_opinion = source if reference else None
    written, expected = _changed_values(output, witness, second_opinion)
    changes = []  # Each with whether it is certain, however the rest is worded.
    if written or expected:
        changes.append(((written, expected), _is_certain(written, expected, second_opinion)))
    for change in _changed_units(output.quantities, witness.quantities, second_opinion):
        changes.append((change, change[0][0].measures_as(change[1][0])))
    if not reference:
        changes += [(change, True) for change in _misread_separators(output, witness)]
    if not changes:
        changes += [(change, True) for change in _moved(models, output, reference, source)]
    is_plain = all(is_certain for _, is_certain in changes)
    is_plain = is_plain or bool(reference and _is_all_that_differs(output, reference))
    return [finding_if(is_plain or is_certain, _finding(*change)) for change, is_certain in changes]


def _finding(written: Sequence[Quantity], expected: Sequence[Quantity]) -> Finding:
    ours = [quantity.text for quantity in written]
    theirs = [quantity.text for quantity in expected]
    return finding("number", ours, theirs)


def _is_all_that_differs(output: _Numbers, reference: _Numbers) -> bool:
    return is_minimal_edit(output.without_quantities(), reference.without_quantities())


def _is_certain(
    written: Sequence[Quantity], expected: Sequence[Quantity], source: _Numbers | None
) -> bool:
    """Whether a change is beyond doubt. `source` is given only beside a reference.

    One witness may put a number in words that we cannot read, or in another form. So it can show
    only that a number has taken the place of one of the same sort.
    """
    ours, theirs = _firm(written) or written, _firm(expected) or expected
    in_both = _matched(theirs, source.quantities) if source else []
    if not written:  # A small number may be a list's, and `100%` may be `entirely`.
        return any(
            (amount.units or abs(amount.number or inf) > _A_FEW) and amount.number != 100
            for amount in in_both
        )
    if len(ours) == len(theirs) and all(map(Quantity.is_of_a_sort_with, ours, theirs)):
        return True
    return bool(_firm(in_both) and _firm(written))


def _changed_values(output: _Numbers, witness: _Numbers, source: _Numbers | None) -> Change:
    """The quantities that are changed. `source` is given only when `witness` is a reference."""
    ours, theirs = output.quantities, witness.quantities
    unlike, expected = _unmatched(ours, theirs), _unmatched(theirs, ours)
    if not (unlike or expected):
        return [], []
    # What the source bears out is right, even where the reference converts or rounds it.
    backing = source.quantities if source else []
    written = _unmatched(unlike, backing)
    if len(written) < len(unlike):
        expected = _matched(expected, backing)
    written, expected = _without_same_durations(written, expected, output, witness)
    if _is_converted([*written, *expected], ours, [*theirs, *backing]):
        return [], []
    if _firm(written) and _firm(expected):
        written, expected = (
            [amount for amount in side if amount.firm or amount.is_month]
            for side in (written, expected)
        )
    elif not _is_exchange(written, expected, output, witness):
        written = _surely_alone(written, output, witness)
        expected = _surely_alone(expected, witness, output)
        if source and expected and source.language.quantities.knows_words:
            expected = _matched(expected, backing)
    return written, expected


def _without_same_durations(
    written: list[Quantity], expected: list[Quantity], output: _Numbers, witness: _Numbers
) -> Change:
    """Leave out the pairs of quantities that are one duration in two units."""
    if not (written and expected) or len(written) * len(expected) > _MOST_PAIRS:
        return written, expected
    same: set[int] = set()
    for ours, theirs in product(output.places_of(written), witness.places_of(expected)):
        if is_same_duration(ours, output.language, theirs, witness.language):
            same.update((id(ours.quantity), id(theirs.quantity)))
    return (
        [quantity for quantity in written if id(quantity) not in same],
        [quantity for quantity in expected if id(quantity) not in same],
    )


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
    """Whether an unmatched quantity is a conversion, in which case the others may be too."""
    if not unmatched or len(ours) * len(theirs) > _MOST_PAIRS:
        return False
    pairs = [(amount, other) for amount in ours for other in theirs if amount.may_convert_to(other)]
    return any(quantity is amount for pair in pairs for amount in pair for quantity in unmatched)


def _is_exchange(
    written: Sequence[Quantity], expected: Sequence[Quantity], output: _Numbers, witness: _Numbers
) -> bool:
    """Whether one number has taken another's place, where either may be an everyday word.

    Words such as `one` and `second` count only in the very place of another number.
    """
    if not (written and expected) or len(written) * len(expected) > _MOST_PAIRS:
        return False
    if output.language is not witness.language:
        return all(any(quantity.is_month for quantity in side) for side in (written, expected))
    ours, theirs = output.places_of(written), witness.places_of(expected)
    return any(_is_in_the_place_of(*pair) for pair in product(ours, theirs))


def _is_in_the_place_of(ours: Placed, theirs: Placed) -> bool:
    """Whether at least two signs say that one number stands where the other stood."""
    signs = (
        ours.before == theirs.before,
        ours.after[:1] == theirs.after[:1],
        bool(ours.after) and ours.after[:2] == theirs.after[:2],
        ours.quantity.firm or theirs.quantity.firm or ours.quantity.is_month,
    )
    return sum(signs) > 1


def _surely_alone(
    quantities: Sequence[Quantity], side: _Numbers, other: _Numbers
) -> list[Quantity]:
    """Pick out the unmatched quantities that the other side cannot be saying in other words."""
    firm = _firm(quantities)
    if not (firm and other.language.quantities.knows_words):
        return []
    vague = other.vague_words()
    if vague and not vague <= side.vague_words():
        return []
    if other.whole != other.text:  # The figure may be in what was taken for a placeholder or URL.
        hidden = Counter(_DIGITS.findall(other.whole)) - Counter(_DIGITS.findall(other.text))
        firm = [amount for amount in firm if hidden.keys().isdisjoint(_DIGITS.findall(amount.text))]
    words = set(words_in(other.text))
    firm = [amount for amount in firm if words.isdisjoint(in_roman(amount.number))]
    new_words = words.difference(words_in(side.text))
    firm = [amount for amount in firm if not is_one_larger_unit(amount, new_words, other.language)]
    counted = set()  # A small number may be folded into another word, as in `tricampeão`.
    if side.language is other.language:
        counted = {
            id(place.quantity) for place in side.placed if words.intersection(place.after[:1])
        }
        firm = [
            amount
            for amount in firm
            if id(amount) in counted or amount.units or abs(amount.number or inf) > _A_FEW
        ]
    return [amount for amount in firm if _DIGITS.search(amount.text) or id(amount) in counted]


def _changed_units(
    ours: Sequence[Quantity], theirs: Sequence[Quantity], source: _Numbers | None
) -> Iterator[Change]:
    """The numbers that both sides have, but with units that make them other amounts."""
    by_key: dict[object, list[Quantity]] = {}
    for other in theirs:
        for key in other.keys:
            by_key.setdefault(key, []).append(other)
    for quantity in {amount.text: amount for amount in ours if amount.units}.values():
        alike = list(
            {id(match): match for key in quantity.keys for match in by_key.get(key, ())}.values()
        )
        if alike and all(match.units and not quantity.is_the_amount_of(match) for match in alike):
            backing = filter(quantity.equals, source.quantities) if source else ()
            if not any(map(quantity.is_the_amount_of, backing)):
                yield [quantity], alike


def _misread_separators(output: _Numbers, source: _Numbers) -> Iterator[Change]:
    """Figures copied with a separator that means something else in the target language.

    `1,250` is a thousand times as much in English as in German.
    """
    languages = output.language, source.language
    if any(not language.code or language.words("both_decimal_marks") for language in languages):
        return
    ours, theirs = (
        {quantity.number: quantity for quantity in side.quantities} for side in (output, source)
    )
    for number, given in theirs.items():
        if number and number not in ours and _ONE_SEPARATOR.search(given.text):
            for misread in (round(number * 1000, 6), round(number / 1000, 6)):
                if misread in ours and misread not in theirs and ours[misread].equals(given):
                    yield [ours[misread]], [given]


def _moved(
    models: Models, output: _Numbers, reference: _Numbers | None, source: _Numbers | None
) -> Iterator[Change]:
    """Two numbers that have changed places, if there are any."""
    witness = reference or source
    if not witness or len(output.quantities) < 2 or output.text == witness.text:
        return
    change = changed_places(models, output.placed, witness.placed, is_source=not reference)
    if not change:
        return
    only_the_reference_reorders = (
        reference
        and source
        and in_same_order(output.placed, source.placed)
        and not in_same_order(reference.placed, source.placed)
    )
    if not only_the_reference_reorders:
        yield change


def _find(labelling: Labelling) -> list[list[Finding]]:
    scores = labelling.scores
    evidence = list(
        against_each(scores, _read, partial(_compare, scores.models), is_alike=_is_alike)
    )
    for row, written, expected in exchanged(scores, weekdays):
        wrong_day = finding("number", map(str.lower, written), map(str.lower, expected))
        evidence[row] = [*evidence[row], wrong_day]
    for row, output in enumerate(scores.output.text):
        witnesses = (side.text[row] for side in scores.sides[1:])
        amounts = changed_symbol(output, witnesses)
        if amounts and not sure(evidence[row]):
            evidence[row] = [finding("number", amounts[:1], amounts[1:])]
    return evidence


NUMBERS = Check(["number"], _find, version=4)
