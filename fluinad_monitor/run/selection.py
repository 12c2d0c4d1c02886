"""A run's recommended checkpoint, with its weights and the reasons."""

from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

from fluinad_monitor.decisions.choosing import CheckpointChoice, no_worse
from fluinad_monitor.decisions.ranking import can_be_ranked, standings, standings_among
from fluinad_monitor.decisions.reasons import WITHOUT_THE_RATE, Baseline, reasons, why_none
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.result import Result
from fluinad_monitor.evaluation.significance import Change, paired_changes
from fluinad_monitor.formats import Stored
from fluinad_monitor.labels import error_rate
from fluinad_monitor.labels.critical import CRITICAL
from fluinad_monitor.options import SelectPolicy
from fluinad_monitor.run.reviews import what_is_missed
from fluinad_monitor.run.run import Run


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The checkpoint that `fluinad select` recommends, with its weights, scores and reasons.

    It is checkpoint 0 if the parent is better than all of the run's own.

    Each `against_` is the change in `rate`, the error rate that was selected by.
    """

    checkpoint: int
    params: Path | None  # None when its weights are not to be had.
    result: Result
    sockeye_best: int | None  # The trainer's own choice.
    against_sockeye_best: Change | None
    against_parent: Change | None
    top: dict[int, Path | None]  # That checkpoint and the next best, with their weights.
    explanation: list[str]
    rate: str
    verdict: str | None  # The first of `verdicts`.
    verdicts: list[tuple[str, list[str]]]  # Those behind the choice, each as a word and in lines.
    advice: str  # The answer in a few words.
    next_step: str | None = None
    next_command: list[str] | None = None

    def to_dict(self) -> Stored:
        """Give what `fluinad select --format json` prints."""
        fields = {name: value for name, value in asdict(self).items() if name != "result"}
        top = [{"checkpoint": n, "params": path and str(path)} for n, path in self.top.items()]
        return {**fields, **self.result.to_dict(), **top[0], "top": top}


def select_from(run: Run, policy: SelectPolicy, top: int = 1) -> Selection:
    """Choose the checkpoint of a run to recommend, with the reasons and the `top` best ones."""
    error_rate(policy.rate)
    choice, records = run.choice(policy), run.history.records
    if not choice:
        raise FluinadError(why_none(records, policy))
    chosen = choice.recommended
    best = _baseline(run, f"{run.trainer.name}'s best", choice.trainers_best, chosen, policy.rate)
    parent = _baseline(run, "the parent", run.history.get(PARENT), chosen, policy.rate)
    verdicts = _verdicts(run, choice)
    listed = _with_runners_up(run, choice, policy, top)
    explanation = reasons(choice, standings(records, policy)[0], policy, best, parent)
    explanation[1:1] = [line for _, lines in verdicts for line in lines]
    explanation += _losses_among(run, choice, listed[1:])
    return Selection(
        checkpoint=chosen.checkpoint,
        params=run.weights_of(chosen),
        result=chosen.result,
        sockeye_best=run.trainer.best_step(),
        against_sockeye_best=best.change if best else None,
        against_parent=parent.change if parent else None,
        top={record.checkpoint: run.weights_of(record) for record in listed},
        explanation=[*explanation, *_notes(run, listed, policy, top)],
        rate=policy.rate,
        verdict=verdicts[0][0] if verdicts else None,
        verdicts=verdicts,
        advice=_advice(choice, run.trainer.name),
    )


def _baseline(
    run: Run, title: str, record: Record | None, chosen: Record, rate: str
) -> Baseline | None:
    if not record:
        return None
    stored = chosen.against_parent if record.checkpoint == PARENT else {}
    changes = {**stored, **paired_changes(record.flags, chosen.flags)}
    return Baseline(title, record, changes.get(rate), run.verdict(chosen, record))


def _verdicts(run: Run, choice: CheckpointChoice) -> list[tuple[str, list[str]]]:
    """The challenger against the trainer's best, and then the winner against the parent."""
    trainers_best, best, parent = choice.trainers_best, choice.best_trained, run.history.get(PARENT)
    challenger = choice.lowest_rate if best is trainers_best else best
    contests = []
    if trainers_best and challenger is not trainers_best:
        title = f"{run.trainer.name}'s best (checkpoint {trainers_best.checkpoint})"
        contests.append((challenger, trainers_best, title))
    if parent:
        contests.append((best, parent, "the parent"))
    verdicts = []
    for candidate, baseline, title in contests:
        verdict = run.verdict(candidate, baseline)
        lines = verdict.lines(f"checkpoint {candidate.checkpoint}", title, define_terms=False)
        verdicts.append((verdict.word, lines))
    return verdicts


def _advice(choice: CheckpointChoice, trainer: str) -> str:
    number = choice.recommended.checkpoint
    if number == PARENT:
        return "Keep the parent"
    if choice.recommended is choice.trainers_best and choice.lowest_rate is not choice.recommended:
        return f"Keep checkpoint {number}, {trainer}'s best"
    return f"Use checkpoint {number}"


def _with_runners_up(
    run: Run, choice: CheckpointChoice, policy: SelectPolicy, top: int
) -> list[Record]:
    """The choice, and then the ranking, in which those with a significant loss come last."""
    records = run.history.records
    ranked = standings_among(records, policy, run.weights.present(records))
    has_weights = run.weights_of(choice.best_trained) is not None
    if has_weights:
        ranked = [record for record in ranked if run.weights.find(record)] if top > 1 else []
    others = [r for r in ranked or standings(records, policy) if r is not choice.recommended]
    acceptable = no_worse(others, choice.trainers_best or choice.best_trained, run.verdict)
    listed = [choice.recommended, *islice(acceptable, top - 1)]
    return [*listed, *(record for record in others if record not in listed)][:top]


def _losses_among(run: Run, choice: CheckpointChoice, runners_up: list[Record]) -> list[str]:
    """The verdict on each that is listed only to make up the number."""
    best = choice.trainers_best or choice.best_trained
    verdicts = {
        record.checkpoint: run.verdict(record, best) for record in runners_up if record is not best
    }
    return [
        verdict.lines(f"checkpoint {number}", f"checkpoint {best.checkpoint}")[0]
        for number, verdict in verdicts.items()
        if verdict.losses
    ]


def _notes(run: Run, listed: list[Record], policy: SelectPolicy, top: int) -> list[str]:
    notes = []
    for record in listed:
        saved = run.weights.find(record)
        if saved and saved.doubt:
            notes.append(f"Checkpoint {record.checkpoint}: {saved.doubt}")
    if policy.rate == CRITICAL.name:
        notes.append(what_is_missed(run.layout, run.segments.read(listed[0])))
    unrated = sum(not can_be_ranked(record, policy.rate) for record in run.history.records)
    if unrated:
        notes.append(f"{unrated} of the checkpoints were passed over: {WITHOUT_THE_RATE}.")
    if len(listed) < top:
        notes.append(
            f"Only {len(listed)} of the checkpoints qualify for the top {top}; a wider --margin "
            "adds more."
        )
    return notes
