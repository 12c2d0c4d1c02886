"""Signs that a model has stopped translating, which no single segment shows."""

from collections import defaultdict
from collections.abc import Sequence

from fluinad_monitor.evaluation.segment import Segment

_LEAST_SEGMENTS = 5
_SAME_SHARE = 0.01
_COLLAPSED_SHARE = 0.1
_CHARACTERS_TO_SHOW = 100


def collapses(segments: Sequence[Segment]) -> dict[str, str]:
    """Warnings, by kind, that many of a model's outputs are blank, copied or all the same."""
    warnings, total = {}, len(segments)
    counts = {
        "is blank": sum(not segment.score("length") for segment in segments),
        "copies the source": sum(segment.has("copied") for segment in segments),
    }
    for fault, count in counts.items():
        if count >= max(_LEAST_SEGMENTS, _COLLAPSED_SHARE * total):
            warnings[fault] = f"the output {fault} in {count} of {total} segments"
    # Many sources rightly give "Thank you.", so only wrong output counts.
    sources = defaultdict(set)
    for segment in segments:
        if segment.score("length") and segment.has("inadequate"):
            sources[segment.output].add(segment.source or segment.reference)
    output = max(sources, key=lambda text: len(sources[text]), default="")
    count = len(sources[output])
    if count >= max(_LEAST_SEGMENTS, _SAME_SHARE * total):
        warnings["repeats"] = (
            f"one output comes back for {count} different sources: {output[:_CHARACTERS_TO_SHOW]!r}"
        )
    return warnings
