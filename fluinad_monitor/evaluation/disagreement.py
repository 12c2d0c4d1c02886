"""Raising the risk of a translation that the other systems of a comparison disagree with."""

from collections.abc import Sequence
from dataclasses import replace

from fluinad_monitor.evaluation.evaluation import Evaluation
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.labels.risk import DISAGREEMENT, disagreement
from fluinad_monitor.metrics.sentences import Sentences
from fluinad_monitor.profile.profile import Profile

_WITNESSES = 4  # More add nothing.


def with_disagreement(profile: Profile, systems: Sequence[Evaluation]) -> list[Evaluation]:
    """Increase the risk score of each translation that differs from the other systems' ones.

    Only the first few other systems are consulted.
    """
    if len(systems) < 2:
        return list(systems)
    texts = ([segment.output for segment in system.segments[MAIN]] for system in systems)
    outputs = [Sentences.read(profile.loaded_models, "reference", lines) for lines in texts]
    weighed = []
    for system, output in zip(systems, outputs, strict=True):
        witnesses = [other for other in outputs if other is not output][:_WITNESSES]
        segments = list(
            map(_weighed, system.segments[MAIN], disagreement(output, witnesses).tolist())
        )
        weighed.append(replace(system, segments={MAIN: segments}))
    return weighed


def _weighed(segment: Segment, unlike: float) -> Segment:
    risk = segment.risk + DISAGREEMENT * unlike
    return Segment.of(segment.row | {"risk": risk, "disagreement": unlike})
