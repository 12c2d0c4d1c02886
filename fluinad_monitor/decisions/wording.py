"""The plain words for each measure, each kind of probe and each evaluation set.

A measure's own name, such as `inadequate`, is what programs read and what `--accept` takes. A
measure or a kind of probe that has no words here is shown under its own name.
"""

from collections.abc import Iterable

from fluinad_monitor.decisions.differences import Difference, figure_text
from fluinad_monitor.decisions.pairing import CAPITALS, HINTS, JUDGE, SCORES, TERMS_KEPT
from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES

_MEASURES = {
    JUDGE: "the judge's mean score",
    TERMS_KEPT: "the share of terms kept",
    "FI": "translations that read well but seem to miss the meaning (FI)",
    "inadequate": "translations that seem to miss the meaning (fluent or not)",
    "unrelated": "unrelated translations",
    "blank": "blank translations",
    "looping": "translations that repeat themselves",
    "source copied": "translations that only copy the source",
    "too long to check": "translations that are too long to check",
}
# Each goes on from "translations with".
_ERRORS = {
    "critical": "a critical error",
    CAPITALS: "only capitals or no capitals",
    "chatter": "a chat model's own remarks",
    "country": "a wrong country",
    "email": "a damaged e-mail address",
    "language": "the wrong language",
    "meaning": "a meaning that the judge rejects",
    "name": "a wrong or missing name",
    "negation": "an added or lost negation",
    "number": "a wrong or missing number",
    "omission": "a missing clause or sentence",
    "placeholder": "a damaged placeholder",
    "refusal": "a refusal to translate",
    "script": "words in the wrong script",
    "tag": "a damaged tag",
    "term": "a wrong term",
    "untranslated": "words left untranslated",
    "url": "a damaged URL",
    "verbatim": "damage to text that must stay as it is",
}
# Each goes on from "test sentences with".
_PROBE_EDITS = {
    "capitals": "the source in capitals",
    "fragment": "nothing to translate",
    "joined": "a second sentence on the same line",
    "name": "an unfamiliar name",
    "number": "a changed number",
    "punctuation": "changed punctuation",
    "typo": "a typo",
    "verbatim": "a tag, URL or placeholder",
}

WHAT_PROBES_ARE = "Probes are test sentences that we edit so that the right result is known."
WHAT_CRITICAL_IS = (
    "A critical error is one that automatic checks are nearly sure of, such as a wrong number or a "
    "lost clause."
)


def listed(names: Iterable[str]) -> str:
    """Join names with commas and a final "and", dropping duplicates.

    >>> listed("abac")
    'a, b and c'
    """
    *others, last = list(dict.fromkeys(names)) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, in the singular or the plural.

    >>> counted(1, "segment"), counted(1200, "segment")
    ('1 segment', '1,200 segments')
    """
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def set_in_words(name: str) -> str:
    """Give the phrase by which messages name a dev set, the main test text or the probes.

    >>> set_in_words("general")
    "the dev set 'general'"
    """
    return {MAIN: "the main test text", PROBES: "the probes"}.get(name, f"the dev set '{name}'")


def error_in_words(kind: str) -> str:
    """Describe a kind of translation error as a noun phrase, such as "an added or lost negation".

    >>> error_in_words("negation")
    'an added or lost negation'
    """
    return _ERRORS.get(kind, f"an error of the kind '{kind}'")


def edit_in_words(kind: str) -> str:
    """Describe the edit that one kind of probe makes to a test sentence, such as "a typo".

    >>> edit_in_words("typo")
    'a typo'
    """
    return _PROBE_EDITS.get(kind, f"an edit of the kind '{kind}'")


def measure_in_words(measure: str, dev_set: str = MAIN) -> str:
    """Name a score or an error rate in plain words, as the subject of "rose" or "fell".

    >>> measure_in_words("number")
    'translations with a wrong or missing number'
    >>> measure_in_words("typo", PROBES)
    'failures on test sentences with a typo'
    """
    if dev_set == PROBES:
        return f"failures on test sentences with {edit_in_words(measure)}"
    if measure in SCORES:
        return measure
    if measure.endswith(HINTS):
        return f"translations with signs of {error_in_words(measure.removesuffix(HINTS))}"
    return _MEASURES.get(measure, f"translations with {error_in_words(measure)}")


def movement(measure: str, before: float, after: float, dev_set: str = MAIN) -> str:
    """Say how a score or an error rate changed, as in "BLEU fell from 32.1 to 28.4".

    >>> movement("BLEU", 32.1, 28.4)
    'BLEU fell from 32.1 to 28.4'
    """
    subject = measure_in_words(measure, dev_set)
    old, new = figure_text(measure, before), figure_text(measure, after)
    if before == after:
        return f"{subject} stayed at {old}"
    return f"{subject} {'rose' if after > before else 'fell'} from {old} to {new}"


def difference_in_words(difference: Difference, *, is_gain: bool) -> str:
    """Say how a score or an error rate rose or fell from the baseline model to the candidate."""
    before, after = difference.better, difference.worse
    if is_gain:
        before, after = after, before
    return movement(difference.measure, before, after, difference.dev_set)
