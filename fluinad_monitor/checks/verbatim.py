"""A code such as `--no-sync` that is missing from the output, or a character escaped there."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import chain

from fluinad_monitor.checks.check import Check, Finding, finding, hint, language_of, parted
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.metric import Segments
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.patterns import PATTERNS
from fluinad_monitor.text.codes import Code, CodeShape, codes_in, matches_of
from fluinad_monitor.text.pipeline import unescape
from fluinad_monitor.text.ragged import Array, objects

_KIND = "verbatim"
_MOST_CODES = 50
_ENTITY = re.compile(r"&(?:[a-z]{2,6}|#\d{2,5}|#x[0-9a-fA-F]{2,4});")
_TOKENISED = re.compile(r" [.,:?!](?: |$)| &apos;|(?:^| )&quot; ")


@feature
def _codes(sentences: Sentences) -> Array:
    """Each sentence's codes: the matches of `--verbatim`, then the tokens that are not words."""
    codes = [codes_in(prose) for prose, _ in parted(sentences)]
    if PATTERNS in sentences.models:
        for of_sentence, text in zip(codes, sentences.text, strict=True):
            matches = matches_of(sentences.models[PATTERNS], unescape(text))
            of_sentence[:0] = (Code(match, CodeShape.CODE) for match in matches)
    return objects(codes)


def _has(text: str, code: str, *, in_any_case: bool) -> bool:
    """Whether a text has the code. Case and spaces may be a tokeniser's doing."""
    is_tokenised = _TOKENISED.search(text)
    text = unescape(text)
    if in_any_case:
        text, code = text.lower(), code.lower()
    if is_tokenised and code not in text:
        return code.replace(" ", "") in text.replace(" ", "")
    # A language may add an ending to a long name, but `$1` is not in `$10`, nor `-c` in `-cd`.
    if code[-1].isdigit():
        follower = "[0-9]"
    elif len(code) <= 2:
        follower = "[A-Za-z]"
    else:
        return code in text
    return code in text and bool(re.search(f"{re.escape(code)}(?!{follower})", text))


def _is_a_price(code: Code, scores: Segments, row: int) -> bool:
    """Whether `$5` is in `$5 million`, or has become an amount such as `5 dollars`."""
    if not code.text.startswith("$") or code.shape is CodeShape.CODE:
        return False
    output, *witnesses = (
        language_of(side).quantities.read(side.plain[row]) for side in scores.sides
    )
    is_scaled = any(
        price.scale > 1 and price.text.startswith(code.text) for price in chain(*witnesses)
    )
    return is_scaled or any("USD" in amount.units for amount in output)


def _missing(scores: Segments, row: int, codes: Sequence[Code]) -> Iterator[Finding]:
    """The evidence that an output lacks codes of its source, or else of its first reference."""
    texts = [side.text[row] for side in scores.sides]
    in_any_case = any(text.islower() or text.isupper() for text in texts)
    output, *witnesses = texts
    absent = [
        code
        for code in codes[:_MOST_CODES]
        if not _has(output, code.text, in_any_case=in_any_case)
        if all(_has(text, code.text, in_any_case=in_any_case) for text in witnesses)
        if not _is_a_price(code, scores, row)
    ]
    is_shared = scores.has_source and scores.references
    least_for_finding = CodeShape.LIKELY_CODE if is_shared else CodeShape.CODE
    certain = [code.text for code in absent if code.shape >= least_for_finding]
    likely = [
        lost.text
        for lost in absent
        if lost.shape == least_for_finding - 1 and lost.text not in certain
    ]
    if certain:
        written = [code.text for code in codes_in(parted(scores.output)[row][0])]
        new = (code for code in written if not any(code in text for text in witnesses))
        yield finding(_KIND, new, certain)
    if likely:
        yield hint(_KIND, [], likely)


def _escaped(scores: Segments, row: int) -> Iterator[Finding]:
    """A finding for an entity such as `&amp;` where no other side has one.

    Tokenised output is left alone, since Moses' tokeniser writes entities too.
    """
    output, *witnesses = (side.text[row] for side in scores.sides)
    if _TOKENISED.search(output) or any(map(_ENTITY.search, witnesses)):
        return
    if scores.once(_is_mostly_tokenised):  # A single line need not show it.
        return
    entities = [entity for entity in _ENTITY.findall(output) if html.unescape(entity) != entity]
    if entities:
        yield finding(_KIND, entities, map(html.unescape, entities))


def _is_mostly_tokenised(scores: Segments) -> bool:
    outputs = scores.output.text
    return 2 * sum(bool(_TOKENISED.search(output)) for output in outputs) > len(outputs)


def _find(labelling: Labelling) -> Iterator[list[Finding]]:
    scores = labelling.scores
    witness = scores.source if scores.has_source else scores.references[0]
    for row, (codes, output) in enumerate(zip(_codes(witness), scores.output.text, strict=True)):
        evidence = list(_missing(scores, row, codes)) if codes else []
        yield [*evidence, *_escaped(scores, row)] if "&" in output else evidence


VERBATIM = Check([_KIND], _find)
