"""A TensorBoard event file that mirrors a run's history."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary

from fluinad_monitor.evaluation.evaluation import Evaluation
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.probing import ProbeFailure
from fluinad_monitor.evaluation.record import Record
from fluinad_monitor.labels import error_rates
from fluinad_monitor.labels.critical import ONLY_WHAT_CHECKS_SEE
from fluinad_monitor.options import SelectPolicy
from fluinad_monitor.outputs import events
from fluinad_monitor.outputs.event_file import frame, read_frames
from fluinad_monitor.outputs.overview import overview_curves
from fluinad_monitor.outputs.tables import checks_off_note
from fluinad_monitor.profile.signature import CRITICAL
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.selection import select_from

# TensorBoard smooths its curves by default, which moves the best checkpoint.
FIRST_SCREEN = "http://localhost:6006/?smoothing=0"
_FILES = "events.out.tfevents.*.fluinad"
_SECONDS_TO_MOVE_ON = 600  # TensorBoard looks for a new file every 5, by default.
_SELECTION = b"fluinad/text/selection"
_MOST_HANDED_OVER = 8  # Of a longer backlog, the earlier steps are read from their files.

_Key = tuple[int, float]  # A record's step, and when it was scored.


class Board:
    """Keeps a run's TensorBoard event file in step with the run's history of checkpoints.

    The file is appended to while the history only grows, and is otherwise written anew.

    So each step has one point, through resumed runs and gaps that are filled late. A new file
    takes over the old one's events, so that no segments are read a second time.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._file: Path | None = None
        self._shown: list[tuple[Record, dict[str, float]]] = []  # Each with its derived curves.
        self._handed_over: dict[int, Evaluation] = {}
        self._last_selection = b""  # The event that has it.

    def hand_over(self, checkpoint: int, evaluation: Evaluation) -> None:
        """Give the next `sync` the segments of a step that has just been stored."""
        self._handed_over[checkpoint] = evaluation
        if len(self._handed_over) > _MOST_HANDED_OVER:
            del self._handed_over[next(iter(self._handed_over))]

    def sync(self) -> None:
        """Write the curves and examples of each record that is not shown yet."""
        records = self._run.history.records
        wanted = list(zip(records, _derived_curves(records), strict=True))
        if not records or (self._file and wanted == self._shown):
            return
        file, self._file = self._file, None  # If writing fails, the next call starts again.
        written: dict[_Key, list[bytes]] = {}
        if not (file and file.exists() and wanted[: len(self._shown)] == self._shown):
            written = self._written()
            file = self._start_file(records)
        with file.open("ab") as stream:
            for place in range(len(self._shown), len(records)):
                for framed in self._frames(records, place, wanted[place][1], written):
                    stream.write(framed)
                    if _SELECTION in framed:
                        self._last_selection = framed
        self._file, self._shown = file, wanted
        self._handed_over.clear()

    def show_choice(self, policy: SelectPolicy) -> None:
        """Write the checkpoint that `select` gives, with its reasons, if that has changed."""
        if not (self._file and self._file.exists() and self._run.choice(policy)):
            return
        selection = select_from(self._run, policy)
        lines = [f"{selection.advice}.", *selection.explanation]
        if all(events.literal(line).encode() in self._last_selection for line in lines[:2]):
            return
        record = self._shown[-1][0]
        framed = _framed([events.text("selection", "\n".join(lines))], record)
        file, self._file = self._file, None
        with file.open("ab") as stream:
            stream.write(framed)
        self._file, self._last_selection = file, framed

    def _frames(
        self,
        records: list[Record],
        place: int,
        derived: dict[str, float],
        written: dict[_Key, list[bytes]],
    ) -> Iterator[bytes]:
        record = records[place]
        earlier = written.get((record.checkpoint, record.time))
        # Its event may hold a critical rate or a BLEU that does not compare with others.
        has_lost_its_rate = record.has_other_checks and CRITICAL not in record.flags
        if earlier and not (has_lost_its_rate or record.lacks_sacrebleu):
            yield from earlier
        else:
            yield _framed(list(self._values(records, place)), record)
        if derived:
            # These are always written anew. A time of their own keeps them from being taken over.
            values = [Summary.Value(tag=tag, simple_value=value) for tag, value in derived.items()]
            yield _framed(values, record, seconds_later=0.001)

    def _written(self) -> dict[_Key, list[bytes]]:
        written: dict[_Key, list[bytes]] = {}
        for file in self._run.layout.events.glob(_FILES):
            for event, framed in read_frames(file):
                frames = written.setdefault((event.step, event.wall_time), [])
                if framed not in frames:
                    frames.append(framed)
        return written

    def _start_file(self, records: list[Record]) -> Path:
        folder = self._run.layout.events
        folder.mkdir(parents=True, exist_ok=True)
        for old in folder.glob(_FILES):
            # An open TensorBoard stalls for good if its file vanishes, so give it time to move on.
            if old.stat().st_size:
                old.write_bytes(b"")
            elif time.time() - old.stat().st_mtime > _SECONDS_TO_MOVE_ON:
                old.unlink()
        self._shown, self._last_selection = [], b""
        opening = [
            events.text("signature", records[-1].result.signature),
            events.text("what_is_missed", ONLY_WHAT_CHECKS_SEE),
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
        evaluation = self._handed_over.get(record.checkpoint)
        segments = evaluation.segments[MAIN] if evaluation else self._run.segments.read(record)
        if segments:
            yield from events.histograms(record.result, segments)
            flags_before = records[place - 1].flags if place else {}
            for rate in (label.name for label in error_rates() if label.name in record.flags):
                yield events.examples(rate, record.result, segments, flags_before.get(rate))
        if record.result.terms_kept_percent is not None:
            yield events.missed_terms(record.result)
        if record.probes and record.probes.kinds:
            yield events.probe_failures(self._probe_failures(record))
        if record.result.checks_off != (records[place - 1].result.checks_off if place else {}):
            yield events.text("checks_off", checks_off_note(record.result) or "Every check is on.")
        if record.stop:
            yield events.text("stop", record.stop)

    def _probe_failures(self, record: Record) -> list[ProbeFailure]:
        """A record that was read from the history has only the rates of its probes."""
        assert record.probes
        if record.probes.failures or not any(rate.failed for rate in record.probes.kinds.values()):
            return record.probes.failures
        return self._run.segments.failures(record)


def _derived_curves(records: Sequence[Record]) -> list[dict[str, float]]:
    """Each record's forgetting and opening curves. Forgetting depends on other records too."""
    pairs = zip(events.forgetting_curves(records), overview_curves(records), strict=True)
    return [forgetting | overview for forgetting, overview in pairs]


def _framed(values: Sequence[Summary.Value], record: Record, seconds_later: float = 0) -> bytes:
    wall_time = record.time + seconds_later
    return frame(Event(wall_time=wall_time, step=record.checkpoint, summary=Summary(value=values)))
