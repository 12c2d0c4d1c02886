"""The field's words, explained for a reader who has not seen the manual."""

import re
from collections.abc import Iterable

MEANINGS = {
    "fi": "fluently inadequate: a translation that reads well and seems to have little to do with "
    "what it should say",
    "critical": "an error that would mislead a reader, such as a wrong number or a lost “not”",
    "hinted": "a possible error that is too uncertain to count as critical",
    "inadequate": "a translation that is no closer to what it should say than a random sentence is",
    "fluent": "a translation that reads about as well as a human one",
    "bleu": "how many of a human translation's words and phrases are matched",
    "chrf": "like BLEU, but by runs of letters",
    "judge_score": "the mean score from your judge, a second model that rates translations",
}
# Each kind of error, as what is wrong with a translation.
KINDS = {
    "unrelated": "it has little in common with what it should say",
    "content dropped": "it says only a part",
    "content added": "it says much that is not there",
    "looping": "it repeats itself",
    "source copied": "it is the source, untranslated",
    "reworded": "it is far from its reference, which may only word it otherwise",
    "unchecked": "the lexicon finds little in it, but knows too little to call it wrong",
    "blank": "it is empty",
    "capitals": "it is all in capitals, or has none",
    "omission": "it leaves out a part of the sentence",
    "negation": "it adds or loses a “not”",
    "untranslated": "it leaves words in the source language",
    "verbatim": "it changes a code that must be copied as it is",
    "chatter": "it talks to the user, and does not only translate",
}
# What a model has done when it fails each kind of probe.
_PROBE_FAILURES = {
    "joined": "lost one of two sentences on a line",
    "fragment": "made up words for input with nothing to translate",
    "capitals": "mistranslated text in capitals",
    "name": "lost or changed a new name",
    "number": "lost or changed a number",
    "punctuation": "changed its translation when only punctuation changed",
    "typo": "changed much of its translation after one typo",
    "verbatim": "damaged a tag, URL or placeholder",
}
_SCALE = "from 0 to 100; higher is better"
# Each term, a pattern that finds it, and its meaning.
_TERMS = [
    ("parent", r"\bparent\b", "the model that training started from"),
    ("checkpoint", r"\b[Cc]heckpoints?\b", "the model as it was saved at one point in training"),
    (
        "average",
        r"\baverage of\b|% of the parent",
        "one model mixed from several; a share of the parent helps to keep what that knew",
    ),
    ("weights", r"\bweights\b", "the numbers that a model consists of"),
    ("dev set", r"\bdev sets?\b", "sentences with human translations, set aside for testing"),
    ("segment", r"\bsegments?\b", "one line of text, usually a sentence"),
    ("reference", r"\breferences?\b", "a human translation to compare with"),
    ("BLEU", r"\bBLEU\b", f"{MEANINGS['bleu']}, {_SCALE}"),
    ("chrF", r"\bchrF\b", f"how many of a human translation's runs of letters match, {_SCALE}"),
    ("folded", r"\bfolded\b", "scored in lower case"),
    ("critical error", r"\bcritical\b", MEANINGS["critical"]),
    ("FI", r"\bFI\b", MEANINGS["fi"]),
    ("inadequate", r"(?<!fluently )\binadequate\b", MEANINGS["inadequate"]),
    ("checks", r"\bchecks\b", "automatic tests of numbers, names, negation and the like"),
    ("hint", r"\bhints?\b", MEANINGS["hinted"]),
    ("term", r"\bterms?\b", "a word or phrase that your text always translates in one way"),
    ("probe", r"\bprobes?\b", "a test sentence that we edit, so that the right result is known"),
    ("judge", r"\b(the|your) judge\b", "a second model, which rates the translations"),
    ("significant", r"\bsignificant(ly)?\b", "too large to be put down to chance"),
    ("forgetting", r"\bforg[eo]t(s|ten|ting)?\b", "getting worse at text that the parent knew"),
    ("vocabulary", r"\bvocabulary\b", "the characters and pieces of words that a model can write"),
]


def terms_in(lines: Iterable[str]) -> dict[str, str]:
    """Return a definition of each technical term, such as BLEU, that occurs in the given lines.

    Commands in backticks are skipped.

    >>> list(terms_in(["BLEU rose. `fluinad probe` looks closer."]))
    ['BLEU']
    """
    text = re.sub("`[^`]*`", "", "\n".join(lines))
    return {term: meaning for term, pattern, meaning in _TERMS if re.search(pattern, text)}


def probe_failure(kind: str) -> str:
    """Describe how a model fails one kind of probe sentence, as a phrase to follow "it"."""
    return _PROBE_FAILURES.get(kind, f"failed the test '{kind}'")


def capitalised(text: str) -> str:
    """Put a text's first letter in upper case, and leave the rest as it is."""
    return text[:1].upper() + text[1:]
