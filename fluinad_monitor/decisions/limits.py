"""The limits of a verdict: what keeps it from being given, and the loss that it could miss."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist

from fluinad_monitor.decisions.differences import Levels
from fluinad_monitor.decisions.pairing import Paired
from fluinad_monitor.evaluation.alignment import misalignment_in
from fluinad_monitor.evaluation.result import figure_of
from fluinad_monitor.evaluation.significance import paired_change

# With fewer different segments, an error in every third one could pass unnoticed.
LEAST_SEGMENTS = 30
_MOST_UNJUDGED_SHARE = 0.05
_POWER = 0.8
_ONE_SIDED_95 = NormalDist().inv_cdf(0.95)
_LOSS_TO_SHOW = 1.0  # In points of an error rate, or of BLEU.


@dataclass(frozen=True)
class Obstacle:
    """A reason why two models cannot be compared on a dev or test set, such as too little text."""

    dev_set: str
    cause: str
    # Too little text may still prove a loss. Any other obstacle makes the tests meaningless.
    is_too_little_text: bool = False


@dataclass(frozen=True)
class UnseenLoss:
    """The smallest regressions that comparing two models on one set detects with 80% power."""

    segments: int  # The different segments that were tested.
    points: dict[str, float]  # By the title of the measure.
    smaller_loss: float  # A loss that more text would detect, in points of each measure.
    segments_for_smaller_loss: int  # How much text that would take.


def obstacles_in(paired: Paired) -> Iterator[Obstacle]:
    """Yield each reason why two models cannot be compared on a set, such as misaligned output."""
    for whose, result in zip(("earlier", "new"), paired.results, strict=True):
        misalignment = misalignment_in(result)
        if misalignment:
            yield Obstacle(paired.name, f"in the {whose} model's translations, {misalignment}")
    without_judge = _why_not_judged(paired)
    if without_judge:
        yield Obstacle(paired.name, without_judge)
    if paired.size < LEAST_SEGMENTS:
        yield Obstacle(paired.name, _why_too_little(paired), is_too_little_text=True)


def unjudged_segments(paired: Paired) -> int:
    """Count the translations that the neural judge failed to rate, for one of two compared models.

    It is the model that has more of them.
    """
    return int(max(figure_of(result, "judge_gaps") or 0 for result in paired.results))


def _why_not_judged(paired: Paired) -> str | None:
    absent = paired.results[1].absent_judge
    if absent:
        return f"the profile's judge, {absent}, was not asked; name it with --judge"
    gaps, total = unjudged_segments(paired), paired.results[0].segments
    is_one_sided = False
    if gaps and paired.has_segments:
        is_one_sided = paired_change(*paired.column("unjudged")).significant
    if is_one_sided or gaps > _MOST_UNJUDGED_SHARE * total:
        return f"the judge gave no usable reply for {gaps:,} of the {total:,} segments"
    return None


def _why_too_little(paired: Paired) -> str:
    cause = f"a verdict needs {LEAST_SEGMENTS} different segments, and there are {paired.size}"
    if paired.in_training:
        return f"{cause} besides the {paired.in_training:,} that are in the training text"
    return cause


def unseen_loss(paired: Paired, levels: Levels) -> UnseenLoss | None:
    """Estimate the smallest regressions that comparing two models on a set detects with 80% power.

    The estimate is the normal approximation, from how much the two models' segments differ. It is
    None if the set has no segments or no error rate to test.
    """
    if not (paired.rates and paired.size):
        return None
    size = paired.size
    rate, (old, new) = list(paired.rates.items())[-1]  # The broadest rate.
    changed = float(paired.once_each(old != new).mean())
    # A rise of x points adds as many changed segments, and so adds to its own variance.
    z = _detectable(levels.rate)
    rise = (z**2 + math.sqrt(z**4 + 4 * z**2 * changed * size)) / (2 * size)
    points = {rate: min(100 * rise, 100)}

    detectable_bleu = 0.0
    bleu = next(iter(paired.scores), None)
    if bleu:
        drops = paired.once_each(paired.scores[bleu][0] - paired.scores[bleu][1])
        error = math.sqrt(drops @ drops) / size
        detectable_bleu = _detectable(levels.score) * error
        before, after = paired.corpus_scores(bleu)
        if error:  # Nor can a fall be ruled out that is near the one that was measured.
            points[bleu] = min(max(detectable_bleu, before - after + _ONE_SIDED_95 * error), before)

    smaller = _LOSS_TO_SHOW
    while smaller >= max(points.values()):
        smaller /= 2
    for_rate = z**2 * (changed + smaller / 100) / (smaller / 100) ** 2
    for_bleu = size * (detectable_bleu / smaller) ** 2
    return UnseenLoss(size, points, smaller, int(float(f"{max(for_rate, for_bleu):.2g}")))


def _detectable(level: float) -> float:
    """The difference, in standard errors, that a test at this level finds four times in five."""
    return NormalDist().inv_cdf(1 - level) + NormalDist().inv_cdf(_POWER)
