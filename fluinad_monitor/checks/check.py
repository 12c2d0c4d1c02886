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
from fluinad_monitor.text.pipeline import normalize, unescape
from fluinad_monitor.text.ragged import Array, objects
from fluinad_monitor.text.verbatim import split_verbatim

NO_LANGUAGE = (
    "the target language is not known; name it with --language, "
    "in a new `fit` if there is a profile"
)
_ALONE = {"untranslated": "left standing", "meaning": "in doubt", "script": "in another script"}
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
    written, expected = (
        ", ".join(f"“{w}”" for w in found[side]) for side in ("written", "expected")
    )
    if written and expected:
        words = f"{written} for {expected}"
    elif written:
        words = f"{written} {_ALONE.get(found['kind'], 'added')}"
    else:
        words = expected and f"{expected} missing"
    return f"{found['kind']}: {'; '.join(filter(None, [words, found.get('note')]))}"


def hint_in_words(found: Finding) -> str:
    return f"hint of {in_words(found)}"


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
            return f"no --{self.model.name} was given to `fit` or to the run"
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
