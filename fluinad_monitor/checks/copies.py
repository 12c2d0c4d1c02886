"""URLs, e-mail addresses, placeholders and tags: changed, dropped, invented or misplaced."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from fluinad_monitor.checks.check import (
    Check,
    Finding,
    against_each,
    finding,
    finding_if,
    language_of,
    parted,
)
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.languages import Language
from fluinad_monitor.text.pipeline import normalize, unescape
from fluinad_monitor.text.ragged import Array, objects
from fluinad_monitor.text.verbatim import KINDS, PRINTF

Item = tuple[str, str]  # Its kind and its spelling.
_PRINTF = re.compile(PRINTF, re.I)
_BRACES = re.compile(r"\{(?P<place>\d*)(?P<form>[:!,][^{}]*)?\}")
_NUMBERING = re.compile(r"^(%)\d+\$|^(\{)\d+(?=[:!,}])")
_TAG = re.compile(r"[<\[](/?)([\w:.-]+)(?:=.*)?[>\]]")
_TOKENISED = re.compile(r" [.,](?: |$)")
# As `<Enter>` and `<file>`, these may well be words to translate, unless a closing tag follows.
_WORD_IN_BRACKETS = re.compile(r"< ?([A-Z][A-Za-z]+|[a-z]{4,}) ?>")
_READABLE_ATTRIBUTE = re.compile(
    r"""(\b(?:alt|title|placeholder|label|aria-\w+|summary|content) ?= ?)(?:"[^"]*"|'[^']*')""",
    re.I,
)
_PERCENTAGE = re.compile(r"%\d")  # As Turkish writes it, and as Qt writes a placeholder.
_ADDRESSES = ("url", "email")
_MOST_SEARCHES = 20


class _Copyables(NamedTuple):
    """A sentence, with the things in it that must be copied."""

    text: str
    items: list[Item]
    language: Language

    def has_percentage(self, figure: str) -> bool:
        """Whether the sentence has this figure as a percentage."""
        amounts = self.language.quantities.read(normalize(self.text))
        return any("percent" in amount.units and amount.number == int(figure) for amount in amounts)

    def arguments(self) -> dict[tuple[str, str], str]:
        """Each positional placeholder, by the argument that it takes and its form."""
        arguments, turn = {}, 0
        for _, item in self.items:
            is_printf = item.startswith("%")
            match = (_PRINTF if is_printf else _BRACES).fullmatch(_squeezed(item))
            if not match or match.groupdict().get("key"):
                continue
            place = match["place"]
            if not place:  # It takes the next argument. printf counts from 1, and braces from 0.
                turn += 1
                place = str(turn if is_printf else turn - 1)
            arguments[place, (match["form"] or "").lower()] = item
        return arguments

    def misnested(self) -> list[str]:
        """The first closing tag that does not close the last opened one, in a list, if any."""
        tags = [
            (spelling, _TAG.match(_squeezed(re.sub(r"(?<=\w) [\w:-]+ ?=.*>", ">", spelling))))
            for _, spelling in self.items
        ]
        paired, opened = {tag[2].lower() for _, tag in tags if tag and tag[1]}, []
        for item, tag in tags:
            if tag and not tag[1] and tag[2].lower() in paired:
                opened.append(tag[2].lower())
            elif tag and tag[1] and (not opened or opened.pop() != tag[2].lower()):
                return [item]
        return []


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _key(item: Item, in_any_case: bool) -> Item:
    """The form in which two items are compared. A numbered placeholder counts as its plain form."""
    kind, spelling = item
    if kind == "tag":  # Attributes that a reader sees, such as `alt`, are translated.
        spelling = _READABLE_ATTRIBUTE.sub(r"\1", spelling)
    plain = _NUMBERING.sub(r"\1\2", _squeezed(spelling))
    return kind, plain.lower() if in_any_case or kind != "placeholder" else plain


@feature
def _read(sentences: Sentences) -> Array:
    pairs = zip(sentences.text, parted(sentences), strict=True)
    language = language_of(sentences)
    return objects([_Copyables(text, items, language) for text, (_, items) in pairs])


def _compare(
    output: _Copyables, reference: _Copyables | None, source: _Copyables | None
) -> list[Finding]:
    witnesses = [side for side in (reference, source) if side]
    if output.items in [witness.items for witness in witnesses]:
        return []
    sides = [output, *witnesses]
    closed = {
        _squeezed(spelling).lower()
        for side in sides
        for _, spelling in side.items
        if "/" in spelling[:3]
    }

    def is_due(item: Item) -> bool:
        if _PERCENTAGE.fullmatch(item[1]):
            return not any(side.has_percentage(item[1][1]) for side in sides)
        word = _WORD_IN_BRACKETS.fullmatch(item[1])
        return not word or f"</{word[1].lower()}>" in closed

    output, *witnesses = (side._replace(items=list(filter(is_due, side.items))) for side in sides)
    changes = list(_changed(output, witnesses)) or list(_misplaced(output, witnesses))
    # A source may spell an address out, as speech does.
    return [
        finding_if(reference or change["expected"] or change["kind"] not in _ADDRESSES, change)
        for change in changes
    ]


def _changed(output: _Copyables, witnesses: list[_Copyables]) -> Iterator[Finding]:
    """A finding for each kind of item that the output has more or less often than every witness."""
    sides = [output, *witnesses]
    # Case and spaces may be a tokeniser's doing, and no error of the model's.
    in_any_case = any(side.text.islower() or side.text.isupper() for side in sides)
    ours, *theirs = counts = [
        Counter(_key(item, in_any_case) for item in side.items) for side in sides
    ]
    disputed = [key for key in ours | theirs[0] if all(ours[key] != other[key] for other in theirs)]
    for side, count in zip(sides, counts, strict=True):
        if _TOKENISED.search(side.text):
            text = _squeezed(unescape(side.text)).lower()
            for key in disputed[:_MOST_SEARCHES]:
                count[key] = max(count[key], text.count(key[1].lower()))
    added = {key for key in disputed if all(ours[key] > other[key] for other in theirs)}
    lost = {key for key in disputed if all(ours[key] < other[key] for other in theirs)}
    written, expected = (
        [item for item in side.items if _key(item, in_any_case) in keys]
        for side, keys in ((output, added), (witnesses[0], lost))
    )
    for kind in dict.fromkeys(kind for kind, _ in (*written, *expected)):
        yield finding(kind, _spellings(written, kind), _spellings(expected, kind))


def _spellings(items: list[Item], wanted_kind: str) -> list[str]:
    return [spelling for kind, spelling in items if kind == wanted_kind]


def _misplaced(output: _Copyables, witnesses: list[_Copyables]) -> Iterator[Finding]:
    """Findings for placeholders that take the wrong arguments, and for tags in the wrong order."""
    ours, *theirs = (side.arguments() for side in (output, *witnesses))
    if all(ours and arguments and ours.keys() != arguments.keys() for arguments in theirs):
        written = [item for key, item in ours.items() if key not in theirs[0]]
        expected = [item for key, item in theirs[0].items() if key not in ours]
        yield finding("placeholder", written, expected)
    tags = output.misnested()
    if tags and not any(witness.misnested() for witness in witnesses):
        yield finding("tag", tags, _spellings(witnesses[0].items[:1], "tag"))


COPIES = Check(KINDS, lambda labelling: against_each(labelling.scores, _read, _compare), version=3)
