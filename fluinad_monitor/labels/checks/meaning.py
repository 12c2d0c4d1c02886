"""A translation that the judge holds to say something else."""

from collections.abc import Iterator

import numpy as np

from fluinad_monitor.labels.checks.check import Check, Finding, finding
from fluinad_monitor.labels.label import Verdicts
from fluinad_monitor.metrics.entailment import is_cut
from fluinad_monitor.metrics.metric import Segments
from fluinad_monitor.models.judge import JUDGE

# How far towards an unrelated sentence a translation must be. One text alone is given less trust,
# since a free reference or a hard source can condemn a right translation.
LEVEL_WITH_BOTH = 0.5
LEVEL_WITH_ONE = 0.75
_WORDS_TO_SHOW = 8


def witnesses(verdicts: Verdicts) -> list[str]:
    """The judge's scores that can be had here, and that calibration found telling."""
    return list(filter(verdicts.has_scale_for, ("judge_reference", "judge_source")))


def _find(verdicts: Verdicts) -> Iterator[list[Finding]]:
    scores, names = verdicts.scores, witnesses(verdicts)
    level = LEVEL_WITH_BOTH if len(names) > 1 else LEVEL_WITH_ONE
    level = verdicts.standard.thresholds.get("judge", level)
    shortfall = np.mean([verdicts.shortfall(name) for name in names], axis=0)
    # Two texts that are cut at different places would seem to differ.
    for row, objects in enumerate((shortfall >= level) & ~scores.once(is_cut)):
        yield _point_at_words(scores, row) if objects else []


def _point_at_words(scores: Segments, row: int) -> list[Finding]:
    """The judge gives no reasons, so show where the output departs from the reference."""
    ours = scores.output.words[row]
    references = [side.words[row] for side in scores.references]
    if ours in references:
        return []
    theirs = references[0] if references else []
    written, expected = (
        [word for word in one if word not in other and any(map(str.isalnum, word))]
        for one, other in ((ours, theirs), (theirs, ours))
    )
    if not (written or expected):  # The same words, in another order.
        moved = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
        written, expected = [pair[0] for pair in moved] or ours, [pair[1] for pair in moved]
    return [finding("meaning", written[:_WORDS_TO_SHOW], expected[:_WORDS_TO_SHOW])]


def _obstacle(verdicts: Verdicts) -> str | None:
    if not witnesses(verdicts):
        return "there are no references, and the judge was not found able to read the source"
    return None


MEANING = Check(["meaning"], _find, _obstacle, JUDGE)
