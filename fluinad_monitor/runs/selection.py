"""A run's chosen checkpoint, with its weights and the reasons."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.labels import error_rate
from fluinad_monitor.options import SelectPolicy
from fluinad_monitor.runs.ranking import standings
from fluinad_monitor.runs.reasons import WITHOUT_THE_RATE, Rival, reasons, why_none
from fluinad_monitor.runs.record import PARENT
from fluinad_monitor.runs.run import Run
from fluinad_monitor.scoring.result import Result, rate_of
from fluinad_monitor.scoring.significance import Change, paired_changes


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The checkpoint that `select` chose.

    Each `against_` is the change in `rate`, the error rate that was selected by.
    """

    checkpoint: int
    params: Path | None  # None when the run has no weights.
    result: Result
    sockeye_best: int | None  # The trainer's own choice.
    against_sockeye_best: Change | None
    against_parent: Change | None
    top: dict[int, Path | None]  # The best checkpoints in order, with their weights.
    explanation: list[str]
    rate: str = "fi"

    def to_dict(self) -> dict[str, Any]:
        """What `fluinad select --format json` prints."""
        fields = {name: value for name, value in asdict(self).items() if name != "result"}
        top = [{"checkpoint": n, "params": path and str(path)} for n, path in self.top.items()]
        return {**fields, **self.result.to_dict(), **top[0], "top": top}


def select_from(run: Run, policy: SelectPolicy, top: int = 1) -> Selection:
    error_rate(policy.rate)
    if not (ideal := standings(run.history.records, policy)):
        raise FluinadError(why_none(run.history.records, policy))
    weights = run.best_with_weights(policy, lambda ranked: ranked[:top])
    ranked = list(weights) or ideal[:top]
    chosen = ranked[0]

    def rival(title: str, checkpoint: int | None) -> Rival | None:
        if checkpoint is None or not (record := run.history.get(checkpoint)):
            return None
        stored = chosen.against_parent if checkpoint == PARENT else {}
        changes = {**stored, **paired_changes(record.flags, chosen.flags)}
        return Rival(title, record, changes.get(policy.rate))

    trainers_best = run.trainer.best_step()
    best = rival(f"{run.trainer.name}'s best", trainers_best or None)
    parent = rival("the parent", PARENT)
    explanation = reasons(chosen, ideal[0], policy, best, parent)
    explanation += [
        f"Checkpoint {record.checkpoint}: {saved.doubt}"
        for record, saved in weights.items()
        if saved.doubt
    ]
    if unrated := sum(not rate_of(record.result, policy.rate) for record in run.history.records):
        explanation.append(f"{unrated} of the checkpoints were passed over: {WITHOUT_THE_RATE}.")
    if len(ranked) < top:
        explanation.append(
            f"Only {len(ranked)} qualify for the top {top}; a wider margin adds more."
        )
    paths = {r.checkpoint: weights[r].path if weights else None for r in ranked}
    return Selection(
        checkpoint=chosen.checkpoint,
        params=paths[chosen.checkpoint],
        result=chosen.result,
        sockeye_best=trainers_best,
        against_sockeye_best=best.change if best else None,
        against_parent=parent.change if parent else None,
        top=paths,
        explanation=explanation,
        rate=policy.rate,
    )
