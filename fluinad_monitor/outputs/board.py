"""A TensorBoard event file that mirrors a run's history."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from fluinad_monitor.history.record import Record
from fluinad_monitor.history.store import History
from fluinad_monitor.options import SelectPolicy
from fluinad_monitor.outputs import events
from fluinad_monitor.policies.explanation import rule
from fluinad_monitor.policies.ranking import standings

# Without the filter, Sockeye's own cards fill the first screen.
FIRST_SCREEN = "http://localhost:6006/?tagFilter=fluinad&smoothing=0"


class Board:
    """Appends while the history only grows, and otherwise starts the file again.

    So each step has one point, through resumed runs and gaps that are filled late.
    """

    def __init__(self, history: History, policy: SelectPolicy) -> None:
        self._history = history
        self._policy = policy
        self._file: Path | None = None
        self._shown: list[Record] = []
        self._selected: Record | None = None

    def sync(self) -> None:
        records = self._history.records
        if not records or (self._file and records == self._shown):
            return
        file, self._file = self._file, None  # If writing fails, the next call starts again.
        if not (file and file.exists() and records[: len(self._shown)] == self._shown):
            file = self._start_file(records)
        with file.open("ab") as stream:
            for end in range(len(self._shown) + 1, len(records) + 1):
                record = records[end - 1]
                summary = Summary(value=self._values(records[:end]))
                event = Event(wall_time=record.time, step=record.checkpoint, summary=summary)
                RecordWriter(stream).write(event.SerializeToString())
        self._file, self._shown = file, records

    def _start_file(self, records: list[Record]) -> Path:
        folder = self._history.layout.events
        folder.mkdir(parents=True, exist_ok=True)
        for old in folder.glob("events.out.tfevents.*.fluinad"):
            # An open TensorBoard stalls for good if its file vanishes, so empty that one for now.
            if old.stat().st_size:
                old.write_bytes(b"")
            else:
                old.unlink()
        self._shown, self._selected = [], None
        opening = [
            events.text("signature", records[0].result.signature),
            events.interval_charts(list(records[-1].dev_sets)),
        ]
        file = folder / f"events.out.tfevents.{time.time():.6f}.fluinad"
        with file.open("wb") as stream:
            for content in (
                {"file_version": "brain.Event:2"},
                # Tells a TensorBoard that is already open to drop what it read from the old file.
                {"session_log": SessionLog(status=SessionLog.START)},
                {"summary": Summary(value=opening)},
            ):
                event = Event(wall_time=records[0].time, **content)
                RecordWriter(stream).write(event.SerializeToString())
        return file

    def _values(self, records: list[Record]) -> Iterator[Summary.Value]:
        record = records[-1]
        segments = self._history.segments(record.checkpoint)
        before = np.zeros(len(segments), bool)
        if len(records) > 1:
            before = self._history.flags(records[-2].checkpoint)
        yield from events.scalars(record)
        yield from events.histograms(record.result, segments)
        yield events.flagged_table(record.result, segments, before.tolist())
        if record.stop:
            yield events.text("stop", record.stop)
        ranked = standings(records, self._policy)
        if ranked and ranked[0] is not self._selected:
            self._selected = ranked[0]
            yield events.text("selection", rule(ranked[0], self._policy))
