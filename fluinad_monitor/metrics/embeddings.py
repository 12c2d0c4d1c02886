"""Cosines between whole sentences: of their mean word vectors, and of the encoder's embeddings."""

import numpy as np

from fluinad_monitor.metrics.metric import REFERENCE, SOURCE, Metric, ReadingLimit, Score
from fluinad_monitor.metrics.sentences import Sentences, feature
from fluinad_monitor.models.encoder import ENCODER
from fluinad_monitor.models.table import cosine
from fluinad_monitor.models.vectors import VECTORS
from fluinad_monitor.text.ragged import Array


@feature
def _summed(sentences: Sentences) -> Array:
    return sentences.models[VECTORS].sums(sentences.tokens)


@feature
def _encoded(sentences: Sentences) -> Array:
    return sentences.models[ENCODER].encode(sentences.text.tolist())


@feature
def _is_cut(sentences: Sentences) -> Array:
    return sentences.models[ENCODER].would_cut(sentences.text.tolist())


_LIMIT = ReadingLimit(
    lambda segments: np.any([_is_cut(side) for side in segments.sides], axis=0),
    "are longer than the encoder reads, so it scored only their beginnings",
)
AVERAGED = Metric(
    [Score("averaged_embeddings", bounds=(-1, 1))],
    lambda s: {"averaged_embeddings": cosine(_summed(s.output), _summed(s.reference))},
    needs=[REFERENCE, VECTORS],
)
ENCODER_REFERENCE = Metric(
    [Score("encoder_reference", "encoder, to the reference", (-1, 1), calibrated=True)],
    lambda s: {"encoder_reference": cosine(_encoded(s.output), _encoded(s.reference))},
    needs=[REFERENCE, ENCODER],
    limit=_LIMIT,
)
ENCODER_SOURCE = Metric(
    [Score("encoder_source", "encoder, to the source", (-1, 1), calibrated=True)],
    lambda s: {"encoder_source": cosine(_encoded(s.output), _encoded(s.source))},
    needs=[SOURCE, ENCODER],
    limit=_LIMIT,
)
