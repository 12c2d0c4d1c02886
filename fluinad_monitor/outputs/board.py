"""A TensorBoard event file that mirrors a run's history."""

import time
from collections.abc import Iterator
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary

from fluinad_monitor.labels import error_rates
from fluinad_monitor.options import SelectPolicy
from fluinad_monitor.outputs import events
from fluinad_monitor.outputs.event_file import frame, read_frames
from fluinad_monitor.outputs.tables import checks_off_text
from fluinad_monitor.profiles.signature import CRITICAL
from fluinad_monitor.runs.choosing import CheckpointChoice
from fluinad_monitor.runs.record import Record
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.selection import select_from

# Without the filter, a trainer's own cards fill the first screen.
FIRST_SCREEN = "http://localhost:6006/?tagFilter=fluinad&smoothing=0"
_FILES = "events.out.tfevents.*.fluinad"

_Key = tuple[int, float]  # A record's step, and when it was scored.


class Board:
    """A run's event file. It grows while the history only grows, and otherwise starts again.

    So each step has one point, through resumed runs and gaps that are filled late. A new file
    takes over the old one's events, so that no segments are read a second time.
    """

    def __init__(self, run: Run, policy: SelectPolicy) -> None:
        self._run = run
        self._policy = policy
        self._file: Path | None = None
        self._shown: list[Record] = []
        self._last_selection = b""  # The event that has it.

    def sync(self) -> None:
        records = self._run.history.records
        if not records or (self._file and records == self._shown):
            return
        file, self._file = self._file, None  # If writing fails, the next call starts again.
        written: dict[_Key, bytes] = {}
        if not (file and file.exists() and records[: len(self._shown)] == self._shown):
            written = self._written()
            file = self._start_file(records)
        with file.open("ab") as stream:
            for place in range(len(self._shown), len(records)):
                record = records[place]
                # Its event may hold a critical rate or a BLEU that does not compare with others.
                has_lost_its_rate = record.has_other_checks and CRITICAL not in record.flags
                is_as_shown = not (has_lost_its_rate or record.lacks_sacrebleu)
                if not (is_as_shown and (framed := written.get((record.checkpoint, record.time)))):
                    summary = Summary(value=self._values(records, place))
                    event = Event(wall_time=record.time, step=record.checkpoint, summary=summary)
                    framed = frame(event)
                stream.write(framed)
                if b"fluinad/text/selection" in framed:
                    self._last_selection = framed
        self._file, self._shown = file, records

    def _written(self) -> dict[_Key, bytes]:
        files = self._run.layout.events.glob(_FILES)
        frames = (pair for file in files for pair in read_frames(file))
        return {(event.step, event.wall_time): framed for event, framed in frames}

    def _start_file(self, records: list[Record]) -> Path:
        folder = self._run.layout.events
        folder.mkdir(parents=True, exist_ok=True)
        for old in folder.glob(_FILES):
            # An open TensorBoard stalls for good if its file vanishes, so empty that one for now.
            if old.stat().st_size:
                old.write_bytes(b"")
            else:
                old.unlink()
        self._shown, self._last_selection = [], b""
        opening = [
            events.text("signature", records[-1].result.signature),
            events.interval_charts(list(events.subsets(records[-1]))),
        ]
        contents = (
            {"file_version": "brain.Event:2"},
            # Tells a TensorBoard that is already open to drop what it read from the old file.
            {"session_log": SessionLog(status=SessionLog.START)},
            {"summary": Summary(value=opening)},
        )
        began = records[0].time - 1  # So that none of these passes for that record's event.
        file = folder / f"events.out.tfevents.{time.time():.6f}.fluinad"
        file.write_bytes(b"".join(frame(Event(wall_time=began, **c)) for c in contents))
        return file

    def _values(self, records: list[Record], place: int) -> Iterator[Summary.Value]:
        record = records[place]
        yield from events.scalars(record)
        if segments := self._run.segments.read(record):
            yield from events.histograms(record.result, segments)
            for label in error_rates():
                if label.name in record.flags:
                    before = records[place - 1].flags.get(label.name) if place else None
                    yield events.examples(label.name, record.result, segments, before)
        if record.probes and record.probes.kinds:
            yield events.probe_failures(self._run.segments.failures(record))
        if record.result.checks_off != (records[place - 1].result.checks_off if place else {}):
            yield events.text("checks_off", checks_off_text(record.result) or "None.")
        if record.stop:
            yield events.text("stop", record.stop)
        choice = self._run.choice(self._policy) if record is records[-1] else None
        if choice and (text := self._selection(choice)):
            yield events.text("selection", text)

    def _selection(self, choice: CheckpointChoice) -> str | None:
        """Only if it is news."""
        selection = select_from(self._run, self._policy)
        if events.literal(selection.explanation[0]).encode() in self._last_selection:
            return None
        return "\n".join([f"{selection.advice}.", *selection.explanation])
