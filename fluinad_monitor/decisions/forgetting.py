"""Forgetting: the largest loss that a model has on an old domain, against its parent.

This is the one definition. The verdict, `--max-forgetting`, the curves and the summary use it.
"""

from dataclasses import dataclass

from fluinad_monitor.decisions.wording import movement
from fluinad_monitor.evaluation.result import Result, figure_of, is_fluent

NOTICEABLE_POINTS = 5  # Forgetting of this size is worth a warning during training.


@dataclass(frozen=True)
class Forgetting:
    """A model's loss against its parent in one score or error rate, on an old-domain dev set."""

    measure: str  # BLEU, chrF, or the title of an error rate.
    before: float
    after: float
    points: float  # The size of the loss. It is negative if every measure got better.

    @property
    def is_rate(self) -> bool:
        """Whether the measure is a percentage of segments, and not a score."""
        return "BLEU" not in self.measure and "chrF" not in self.measure

    def __str__(self) -> str:
        return movement(self.measure, self.before, self.after)


def forgetting_between(parent: Result, model: Result) -> Forgetting:
    """Find the score or error rate in which a model has lost the most points against its parent."""
    return max(losses_between(parent, model), key=lambda loss: loss.points)


def losses_between(parent: Result, model: Result) -> list[Forgetting]:
    """List what a model has lost against its parent in each measure. A gain is a negative loss.

    A loss is a fall in BLEU or chrF, or a rise in an error rate. Percent inadequate counts too,
    since forgotten output often stops being fluent, and FI then no longer counts it.
    """
    rates = {"inadequate": "inadequate_percent", "critical": "critical_percent"}
    if is_fluent(parent):  # Otherwise its FI understates its errors.
        rates["FI"] = "fi_percent"
    scores = {"BLEU": "bleu", "chrF": "chrf"}
    if parent.bleu is None or model.bleu is None:
        scores = {"folded BLEU": "bleu_folded", "folded chrF++": "chrf_folded"}
    losses = []
    for title, key in (scores | rates).items():
        before, after = figure_of(parent, key), figure_of(model, key)
        if before is not None and after is not None:
            points = after - before if title in rates else before - after
            losses.append(Forgetting(title, before, after, points))
    return losses
