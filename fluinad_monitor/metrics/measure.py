"""Every score of an output against its references and source. A new metric is added here."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fluinad_monitor.metrics import amfm
from fluinad_monitor.metrics.analysis import Analysis, Columns
from fluinad_monitor.metrics.bleu import bleu_statistics, sentence_bleu
from fluinad_monitor.metrics.bvss import bvss, information
from fluinad_monitor.metrics.chrf import chrf, chrf_statistics
from fluinad_monitor.metrics.degeneration import copies, repetition
from fluinad_monitor.metrics.fluency import FLUENCY_SCORES
from fluinad_monitor.models.bundle import Models


@dataclass(frozen=True)
class Measurements:
    scores: Columns
    statistics: Columns  # Summed over segments, these give corpus BLEU and chrF++.


def measure(
    models: Models,
    output: Analysis,
    references: Sequence[Analysis],
    source: Analysis | None,
    fm_form: str = "absolute",
) -> Measurements:
    own = output.columns
    scores = {name: own[name] for name in (*FLUENCY_SCORES, "unknown_share")}
    scores |= {"length": output.tokens.lengths, "fm_absolute": own["fm"]}
    statistics = {}
    licensed_repeats = np.zeros_like(own["repeats"])
    if references:
        statistics["bleu"] = bleu_statistics(output.tokens, [r.tokens for r in references])
        statistics["chrf"] = chrf_statistics(
            (output.characters, output.tokens), [(r.characters, r.tokens) for r in references]
        )
        scores |= {"bleu": sentence_bleu(statistics["bleu"]), "chrf": chrf(statistics["chrf"])}
        each = [_against_reference(models, output, reference) for reference in references]
        scores |= {name: np.max([one[name] for one in each], axis=0) for name in each[0]}
        licensed_repeats = np.max([r.columns["repeats"] for r in references], axis=0)
    scores |= repetition(own["repeats"], licensed_repeats, output.tokens.lengths)
    scores["copied"] = np.zeros(len(output.tokens), bool)
    if source:
        scores |= _against_source(output, references, source)
    scores["fm"] = scores.get(f"fm_{fm_form}", scores["fm_absolute"])
    for name in amfm.ALPHAS:
        if name in scores:
            scores |= amfm.combinations(name, scores[name], scores["fm"])
            scores.setdefault("amfm", scores[f"{name}_fm_mean"])
    return Measurements(scores, statistics)


def _against_reference(models: Models, output: Analysis, reference: Analysis) -> Columns:
    """Similarities to one reference. With several, each score is the best over them."""
    ours, theirs = output.columns, reference.columns
    union = information(models.vectors, output.tokens, reference.tokens)
    scores = bvss(ours["information"], theirs["information"], union)
    scores["averaged_embeddings"] = amfm.cosine(ours["vector"], theirs["vector"])
    scores["mam"] = amfm.am(ours["lsi"], theirs["lsi"])
    scores["fm_relative"] = amfm.relative_fm(ours["fm"], theirs["fm"])
    if "embedding" in ours:
        scores["encoder_reference"] = amfm.cosine(ours["embedding"], theirs["embedding"])
    return scores


def _against_source(output: Analysis, references: Sequence[Analysis], source: Analysis) -> Columns:
    ours, theirs = output.columns, source.columns
    scores = {"copied": copies(output.tokens, source.tokens)}
    for reference in references:  # A name or a formula is rightly copied.
        rows = np.flatnonzero(scores["copied"])
        scores["copied"][rows] = ~copies(reference.tokens[rows], source.tokens[rows])
    if "xlsi" in ours:
        scores["xam"] = amfm.am(ours["xlsi"], theirs["xlsi"])
    if "embedding" in ours:
        scores["encoder_source"] = amfm.cosine(ours["embedding"], theirs["embedding"])
    return scores
