"""Scores for each segment. A new metric is one file, and one line in this list."""

from collections.abc import Sequence

from fluinad_monitor.metrics import (
    amfm,
    bleu,
    bvss,
    chrf,
    embeddings,
    entailment,
    fluency,
    lexicon,
    repetition,
)
from fluinad_monitor.metrics.metric import Metric, Score, Segments
from fluinad_monitor.metrics.sentences import Sentences

METRICS: list[Metric] = [
    fluency.FLUENCY,
    bleu.BLEU,
    chrf.CHRF,
    bvss.BVSS,
    embeddings.AVERAGED,
    embeddings.ENCODER_REFERENCE,
    embeddings.ENCODER_SOURCE,
    lexicon.COVERAGE,
    entailment.TO_REFERENCE,
    entailment.TO_SOURCE,
    repetition.REPETITION,
    *amfm.AM_FM,
]


def measure(
    output: Sentences,
    references: Sequence[Sentences] = (),
    source: Sentences | None = None,
    *,
    with_slow: bool = True,
) -> Segments:
    """Bundle outputs, references and sources into a batch that computes scores on demand.

    Unless `with_slow`, the scores that need a slow model are left out.
    """
    slow = () if with_slow else output.models.slow
    metrics = [
        metric
        for metric in METRICS
        if not any(getattr(need, "name", "") in slow for need in metric.needs)
    ]
    return Segments(metrics, output, references, source)


def declared_scores() -> dict[str, Score]:
    """Map the name of every per-segment score, such as `chrf`, to its scale and display rules."""
    return {score.name: score for metric in METRICS for score in metric.scores}
