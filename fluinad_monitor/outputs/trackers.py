"""The process that brings MLflow or W&B into line with a run's history. See `tracking`."""

import os
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol

from fluinad_monitor.errors import describe
from fluinad_monitor.evaluation.record import Record
from fluinad_monitor.evaluation.segment import riskiest_first
from fluinad_monitor.formats import Format, Stored
from fluinad_monitor.outputs.events import forgetting_curves, scalars
from fluinad_monitor.run.history import History
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.segments import SegmentFiles
from fluinad_monitor.storage import read_json, write_json

FORMAT = Format()
_WORST = 20
_COLUMNS = ["step", "line", "risk", "findings", "source", "reference", "output"]
_OF_THE_TRAINERS_RUN = (
    *("SERVICE", "RUN_ID", "RUN_DIR", "RESUME", "RESUME_FROM", "FORK_FROM", "LAUNCH"),
    *("SWEEP_ID", "SWEEP_PARAM_PATH"),
)

Table = list[list[str | float | None]]


class Tracker(Protocol):
    """An open run in an experiment tracker."""

    run_id: str

    def send(self, record: Record, curves: dict[str, float], worst: Table) -> None:
        """Log one checkpoint's points on the curves, and its worst segments."""

    def close(self) -> None:
        """End the run in the tracker, if this process started it."""


class MLflow:
    """Logs checkpoints' scores to MLflow, in the run `run_id` if it exists or else a new one."""

    def __init__(self, layout: Layout, run_id: str | None) -> None:
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")  # The defaults take minutes.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "20")
        import mlflow

        self._mlflow = mlflow
        # A run that the environment names may be the trainer's, so we neither start nor end it.
        self.run_id: str = os.environ.get("MLFLOW_RUN_ID") or self._start(layout, run_id)

    def _start(self, layout: Layout, run_id: str | None) -> str:
        run_id = run_id if self._has(run_id) else None
        run = self._mlflow.start_run(run_id, run_name=None if run_id else layout.model_dir.name)
        return str(run.info.run_id)

    def _has(self, run_id: str | None) -> bool:
        """The store may be another by now, or the run deleted there."""
        try:
            return bool(run_id and self._mlflow.get_run(run_id).info.lifecycle_stage == "active")
        except self._mlflow.MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return False

    def send(self, record: Record, curves: dict[str, float], worst: Table) -> None:
        if worst:
            table = dict(zip(_COLUMNS, map(list, zip(*worst, strict=True)), strict=True))
            self._mlflow.log_table(table, "fluinad/worst_segments.json", run_id=self.run_id)
        self._mlflow.log_metrics(curves, step=record.checkpoint, run_id=self.run_id)

    def close(self) -> None:
        self._mlflow.end_run()  # It ends only a run that this process has started.


class WeightsAndBiases:
    """Logs checkpoints' scores to a Weights & Biases run that is separate from the trainer's."""

    def __init__(self, layout: Layout, run_id: str | None) -> None:
        for name in _OF_THE_TRAINERS_RUN:
            os.environ.pop(f"WANDB_{name}", None)
        import wandb

        self._table, self.run_id = wandb.Table, run_id or secrets.token_hex(4)
        self._run: Any = wandb.init(
            id=self.run_id,
            name=layout.model_dir.name,
            resume="allow",
            project=os.environ.get("WANDB_PROJECT", "fluinad"),
            dir=os.environ.get("WANDB_DIR")
            or str(layout.root if layout.is_hidden else layout.model_dir),
            settings=wandb.Settings(console="off", silent=True, init_timeout=30),
        )
        # W&B's own step may never go back, as a resumed run's does.
        self._run.define_metric("fluinad/*", step_metric="checkpoint")

    def send(self, record: Record, curves: dict[str, float], worst: Table) -> None:
        table = {"fluinad/worst_segments": self._table(_COLUMNS, worst)} if worst else {}
        self._run.log({"checkpoint": record.checkpoint, **curves, **table})

    def close(self) -> None:
        self._run.finish()


_KINDS: dict[str, Callable[[Layout, str | None], Tracker]] = {
    "mlflow": MLflow,
    "wandb": WeightsAndBiases,
}


class Mirror:
    """Sends the checkpoints of a run's history to MLflow or Weights & Biases, each only once.

    What has been sent is stored, so that nothing is sent twice and gaps are filled.
    """

    def __init__(self, name: str, layout: Layout) -> None:
        self._open = _KINDS[name]
        self._layout, self._file = layout, layout.trackers / f"{name}.json"
        self.tracker: Tracker | None = None

    def sync(self) -> None:
        """Send each record of the history that the tracker does not have yet."""
        path = self._file
        state: Stored = {"run": None, "sent": []}
        if path.exists():
            state = FORMAT.upgrade(read_json(path), path)
        self.tracker = self.tracker or self._open(self._layout, state["run"])
        if self.tracker.run_id != state["run"]:
            state["sent"] = []
        records = History(self._layout).records
        for record, forgetting in zip(records, forgetting_curves(records), strict=True):
            key = [record.checkpoint, record.time]
            if key not in state["sent"]:
                curves = {value.tag: value.simple_value for value in scalars(record)}
                self.tracker.send(record, curves | forgetting, self._worst(record))
                state = {"run": self.tracker.run_id, "sent": [*state["sent"], key]}
                write_json(path, FORMAT.stamp(state))

    def _worst(self, record: Record) -> Table:
        flagged = (s for s in SegmentFiles(self._layout).read(record) if s.has(s.broadest_rate))
        worst: Table = [
            [record.checkpoint, segment.dev_line, segment.risk, segment.causes, *segment.texts]
            for segment in riskiest_first(flagged)[:_WORST]
        ]
        for failure in SegmentFiles(self._layout).failures(record)[:_WORST]:
            fault = f"{failure.kind} probe, {failure.edit}: {failure.fault}"
            worst.append(
                [
                    record.checkpoint,
                    None,
                    None,
                    fault,
                    failure.source,
                    failure.before,
                    failure.output,
                ]
            )
        return worst


def main() -> None:
    """Run the child process that copies a run's history to MLflow or Weights & Biases.

    It syncs whenever standard input has a line, and reports faults on standard output.
    """
    faults = os.dup(1)
    os.dup2(2, 1)  # The libraries print.
    mirror, is_open = Mirror(sys.argv[1], Layout(sys.argv[2])), True
    while is_open:
        is_open = bool(os.read(0, 2**16))
        try:
            mirror.sync()
            if mirror.tracker and not is_open:
                mirror.tracker.close()
        except Exception as error:  # Each library has many errors of its own.
            with suppress(OSError):
                os.write(faults, f"{describe(error)[:300]}\n".encode())
            sys.exit(1)  # The next checkpoint starts afresh, in a new run if need be.


if __name__ == "__main__":
    main()
