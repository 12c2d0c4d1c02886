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
        amounts = self.language.quantities.read(normalize(self.text))
        return any("percent" in one.units and one.number == int(figure) for one in amounts)

    def arguments(self) -> dict[tuple[str, str], str]:
        """Each positional placeholder, by the argument that it takes and its form."""
        found, turn = {}, 0
        for _, item in self.items:
            is_printf = item.startswith("%")
            match = (_PRINTF if is_printf else _BRACES).fullmatch(_squeezed(item))
            if match and not match.groupdict().get("key"):
                turn += not match["place"]
                found[
                    match["place"] or str(turn - (not is_printf)), (match["form"] or "").lower()
                ] = item
        return found

    def misnested(self) -> list[str]:
        """A closing tag that does not close the one that was opened last."""
        tags = [
            (i, _TAG.match(_squeezed(re.sub(r"(?<=\w) [\w:-]+ ?=.*>", ">", i))))
            for _, i in self.items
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
    """What counts as the same thing. A numbered placeholder counts as its plain form."""
    kind, spelling = item
    if kind == "tag":  # What a reader sees of it is translated.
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
    models = [side for side in (reference, source) if side]
    if output.items in [model.items for model in models]:
        return []
    sides = [output, *models]
    closed = {_squeezed(i).lower() for side in sides for _, i in side.items if "/" in i[:3]}

    def is_due(item: Item) -> bool:
        if _PERCENTAGE.fullmatch(item[1]):
            return not any(side.has_percentage(item[1][1]) for side in sides)
        word = _WORD_IN_BRACKETS.fullmatch(item[1])
        return not word or f"</{word[1].lower()}>" in closed

    output, *models = (side._replace(items=list(filter(is_due, side.items))) for side in sides)
    found = list(_changed(output, models)) or list(_misplaced(output, models))
    # A source may spell an address out, as speech does.
    return [
        finding_if(reference or one["expected"] or one["kind"] not in _ADDRESSES, one)
        for one in found
    ]


def _changed(output: _Copyables, models: list[_Copyables]) -> Iterator[Finding]:
    sides = [output, *models]
    # Case and spaces may be a tokeniser's doing, and no error of the model's.
    in_any_case = any(side.text.islower() or side.text.isupper() for side in sides)
    ours, *theirs = counts = [Counter(_key(i, in_any_case) for i in side.items) for side in sides]
    disputed = [key for key in ours | theirs[0] if all(ours[key] != one[key] for one in theirs)]
    for side, count in zip(sides, counts, strict=True):
        if _TOKENISED.search(side.text):
            text = _squeezed(unescape(side.text)).lower()
            for key in disputed[:_MOST_SEARCHES]:
                count[key] = max(count[key], text.count(key[1].lower()))
    added = {key for key in disputed if all(ours[key] > one[key] for one in theirs)}
    lost = {key for key in disputed if all(ours[key] < one[key] for one in theirs)}
    written, expected = (
        [item for item in side.items if _key(item, in_any_case) in keys]
        for side, keys in ((output, added), (models[0], lost))
    )
    for kind in dict.fromkeys(kind for kind, _ in (*written, *expected)):
        yield finding(
            kind, *((item for k, item in side if k == kind) for side in (written, expected))
        )


def _misplaced(output: _Copyables, models: list[_Copyables]) -> Iterator[Finding]:
    ours, *theirs = (side.arguments() for side in (output, *models))
    if all(ours and one and ours.keys() != one.keys() for one in theirs):
        pairs = ((ours, theirs[0]), (theirs[0], ours))
        yield finding(
            "placeholder", *([one[key] for key in one if key not in other] for one, other in pairs)
        )
    if (tags := output.misnested()) and not any(model.misnested() for model in models):
        yield finding("tag", tags, (item for kind, item in models[0].items[:1] if kind == "tag"))


COPIES = Check(KINDS, lambda labelling: against_each(labelling.scores, _read, _compare), version=3)
