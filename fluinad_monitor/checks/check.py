"""What each check declares, and what it finds.

A check's evidence has two tiers. A finding is nearly certain, and makes its segment critical. A
hint is worth a look: it is shown and raises the risk, but is in no critical rate.

The texts that an output is set against, its references and its source, are called its witnesses.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from rapidfuzz.distance import Indel

from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.metric import Segments
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.kind import ModelKind
from fluinad_monitor.models.languages import LANGUAGES, Language
from fluinad_monitor.text.interned import Interned
from fluinad_monitor.text.language_codes import language_name
from fluinad_monitor.text.pipeline import normalize, unescape, without_inner_spaces
from fluinad_monitor.text.ragged import Array, objects
from fluinad_monitor.text.verbatim import split_verbatim

NO_LANGUAGE = (
    "the target language is not known; name it with --language, or if you use a profile, "
    "fit that again with --language"
)
# What is said of an output's words where nothing was expected in their place.
_OF_WRITTEN_WORDS = {
    "untranslated": "left in the source language",
    "meaning": "rejected by the judge",
    "script": "written in the wrong script",
    "chatter": "added by the model as a remark of its own",
    "refusal": "written in place of a translation",
}
# What is said of expected words where the output has nothing in their place.
_OF_EXPECTED_WORDS = {"term": "expected, but not used"}
_NEARLY_THE_SAME = 0.85
_TOKENISERS_SPACE = re.compile(r" (?=\W)|(?<=\W) ")  # Beside a mark, a space says nothing.


class _Remark(TypedDict, total=False):
    """What only some findings have."""

    note: str  # The cause, where that is known.
    is_hint: bool  # Removed once a segment's evidence is sorted into findings and hints.


class Finding(_Remark):
    """An error of a named kind in one segment, or a hint of one."""

    kind: str
    words: list[str]  # `written`, and then `expected`.
    written: list[str]  # The wrong words of the output.
    expected: list[str]  # The words of the reference, source or glossary that it lacks.


def finding(kind: str, written: Iterable[str], expected: Iterable[str]) -> Finding:
    """Make a finding of a kind, from the output's wrong words and the words that were expected."""
    ours, theirs = list(dict.fromkeys(written)), list(dict.fromkeys(expected))
    return {"kind": kind, "words": ours + theirs, "written": ours, "expected": theirs}


def hint(kind: str, written: Iterable[str], expected: Iterable[str]) -> Finding:
    """Make a hint: evidence of an error that is worth a look, but is not certain."""
    return finding_if(False, finding(kind, written, expected))


def finding_if(is_certain: object, found: Finding) -> Finding:
    """Keep a finding as it is if it is certain, and otherwise turn it into a hint."""
    return found if is_certain else {**found, "is_hint": True}


def sure(found: Iterable[Finding]) -> list[Finding]:
    """Pick the findings out of a segment's evidence, and leave the hints."""
    return [item for item in found if not item.get("is_hint")]


def is_minimal_edit(output: str, reference: str) -> bool:
    """Whether two sentences are so alike that what differs cannot have been said another way."""
    sides = (_TOKENISERS_SPACE.sub("", without_inner_spaces(text)) for text in (output, reference))
    return Indel.normalized_similarity(*sides) >= _NEARLY_THE_SAME


def in_words(found: Finding) -> str:
    """Describe a finding for a translator.

    >>> in_words(finding("number", ["20 mg"], ["2 mg"]))
    'number: “20 mg” for “2 mg”'
    >>> in_words(finding("language", ["ru"], ["uk"]))
    'language: Russian instead of Ukrainian'
    """
    return f"{found['kind']}: {_description(found)}"


def hint_in_words(found: Finding) -> str:
    """Describe a hint for a translator, and say that it is not certain.

    >>> hint_in_words(hint("name", [], ["Lindqvist"]))
    'name (a hint, not certain): “Lindqvist” missing'
    """
    return f"{found['kind']} (a hint, not certain): {_description(found)}"


def _description(evidence: Finding) -> str:
    """What differs, and then the cause or the rule in brackets."""
    difference, note = _difference(evidence), evidence.get("note")
    if evidence["kind"] == "verbatim":
        note = "such text must be copied unchanged"
    if difference and note:
        return f"{difference} ({note})"
    if evidence["kind"] == "omission" and not (difference or note):
        return "the translation is too short"
    return difference or note or ""


