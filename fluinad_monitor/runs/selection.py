"""A run's chosen checkpoint, with its weights and the reasons."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.labels import error_rate
from fluinad_monitor.options import SelectPolicy
from fluinad_monitor.runs.ranking import can_be_ranked, candidates, standings
from fluinad_monitor.runs.reasons import WITHOUT_THE_RATE, Rival, reasons, why_none
from fluinad_monitor.runs.record import PARENT, Record
from fluinad_monitor.runs.run import Run
from fluinad_monitor.scoring.result import Result
from fluinad_monitor.scoring.significance import Change, paired_changes
from fluinad_monitor.scoring.verdict import BETTER, WORSE, verdict_on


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
    verdict: str | None = None  # Against the trainer's best; if that is the choice, the parent.
    advice: str = ""  # Which weights the verdicts speak for.

    def to_dict(self) -> dict[str, Any]:
        """What `fluinad select --format json` prints."""
        fields = {name: value for name, value in asdict(self).items() if name != "result"}
        top = [{"checkpoint": n, "params": path and str(path)} for n, path in self.top.items()]
        return {**fields, **self.result.to_dict(), **top[0], "top": top}


@dataclass(frozen=True)
class Advice:
    """The checkpoint to use: the trainer's best, unless the verdict is for the selected one."""

    record: Record
    headline: str
    verdicts: list[tuple[str, list[str]]]  # Each one's word and lines.


def rivals_of(run: Run, chosen: Record, rate: str) -> tuple[Rival | None, Rival | None]:
    """The trainer's best and the parent."""
    ours = run.evaluation(chosen)

    def rival(title: str, checkpoint: int | None) -> Rival | None:
        if checkpoint is None or not (record := run.history.get(checkpoint)):
            return None
        stored = chosen.against_parent if checkpoint == PARENT else {}
        changes = {**stored, **paired_changes(record.flags, chosen.flags)}
        verdict = verdict_on(ours, run.evaluation(record))
        return Rival(title, record, changes.get(rate), verdict)

    best = rival(f"{run.trainer.name}'s best", run.trainer.best_step() or None)
    return best, rival("the parent", PARENT)


def advice_on(run: Run, chosen: Record, policy: SelectPolicy) -> Advice:
    best, parent = rivals_of(run, chosen, policy.rate)
    name = f"checkpoint {chosen.checkpoint}"
    headline, verdicts = f"Use {name}", []
    if best and best.record is not chosen:
        title = f"{best.title} (checkpoint {best.record.checkpoint})"
        verdicts.append((best.verdict.word, best.verdict.lines(name, title)))
        present = run.weights.present([chosen, best.record])
        is_lost = present == {chosen.checkpoint}
        is_allowed = best.record in candidates(run.history.records, policy)
        if best.verdict.word != BETTER and is_allowed and not is_lost:
            chosen, name = best.record, f"checkpoint {best.record.checkpoint}"
            headline, parent = f"Keep {name}, {best.title}", rivals_of(run, chosen, policy.rate)[1]
    if parent:
        verdicts.append((parent.verdict.word, parent.verdict.lines(name, parent.title)))
        if parent.verdict.word == WORSE:
            return Advice(parent.record, "Keep the parent", verdicts)
    return Advice(chosen, headline, verdicts)


def select_from(run: Run, policy: SelectPolicy, top: int = 1) -> Selection:
    error_rate(policy.rate)
    if not (ideal := standings(run.history.records, policy)):
        raise FluinadError(why_none(run.history.records, policy))
    weights = run.best_with_weights(policy, lambda ranked: ranked[:top])
    ranked = list(weights) or ideal[:top]
    chosen = ranked[0]
    advice, (best, parent) = advice_on(run, chosen, policy), rivals_of(run, chosen, policy.rate)
    explanation = reasons(chosen, ideal[0], policy, best, parent)
    explanation += [
        f"Checkpoint {record.checkpoint}: {saved.doubt}"
        for record, saved in weights.items()
        if saved.doubt
    ]
    if unrated := sum(not can_be_ranked(record, policy.rate) for record in run.history.records):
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
        sockeye_best=run.trainer.best_step(),
        against_sockeye_best=best.change if best else None,
        against_parent=parent.change if parent else None,
        top=paths,
        explanation=explanation,
        rate=policy.rate,
        verdict=next((word for word, _ in advice.verdicts), None),
        advice=advice.headline,
    )
