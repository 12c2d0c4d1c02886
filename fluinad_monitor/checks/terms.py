"""A term that is not translated as the glossary says, or as the training text always does.

The user vouches for a glossary, so a departure from it is a finding. One from a learned term is a
hint. A glossary takes the place of all the learned terms.
"""

from collections.abc import Iterator
from typing import NamedTuple

from fluinad_monitor.checks.check import Check, Finding, finding, finding_if, language_of
from fluinad_monitor.metrics.label import Labelling
from fluinad_monitor.metrics.metric import Segments
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.glossary import GLOSSARY, Glossary
from fluinad_monitor.models.learned_terms import LEARNED_TERMS, Term, searchable
from fluinad_monitor.text.dictionary import lemma
from fluinad_monitor.text.ragged import Array, objects
from fluinad_monitor.text.terms import bare


class TermUse(NamedTuple):
    """A glossary or learned term that a segment calls for, and whether the output uses it."""

    source: str  # Blank where there is no source.
    targets: tuple[str, ...]  # Those that the reference has, or else all that are allowed.
    is_kept: bool


@feature
def _glossary_terms(sentences: Sentences) -> Array:
    is_source = sentences.role == "source"
    finder = sentences.models[GLOSSARY].finder(language_of(sentences).code, of_sources=is_source)
    # A source term inside a longer one is translated as the longer one says.
    return objects([list(finder.find(text, nested=not is_source)) for text in sentences.text])


def _by_glossary(
    glossary: Glossary, output: list[str], reference: list[str] | None, source: list[str] | None
) -> Iterator[TermUse]:
    """The glossary's terms that are due in one segment.

    Where the reference does without a term, the word is meant in another sense, and is not due.
    """
    if source is None:
        due = [("", glossary.synonyms[term]) for term in reference or ()]
    else:
        due = [(term, glossary.translations[term]) for term in source]
    for term, allowed in due:
        targets = [
            target for target in dict.fromkeys(allowed) if reference is None or target in reference
        ]
        if targets:
            yield TermUse(term, tuple(targets), any(target in output for target in allowed))


def _glossary_uses(scores: Segments, reference: Sentences | None) -> list[list[TermUse]]:
    absent = [None] * len(scores.output)
    sides = (
        _glossary_terms(scores.output),
        absent if reference is None else _glossary_terms(reference),
        _glossary_terms(scores.source) if scores.has_source else absent,
    )
    return [list(_by_glossary(scores.models[GLOSSARY], *row)) for row in zip(*sides, strict=True)]


@feature
def _learned_terms(source: Sentences) -> Array:
    """The learned terms that each source has."""
    learned, words = source.models[LEARNED_TERMS], source.interned
    by_sentence = words.where(words.each(learned.is_source, bool)).lists()
    # Two forms of a word are one term.
    by_stem = (
        {learned.by_source[word].stem: learned.by_source[word] for word in of_sentence}
        for of_sentence in by_sentence
    )
    return objects([list(terms.values()) for terms in by_stem])


@feature
def _searchable(sentences: Sentences) -> Array:
    return objects(list(map(searchable, sentences.words)))


def _keeps_to(term: Term, output: Sentences, row: int) -> bool:
    """Whether an output has a learned term in any form: inflected, or in a compound."""
    if term.stem in _searchable(output)[row]:
        return True
    words, code = output.words[row], language_of(output).code
    if any(bare(term.stem) in bare(word) for word in words):
        return True
    listed = lemma(term.target, code)
    alike = (word for word in words if len(set(word) & set(term.stem)) > len(set(term.stem)) / 2)
    return bool(listed) and any(lemma(word, code) == listed for word in alike)


def _learned_uses(scores: Segments, reference: Sentences | None) -> list[list[TermUse]]:
    assert reference is not None
    rows = enumerate(zip(_learned_terms(scores.source), _searchable(reference), strict=True))
    return [
        [
            TermUse(term.source, (term.target,), _keeps_to(term, scores.output, row))
            for term in terms
            if term.stem in text
        ]
        for row, (terms, text) in rows
    ]


def term_uses(scores: Segments) -> Array:
    """List the glossary or learned terms each segment calls for, and if the output uses each.

    With several references, the one under which the output misses the fewest counts.
    """
    uses = _glossary_uses if GLOSSARY in scores.models else _learned_uses
    by_reference = [uses(scores, reference) for reference in scores.references] or [
        uses(scores, None)
    ]
    return objects([min(row, key=missed_count) for row in zip(*by_reference, strict=True)])


def missed_count(uses: list[TermUse]) -> int:
    """Count the required terms that one output fails to translate as prescribed."""
    return sum(not use.is_kept for use in uses)


def _find(labelling: Labelling) -> Iterator[list[Finding]]:
    scores = labelling.scores
    for uses in scores.once(term_uses):
        missed = [target for use in uses if not use.is_kept for target in use.targets]
        if missed:
            yield [finding_if(GLOSSARY in scores.models, finding("term", [], missed))]
        else:
            yield []


def _obstacle(labelling: Labelling) -> str | None:
    scores = labelling.scores
    if GLOSSARY in scores.models:
        return None
    if LEARNED_TERMS not in scores.models:
        return (
            "no terms are known; give --glossary, or a profile that was fitted with --source, "
            "which learns terms from the training text"
        )
    if not scores.models[LEARNED_TERMS].terms:
        return "no terms could be learned from the training text; give --glossary"
    if not (scores.has_source and scores.references):
        return (
            "terms learned from the training text are checked only with both --src and --ref; "
            "give both, or --glossary"
        )
    return None


TERMS = Check(["term"], _find, _obstacle, version=3)
