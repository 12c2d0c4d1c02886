"""A glossary term that is not translated as the glossary says."""

from functools import partial

from fluinad_monitor.checks.check import Check, Finding, against_each, finding, language_of
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.glossary import GLOSSARY, Glossary
from fluinad_monitor.text.ragged import Array, objects


@feature
def _read(sentences: Sentences) -> Array:
    is_source = sentences.role == "source"
    finder = sentences.models[GLOSSARY].finder(language_of(sentences).code, of_sources=is_source)
    # A source term inside a longer one is translated as the longer one says.
    return objects([list(finder.find(text, nested=not is_source)) for text in sentences.text])


def _compare(
    glossary: Glossary, output: list[str], reference: list[str] | None, source: list[str] | None
) -> list[Finding]:
    """Where the reference does without the term, it is meant in another sense, and is not due."""
    if source is None:
        due = [glossary.synonyms[term] for term in reference or ()]
    else:
        due = [glossary.translations[term] for term in source]
    missing = [terms for terms in due if not any(term in output for term in terms)]
    expected = [
        term for terms in missing for term in terms if reference is None or term in reference
    ]
    return [finding("term", [], expected)] if expected else []


TERMS = Check(
    ["term"],
    lambda labelling: against_each(
        labelling.scores, _read, partial(_compare, labelling.scores.models[GLOSSARY])
    ),
    model=GLOSSARY,
    version=2,
)
