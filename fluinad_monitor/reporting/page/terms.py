"""What each score and rate on the page means, for a reader who has not seen the manual."""

import math
from collections.abc import Mapping

from fluinad_monitor.metrics import declared_scores
from fluinad_monitor.metrics.fluency import FLUENCY_SCORES
from fluinad_monitor.metrics.label import Label
from fluinad_monitor.reporting import glossary

_MEANINGS = {
    **glossary.MEANINGS,
    "terms_kept": "the terms that are translated as in the glossary or the training text",
    "looping": "a translation that repeats itself",
    "reference_fluent": "the references that count as fluent; about 90% if the profile suits them",
    "risk": "what to read first: about 0.2 for a right translation and 1 for an unrelated one, and "
    "more for a long one",
    "bleu_folded": "BLEU of the text in lower case and with plain punctuation, as FI's test has it",
    "chrf_folded": "chrF with word pairs, of the text in lower case and with plain punctuation",
    "bvss": "meaning shared with the reference, by word vectors",
    "bvss_reference": "how much of the reference's meaning the translation has",
    "bvss_system": "how much of the translation's meaning the reference has",
    "lexicon": "how many words of the source and the translation correspond",
    "mam": "likeness to the reference in topic",
    "xam": "likeness to the source in topic",
    "fm": "how likely a language model finds the words",
    "amfm": "a blend of likeness in topic and likely wording",
    "encoder_reference": "likeness to the reference, by a neural model",
    "encoder_source": "likeness to the source, by a neural model",
    "judge_reference": "the judge's log-odds that the translation says what the reference does",
    "judge_source": "the judge's log-odds that the translation says what the source does",
    **dict.fromkeys(FLUENCY_SCORES, "how naturally the translation reads, to a language model"),
}


def meaning(key: str) -> str:
    """Give the report's plain-language definition of an error label, a rate or a score.

    A score's definition includes its scale.
    """
    parts = [_MEANINGS.get(key.removesuffix("_percent"), "")]
    score = declared_scores().get(key)
    if score:
        low, high = score.bounds
        span = f"from {low:g} to {high:g}, " if math.isfinite(high - low) else ""
        parts.append(f"{span}{'higher' if score.higher_is_better else 'lower'} is better")
    return "; ".join(filter(None, parts))


def meaning_sentence(label: Label) -> str:
    """Write a sentence that defines an error rate, for the start of a chart's caption.

    An unknown rate gets an empty string.
    """
    words = meaning(label.name)
    return f"{glossary.capitalised(label.title)} means {words}. " if words else ""


def columns(thresholds: Mapping[str, float]) -> list[dict[str, object]]:
    """Give the title, definition and digits of the report's risk, fluency and adequacy columns."""
    described: list[dict[str, object]] = [
        {"title": "risk", "meaning": meaning("risk"), "digits": 2}
    ]
    for place, (name, threshold) in enumerate(thresholds.items()):
        score = declared_scores().get(name)
        digits = 1 if score and score.bounds[1] == 100 else 2
        if place == 0:
            title, limit = "fluency", "fluent above"
        else:
            title, limit = (score and score.title) or name, "fails at or below"
        if name == "bleu":
            title = "folded BLEU"
        words = f"{meaning(name)}; {limit} {threshold:.{digits}f}"
        described.append({"title": title, "meaning": words, "digits": digits})
    return described
