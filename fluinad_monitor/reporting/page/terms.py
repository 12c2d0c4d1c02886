"""What each term on the page means, for a reader who has not seen the manual."""

import math
from collections.abc import Mapping

from fluinad_monitor.metrics import declared_scores
from fluinad_monitor.metrics.fluency import FLUENCY_SCORES

_MEANINGS = {
    "fi": "fluently inadequate. It reads well, and has little to do with what it should say",
    "critical": "it would mislead: it is unrelated, loops, copies its source, or has a finding "
    "such as a wrong number",
    "hinted": "a check saw something that is worth a look, and too uncertain to count as critical",
    "terms_kept": "the terms that the output translates as the glossary or the training text does",
    "judge_score": "the mean score from your judge; higher is better",
    "fluent": "it reads about as well as the references do",
    "inadequate": "it has no more in common with what it should say than a random sentence has",
    "looping": "it repeats itself",
    "reference_fluent": "the references that count as fluent; about 90% if the profile suits them",
    "risk": "what to read first: about 0.2 for a right translation and 1 for an unrelated one, and "
    "more for a long one",
    "bleu": "runs of words shared with the reference",
    "chrf": "runs of letters shared with the reference",
    "bleu_folded": "BLEU of the text in lower case and with plain punctuation, as FI's test has it",
    "chrf_folded": "chrF with word pairs, of the text in lower case and with plain punctuation",
    "bvss": "meaning shared with the reference, by word vectors",
    "bvss_reference": "how much of the reference's meaning the output has",
    "bvss_system": "how much of the output's meaning the reference has",
    "lexicon": "how much of the source and the output translate each other",
    "mam": "likeness to the reference in topic",
    "xam": "likeness to the source in topic",
    "fm": "how likely a language model finds the words",
    "amfm": "a blend of likeness in topic and likely wording",
    "encoder_reference": "a neural model's likeness to the reference",
    "encoder_source": "a neural model's likeness to the source",
    "judge_reference": "the judge's log-odds that it says the same as the reference",
    "judge_source": "the judge's log-odds that it says the same as the source",
    **dict.fromkeys(FLUENCY_SCORES, "how naturally it reads, to a language model"),
}
KINDS = {
    "unrelated": "it has little in common with what it should say",
    "content dropped": "it says only a part",
    "content added": "it says much that is not there",
    "looping": _MEANINGS["looping"],
    "source copied": "it is the source, untranslated",
    "reworded": "it is far from its reference, which may only word it otherwise",
    "unchecked": "the lexicon finds little in it, but knows too little to call it wrong",
}


def meaning(key: str) -> str:
    """Of a label, a rate or a score. A score's includes its scale."""
    parts = [_MEANINGS.get(key.removesuffix("_percent"), "")]
    if score := declared_scores().get(key):
        low, high = score.bounds
        span = f"from {low:g} to {high:g}, " if math.isfinite(high - low) else ""
        parts.append(f"{span}{'higher' if score.higher_is_better else 'lower'} is better")
    return "; ".join(filter(None, parts))


def columns(thresholds: Mapping[str, float]) -> list[dict[str, object]]:
    """The scores beside each sentence: its risk, the fluency test's, and the adequacy test's."""
    found: list[dict[str, object]] = [{"title": "risk", "meaning": meaning("risk"), "digits": 2}]
    for place, (name, threshold) in enumerate(thresholds.items()):
        score = declared_scores().get(name)
        digits = 1 if score and score.bounds[1] == 100 else 2
        limit = f"{'fails at or below' if place else 'fluent above'} {threshold:.{digits}f}"
        title = (score and score.title) or name if place else "fluency"
        if name == "bleu":
            title = "folded BLEU"
        found.append({"title": title, "meaning": f"{meaning(name)}; {limit}", "digits": digits})
    return found
