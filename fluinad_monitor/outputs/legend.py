"""What each figure means, in a few words, for the tables and the log."""

from collections.abc import Iterable

from tabulate import tabulate

from fluinad_monitor.evaluation.figures import Figure

# By the figure's key. A score is from 0 to 1 unless it says otherwise.
_MEANINGS = {
    "fi_percent": "translations that read well but seem to miss the meaning",
    "critical_percent": "translations with a nearly certain error, such as a wrong number",
    "fluent_percent": "translations that read about as well as the references",
    "inadequate_percent": "translations that seem to miss the meaning, fluent or not",
    "unrelated_percent": "translations that have nothing to do with what they should say",
    "looping_percent": "translations that repeat themselves",
    "hinted_percent": "translations with a hint: a possible error, too uncertain to be critical",
    "unjudged_percent": "translations for which your judge gave no usable reply",
    "bleu": "runs of words shared with the references, from 0 to 100",
    "chrf": "runs of letters shared with the references, from 0 to 100",
    "bvss": "meaning shared with the references, by word vectors, from 0 to 1",
    "bvss_reference": "how much of the reference's meaning the output has, from 0 to 1",
    "bvss_system": "how much of the output's meaning the reference has, from 0 to 1",
    "lexicon": "how much of the source and the output translate each other, from 0 to 1",
    "mam": "likeness to the reference in topic, from 0 to 1",
    "xam": "likeness to the source in topic, from 0 to 1",
    "fm": "fluency by a language model, from 0 to 1",
    "amfm": "adequacy and fluency in one score, from 0 to 1",
    "encoder_reference": "a neural model's likeness to the reference, from -1 to 1",
    "encoder_source": "a neural model's likeness to the source, from -1 to 1",
    "judge_reference": "the judge's log-odds that the output says what the reference does",
    "judge_source": "the judge's log-odds that the output says what the source does",
    "terms_kept_percent": "terms translated as in the glossary or the training text",
    "judge_score": "the mean score from your judge; higher is better",
    "bleu_folded": "BLEU in lower case and with plain punctuation",
    "chrf_folded": "chrF with word pairs, in lower case and with plain punctuation",
    "risk": "about 0.2 for a right translation, and 1 for an unrelated one",
    "reference_fluent_percent": "references that count as fluent; about 90 if the profile fits",
}


def meaning_of(figure: Figure) -> str:
    """Say in a few words what a metric measures, or return "" if it has no explanation."""
    return _MEANINGS.get(figure.key, "")


def legend(shown: Iterable[Figure]) -> str:
    """Write the key that goes under a table: one line on what each metric in it means."""
    rows = [(f"{figure.title}:", meaning_of(figure)) for figure in shown if meaning_of(figure)]
    return tabulate(rows, tablefmt="plain", disable_numparse=True)
