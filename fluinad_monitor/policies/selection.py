"""Choosing a run's checkpoint, with the reasons."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.history.layout import Lock
from fluinad_monitor.history.record import Record
from fluinad_monitor.history.settings import Settings
from fluinad_monitor.history.sockeye_folder import SockeyeFolder
from fluinad_monitor.history.store import History
from fluinad_monitor.history.weights import apply_weights, restore_weights, scored_weights
from fluinad_monitor.metrics.significance import Change, paired_change
from fluinad_monitor.options import SelectPolicy, check_range
from fluinad_monitor.policies.explanation import explain
from fluinad_monitor.policies.ranking import candidates, forgetting, rank
from fluinad_monitor.scoring.result import Result
from fluinad_monitor.storage import StrPath


@dataclass(frozen=True, kw_only=True)
class Selection:
    checkpoint: int
    params: Path | None  # None when the run has no weights.
    result: Result
    sockeye_best: int | None
    against_sockeye_best: Change | None
    against_parent: Change | None
    top: dict[int, Path | None]  # The best checkpoints in order, with their weights.
    explanation: list[str]

    def to_dict(self) -> dict[str, Any]:
        """What `fluinad select --format json` prints."""
        fields = asdict(self)
        top = [{"checkpoint": n, "params": path and str(path)} for n, path in self.top.items()]
        result = fields.pop("result")
        return {**fields, **result, **top[0], "top": top}


def select(
    model_dir: StrPath, policy: SelectPolicy | None = None, *, top: int = 1, apply: bool = False
) -> Selection:
    """The lowest-FI checkpoint among those near the best BLEU, by default under the run's policy.

    `apply` points `params.best` at it, until `undo_selection`.
    """
    check_range("top", top, 1)
    history = History.of_run(model_dir)
    selection = select_from(history, policy or Settings.read(history.layout).select, top)
    if apply:
        if not selection.params:
            raise FluinadError(f"{model_dir} has no weights to point params.best at")
        # Sockeye reloads from `params.best` while it trains, so no run may be under way.
        with Lock.take(history.layout):
            apply_weights(SockeyeFolder(history.layout.model_dir), selection.params)
    return selection


def undo_selection(model_dir: StrPath) -> bool:
    """Give `params.best` back to Sockeye's choice. False if it already was."""
    layout = History.of_run(model_dir).layout
    with Lock.take(layout):
        return restore_weights(SockeyeFolder(layout.model_dir))


def select_from(history: History, policy: SelectPolicy, top: int = 1) -> Selection:
    allowed = candidates(history.records, policy)
    if not allowed:
        raise FluinadError(_why_none(history.records, policy))
    weights = scored_weights(history.layout)
    ideal = rank(allowed, policy.margin)
    ranked = (
        [record for record in ideal if record.checkpoint in weights]
        or rank([record for record in allowed if record.checkpoint in weights], policy.margin)
        or ideal
    )
    chosen = ranked[0]
    sockeye_best = SockeyeFolder(history.layout.model_dir).best_checkpoint()
    rival = history.get(sockeye_best) if sockeye_best else None
    change = None
    if rival:
        change = paired_change(history.flags(rival.checkpoint), history.flags(chosen.checkpoint))
    explanation = explain(chosen, ideal[0], policy, history.parent, rival, change)
    if len(ranked) < top:
        explanation.append(
            f"Only {len(ranked)} qualify for the top {top}; a wider margin adds more."
        )
    return Selection(
        checkpoint=chosen.checkpoint,
        params=weights.get(chosen.checkpoint),
        result=chosen.result,
        sockeye_best=sockeye_best,
        against_sockeye_best=change,
        against_parent=chosen.against_parent,
        top={record.checkpoint: weights.get(record.checkpoint) for record in ranked[:top]},
        explanation=explanation,
    )


def _why_none(records: list[Record], policy: SelectPolicy) -> str:
    if not candidates(records, SelectPolicy()):
        return "only the parent model has been scored; the run has no checkpoint of its own yet"
    least = []
    for name in policy.max_forgetting:
        if not (rises := [rise for n, rise in forgetting(records, name).items() if n]):
            known = ", ".join(sorted({name for record in records for name in record.dev_sets}))
            return f"the run has no dev set named {name!r}; it has {known or 'none'}"
        least.append(f"the least rise on {name} is {min(rises):.1f} points")
    return f"no checkpoint is within --max-forgetting: {', '.join(least)}"
