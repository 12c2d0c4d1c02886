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
    """An error that a check reports in one translation, with the wrong and expected words.

    One that is marked with `is_hint` is only a hint: worth a look, but not certain.
    """

    kind: str
    words: list[str]  # `written`, and then `expected`.
    written: list[str]  # The wrong words of the output.
    expected: list[str]  # The words of the reference, source or glossary that it lacks.


def finding(kind: str, written: Iterable[str], expected: Iterable[str]) -> Finding:
    """Record a nearly certain translation error: its kind, the wrong and the expected words."""
    ours, theirs = list(dict.fromkeys(written)), list(dict.fromkeys(expected))
    return {"kind": kind, "words": ours + theirs, "written": ours, "expected": theirs}


def hint(kind: str, written: Iterable[str], expected: Iterable[str]) -> Finding:
    """Record a possible translation error, which is worth a look but is not certain."""
    return finding_if(False, finding(kind, written, expected))


def finding_if(is_certain: object, found: Finding) -> Finding:
    """Return a reported error unchanged if `is_certain`, or else marked as an uncertain hint."""
    return found if is_certain else {**found, "is_hint": True}


def sure(found: Iterable[Finding]) -> list[Finding]:
    """Keep the nearly certain errors in a list of check results, and drop the uncertain hints."""
    return [item for item in found if not item.get("is_hint")]


def is_minimal_edit(output: str, reference: str) -> bool:
    """Whether an output and its reference are nearly identical, character by character.

    What differs between two such sentences cannot be just another way to say the same.
    """
    sides = (_TOKENISERS_SPACE.sub("", without_inner_spaces(text)) for text in (output, reference))
    return Indel.normalized_similarity(*sides) >= _NEARLY_THE_SAME


def in_words(found: Finding) -> str:
    """Describe an error that a check found, in one line of English for a translator.

    >>> in_words(finding("number", ["20 mg"], ["2 mg"]))
    'number: “20 mg” for “2 mg”'
    >>> in_words(finding("language", ["ru"], ["uk"]))
    'language: Russian instead of Ukrainian'
    """
    return f"{found['kind']}: {_description(found)}"


def hint_in_words(found: Finding) -> str:
    """Describe a possible error in one line of English, which says that it is not certain.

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
    """A rule that looks for certain kinds of translation error, such as a changed number."""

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
    """Run a comparison on each output, its references and source, and yield the errors found.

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
    """The word lists of the language of some sentences, whether source or target."""
    languages = sentences.models[LANGUAGES]
    return languages.source if sentences.role == "source" else languages.target


@feature
def parted(sentences: Sentences) -> Array:
    """Split each sentence into its prose and its URLs, e-mails, placeholders and tags."""
    return objects([split_verbatim(unescape(text)) for text in sentences.text])


@feature
def plain_prose(sentences: Sentences) -> Array:
    """Each sentence normalised, without its URLs, e-mail addresses, placeholders and tags."""
    rows = zip(parted(sentences), sentences.plain, strict=True)
    return objects([normalize(prose) if items else plain for (prose, items), plain in rows])


@feature
def prose_words(sentences: Sentences) -> Interned:
    """Split each normalised sentence at its spaces, leaving out URLs, placeholders and tags.

    E-mail addresses are left out too, as in `plain_prose`.
    """
    rows = [row for row, (_, items) in enumerate(parted(sentences)) if items]
    return sentences.spaced.replacing(rows, map(str.split, plain_prose(sentences)[rows]))
