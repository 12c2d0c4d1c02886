"""What each check declares, and what it finds.

A check's evidence has two tiers. A finding is nearly certain, and makes its segment critical. A
hint is worth a look: it is shown and raises the risk, but is in no critical rate.
"""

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
from fluinad_monitor.text.pipeline import normalize, unescape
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


class _Remark(TypedDict, total=False):
    """What only some findings have."""

    note: str  # The cause, where that is known.
    is_hint: bool  # Only until a segment's evidence is sorted into its two lists.


class Finding(_Remark):
    """An error of a named kind in one segment, or a hint of one."""

    kind: str
    words: list[str]  # Those that caused it: `written`, then `expected`.
    written: list[str]  # The output's.
    expected: list[str]  # The reference's, the source's or the glossary's.


def finding(kind: str, written: Iterable[str], expected: Iterable[str]) -> Finding:
    ours, theirs = list(dict.fromkeys(written)), list(dict.fromkeys(expected))
    return {"kind": kind, "words": ours + theirs, "written": ours, "expected": theirs}


def hint(kind: str, written: Iterable[str], expected: Iterable[str]) -> Finding:
    return finding_if(False, finding(kind, written, expected))


def finding_if(is_certain: object, found: Finding) -> Finding:
    """The finding as it is, or else as a hint."""
    return found if is_certain else {**found, "is_hint": True}


def sure(found: Iterable[Finding]) -> list[Finding]:
    """The findings among some evidence, without the hints."""
    return [one for one in found if not one.get("is_hint")]


def is_minimal_edit(output: str, reference: str) -> bool:
    """Whether two sentences are so alike that what differs cannot have been said another way."""
    return Indel.normalized_similarity(output, reference) >= _NEARLY_THE_SAME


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

    kinds: Sequence[str]  # Of its findings and hints.
    find: Callable[[Labelling], Iterable[list[Finding]]]  # For each segment.
    # Why it cannot run with these models and texts, or None. The output has no say in that.
    obstacle: Callable[[Labelling], str | None] = lambda labelling: None
    model: ModelKind[Any] | None = None  # One that the user adds with the flag of its name.
    version: int = 1  # Raise it when a change gives any segment other findings.

    def why_off(self, labelling: Labelling) -> str | None:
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
    """Call `compare(output, reference, source)` on what `read` gives. A missing text is None.

    A segment is clear if any one of its references clears it. With `is_alike`, an output that is
    not like its reference is also set against the source alone, so that a reference hides nothing.
    """

    def with_source_alone(output: object, reference: object, source: object) -> list[Finding]:
        if is_alike and is_alike(output, reference):
            return []
        found = compare(output, reference, source)
        if sure(found):
            return found
        alone = compare(output, None, source)
        is_stronger = sure(alone) or (alone and not found)
        return alone if is_stronger and not compare(reference, None, source) else found

    absent = objects([None] * len(scores.output))
    sources = read(scores.source) if scores.has_source else absent
    references = [read(side) for side in scores.references] or [absent]
    judge = with_source_alone if is_alike and scores.references and scores.has_source else compare
    each = [map(judge, read(scores.output), reference, sources) for reference in references]
    if len(each) == 1:
        return each[0]
    return (
        min(row, key=lambda found: (len(sure(found)), len(found)))
        for row in zip(*each, strict=True)
    )


def language_of(sentences: Sentences) -> Language:
    languages = sentences.models[LANGUAGES]
    return languages.source if sentences.role == "source" else languages.target


@feature
def parted(sentences: Sentences) -> Array:
    """Each sentence's prose, and the things in it that are copied and not translated."""
    return objects([split_verbatim(unescape(text)) for text in sentences.text])


@feature
def plain_prose(sentences: Sentences) -> Array:
    rows = zip(parted(sentences), sentences.plain, strict=True)
    return objects([normalize(prose) if items else plain for (prose, items), plain in rows])


@feature
def prose_words(sentences: Sentences) -> Interned:
    """What stands between the spaces of `plain_prose`."""
    rows = [row for row, (_, items) in enumerate(parted(sentences)) if items]
    return sentences.spaced.replacing(rows, map(str.split, plain_prose(sentences)[rows]))