def _difference(evidence: Finding) -> str:
    """The words that were written and those that were expected. It is empty if there are none."""
    kind = evidence["kind"]
    if kind == "language":
        codes = (*evidence["written"], *evidence["expected"])
        return " instead of ".join(map(language_name, codes))
    written = ", ".join(f"“{word}”" for word in evidence["written"])
    expected = ", ".join(f"“{word}”" for word in evidence["expected"])
    if written and expected:
        return f"{written} for {expected}"
    if written:
        return f"{written} {_OF_WRITTEN_WORDS.get(kind, 'added')}"
    if expected:
        return f"{expected} {_OF_EXPECTED_WORDS.get(kind, 'missing')}"
    return ""


@dataclass(frozen=True, eq=False)
class Check:
    """A test for some kinds of error."""

    kinds: Sequence[str]  # The kinds of finding and hint that it gives.
    find: Callable[[Labelling], Iterable[list[Finding]]]  # A list for each segment.
    # Why it cannot run on these texts, or None. That must not depend on the output.
    obstacle: Callable[[Labelling], str | None] = lambda labelling: None
    model: ModelKind[Any] | None = None  # A model that it needs, added by the flag of its name.
    version: int = 1  # Raise it when a change gives any segment other findings.

    def why_off(self, labelling: Labelling) -> str | None:
        """Say why the check cannot run on these segments, or give None if it can."""
        if self.model and self.model not in labelling.scores.models:
            return f"it needs --{self.model.name}, which was not given to `fit` or to the run"
        return self.obstacle(labelling)


def against_each(
    scores: Segments,
    read: Callable[[Sentences], Array],
    compare: Callable[[Any, Any, Any], list[Finding]],
    *,
    is_alike: Callable[[Any, Any], bool] | None = None,
) -> Iterator[list[Finding]]:
    """Compare each output with each of its references and its source, and yield its evidence.

    This calls `compare(output, reference, source)` on what `read` gives, with None for a missing
    text. A segment is clear if any one of its references clears it. With `is_alike`, an output that
    is not like its reference is also set against the source alone, so that a reference hides
    nothing.
    """

    def with_source_alone(output: object, reference: object, source: object) -> list[Finding]:
        if is_alike and is_alike(output, reference):
            return []
        evidence = compare(output, reference, source)
        if sure(evidence):
            return evidence
        alone = compare(output, None, source)
        is_stronger = sure(alone) or (alone and not evidence)
        return alone if is_stronger and not compare(reference, None, source) else evidence

    absent = objects([None] * len(scores.output))
    sources = read(scores.source) if scores.has_source else absent
    references = [read(side) for side in scores.references] or [absent]
    judge = with_source_alone if is_alike and scores.references and scores.has_source else compare
    by_reference = [map(judge, read(scores.output), reference, sources) for reference in references]
    if len(by_reference) == 1:
        return by_reference[0]
    return (
        min(row, key=lambda evidence: (len(sure(evidence)), len(evidence)))
        for row in zip(*by_reference, strict=True)
    )


def language_of(sentences: Sentences) -> Language:
    """The language of one side of a test set: the source language, or else the target language."""
    languages = sentences.models[LANGUAGES]
    return languages.source if sentences.role == "source" else languages.target


@feature
def parted(sentences: Sentences) -> Array:
    """Split each sentence into its prose, and its addresses, placeholders and tags."""
    return objects([split_verbatim(unescape(text)) for text in sentences.text])


@feature
def plain_prose(sentences: Sentences) -> Array:
    """Each sentence normalised, and without its addresses, placeholders and tags."""
    rows = zip(parted(sentences), sentences.plain, strict=True)
    return objects([normalize(prose) if items else plain for (prose, items), plain in rows])


@feature
def prose_words(sentences: Sentences) -> Interned:
    """Each sentence's `plain_prose`, split at its spaces."""
    rows = [row for row, (_, items) in enumerate(parted(sentences)) if items]
    return sentences.spaced.replacing(rows, map(str.split, plain_prose(sentences)[rows]))
