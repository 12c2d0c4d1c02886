"""Finding the model that a command is about."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.record import Record
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.options import Command
from fluinad_monitor.run.evaluation_sets import read_decoded
from fluinad_monitor.run.recommended import RunModel, model_of
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.translator import ModelOptions, Translator
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers import trainer_of, translator_of


@dataclass(frozen=True)
class GivenModel:
    """A model or shell command that the user named, with its translator and chosen checkpoint."""

    system: StrPath | Command
    translator: Translator
    weights: str | None  # Which of a monitored run's weights it stands for, in words.
    checkpoint: int | None  # Their number, unless they are a mixture.


def given_models(
    systems: Sequence[StrPath | Command], options: ModelOptions, checkpoint: int | None
) -> list[GivenModel]:
    """Make a translator for each model or shell command that the user named.

    A monitored run stands for its recommended model. `checkpoint` names other weights of the last
    such run.
    """
    runs = list(map(_monitored_run, systems))
    last_run = max((index for index, run in enumerate(runs) if run), default=None)
    if checkpoint is not None and last_run is None:
        raise FluinadError(
            "--checkpoint names weights of a monitored run, but none of the models that you gave "
            "is the folder of such a run"
        )
    models = []
    for index, (system, run) in enumerate(zip(systems, runs, strict=True)):
        named = checkpoint if index == last_run else None
        translator = translator_of(system, options, named)
        if run:
            run_model = model_of(run, named)
            models.append(GivenModel(system, translator, run_model.title, run_model.checkpoint))
        else:
            models.append(GivenModel(system, translator, None, None))
    return models


def _monitored_run(system: StrPath | Command) -> Run | None:
    if isinstance(system, Command) or not Path(system).is_dir():
        return None
    run = Run(trainer_of(system))
    return run if run.history.records else None


def segments_of(model: RunModel, dev_set: str = MAIN) -> list[Segment]:
    """Read a model's stored, scored translations of one dev set, and raise if there are none."""
    run, record = model.run, model.record
    if dev_set not in record.results:
        known = ", ".join(record.dev_sets) or "none"
        raise FluinadError(f"{model.title} has no further dev set {dev_set!r}; it has {known}")
    segments = model.segments(dev_set)
    if not segments and model.checkpoint is None:
        raise FluinadError(
            f"the translations of {model.title} were not stored; name other weights with "
            "--checkpoint"
        )
    if not segments:
        raise FluinadError(
            f"{run.segments.path(record.checkpoint, dev_set)} is gone or damaged; if the "
            "trainer's translations remain, delete that file and run `fluinad watch --once` on the "
            "run's folder to write it again"
        )
    if dev_set or "dev_line" in segments[0].row:
        return segments
    return _with_dev_lines(run, record, segments)


def _with_dev_lines(run: Run, record: Record, segments: list[Segment]) -> list[Segment]:
    """The segments with their line numbers in the user's dev set, which format 1 did not store."""
    lines = run.trainer.dev_lines(read_decoded(run.trainer)) if run.trainer.outputs() else []
    is_known = len(lines) == record.result.segments + record.result.empty_references
    return [replace(s, dev_line=lines[s.line - 1] if is_known else None) for s in segments]
