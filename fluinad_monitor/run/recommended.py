"""The model that a run's folder stands for: its release, or else what `select` recommends."""

from dataclasses import dataclass
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.run.choice import RELEASE, Decision, Decisions
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.settings import Settings

REFUSED_MODEL = "the refused model"


@dataclass(frozen=True)
class RunModel:
    """A run's checkpoint or mixture of weights, with its scores on the run's dev sets."""

    run: Run
    title: str  # Which weights these are, as it stands in a sentence.
    record: Record  # A mixture's record has a number past the run's last checkpoint.
    checkpoint: int | None  # None for a mixture.
    release: Decision | None = None  # If `release` decided on this model.

    @property
    def weights(self) -> Path | None:
        """The path of the weights, or None if they are gone or have changed since scoring."""
        if self.release:
            return self.release.weights
        return self.run.weights_of(self.record)

    def segments(self, dev_set: str = MAIN) -> list[Segment]:
        """Return the model's scored translations of a dev set, or none if they are lost."""
        if self.release and self.checkpoint is None:
            return list(self.release.segments.get(dev_set, ()))
        return self.run.segments.read(self.record, dev_set)


def model_of(run: Run, checkpoint: int | None = None) -> RunModel:
    """Return a run's given checkpoint, or else its released model, or else the recommended one.

    If no checkpoint can be recommended, the default is the last.
    """
    if checkpoint is not None:
        return _checkpoint(run, checkpoint)
    released = released_model(run)
    if released:
        return released
    choice = run.choice(Settings.read(run.layout).select)
    return _checkpoint(run, (choice.recommended if choice else run.history.records[-1]).checkpoint)


def released_model(run: Run) -> RunModel | None:
    """Return a run's released model, or None if it has none or that has been moved or deleted."""
    release = Decisions.read(run.layout).release
    if not (release and release.weights and release.weights.exists()):
        return None
    return decided_model(run, release)


def decided_model(run: Run, decision: Decision) -> RunModel | None:
    """Return the model that `release` wrote or refused, or None if its scores are lost."""
    title = RELEASE if decision.folder else REFUSED_MODEL
    if decision.made_of:
        title += f" ({decision.made_of})"
    if decision.checkpoint is not None:
        record = run.history.get(decision.checkpoint)
        return RunModel(run, title, record, decision.checkpoint, decision) if record else None
    if MAIN not in decision.results:
        return None
    further = {name: result for name, result in decision.results.items() if name != MAIN}
    record = Record(run.history.records[-1].checkpoint + 1, decision.results[MAIN], further)
    return RunModel(run, title, record, None, decision)


def _checkpoint(run: Run, checkpoint: int) -> RunModel:
    record = run.history.get(checkpoint)
    if not record:
        records = run.history.records
        raise FluinadError(
            f"checkpoint {checkpoint} is not scored; the history runs from "
            f"{records[0].checkpoint} to {records[-1].checkpoint}, so name a checkpoint in it"
        )
    title = "the parent" if checkpoint == PARENT else f"checkpoint {checkpoint}"
    return RunModel(run, title, record, checkpoint)
