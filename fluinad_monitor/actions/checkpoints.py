"""Finding the checkpoint that a command is about."""

from dataclasses import replace

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.runs.evaluation_sets import read_decoded
from fluinad_monitor.runs.record import Record
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.selection import select_from
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.scoring.evaluation_set import MAIN
from fluinad_monitor.scoring.segment import Segment


def checkpoint_of(
    run: Run, checkpoint: int | None, dev_set: str = MAIN
) -> tuple[Record, list[Segment]]:
    """That checkpoint with its segments. By default the selected one, or failing that the last."""
    records, policy = run.history.records, Settings.read(run.layout).select
    if checkpoint is None:
        try:
            checkpoint = select_from(run, policy).checkpoint
        except FluinadError:
            checkpoint = records[-1].checkpoint
    if not (record := run.history.get(checkpoint)):
        span = f"{records[0].checkpoint} to {records[-1].checkpoint}"
        raise FluinadError(f"checkpoint {checkpoint} is not scored; the history runs from {span}")
    if dev_set not in record.results:
        known = ", ".join(record.dev_sets) or "none"
        raise FluinadError(f"checkpoint {checkpoint} has no dev set {dev_set!r}; it has {known}")
    if not (segments := run.segments.read(record, dev_set)):
        raise FluinadError(
            f"{run.segments.path(checkpoint, dev_set)} is gone or damaged; "
            "where the trainer's translations "
            "remain, `fluinad watch --once` writes a deleted one again"
        )
    return record, segments if dev_set or "dev_line" in segments[0].row else _with_dev_lines(
        run, record, segments
    )


def _with_dev_lines(run: Run, record: Record, segments: list[Segment]) -> list[Segment]:
    """Format 1 did not store them."""
    lines = run.trainer.dev_lines(read_decoded(run.trainer)) if run.trainer.outputs() else []
    is_known = len(lines) == record.result.segments + record.result.empty_references
    return [replace(s, dev_line=lines[s.line - 1] if is_known else None) for s in segments]
