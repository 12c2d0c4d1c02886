"""The model that a run's folder stands for: its release, or else what `select` recommends."""

from dataclasses import dataclass
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.run.choice import Decision, Decisions
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.settings import Settings


@dataclass(frozen=True)
class RunModel:
    """One model of a run, with its results on the run's evaluation sets."""

    run: Run
    title: str  # Which weights these are, as it stands in a sentence.
    record: Record  # That of a mixture has a number past the run's last checkpoint.
    checkpoint: int | None  # None for a mixture.
    release: Decision | None = None  # If this is the release.

    @property
    def weights(self) -> Path | None:
        """None if they are gone, or have changed since they were scored."""
        if self.release:
            return self.release.weights
        return self.run.weights_of(self.record)

    def segments(self, dev_set: str = MAIN) -> list[Segment]:
        """Its scored segments, or none if they are lost."""
        if self.release and self.checkpoint is None:
            return list(self.release.segments.get(dev_set, ()))
        return self.run.segments.read(self.record, dev_set)


def model_of(run: Run, checkpoint: int | None = None) -> RunModel:
    """That checkpoint of a run, or by default its recommended model.

    If no checkpoint can be recommended, it is the last.
    """
    if checkpoint is not None:
        return _checkpoint(run, checkpoint)
    released = released_model(run)
    if released:
        return released
    choice = run.choice(Settings.read(run.layout).select)
    return _checkpoint(run, (choice.recommended if choice else run.history.records[-1]).checkpoint)


def released_model(run: Run) -> RunModel | None:
    """None if the run has no release, or if that has been moved or deleted."""
    release = Decisions.read(run.layout).release
    if not (release and release.weights and release.weights.exists()):
        return None
    title = f"the release ({release.made_of})" if release.made_of else "the release"
    if release.checkpoint is not None:
        record = run.history.get(release.checkpoint)
        return RunModel(run, title, record, release.checkpoint, release) if record else None
    further = {name: result for name, result in release.results.items() if name != MAIN}
    record = Record(run.history.records[-1].checkpoint + 1, release.results[MAIN], further)
    return RunModel(run, title, record, None, release)


def _checkpoint(run: Run, checkpoint: int) -> RunModel:
    record = run.history.get(checkpoint)
    if not record:
        records = run.history.records
        span = f"{records[0].checkpoint} to {records[-1].checkpoint}"
        raise FluinadError(f"checkpoint {checkpoint} is not scored; the history runs from {span}")
    title = "the parent" if checkpoint == PARENT else f"checkpoint {checkpoint}"
    return RunModel(run, title, record, checkpoint)
