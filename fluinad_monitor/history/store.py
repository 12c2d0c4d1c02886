"""A run's history, and the segment scores behind each line of it."""

import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import orjson

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.history.layout import Layout
from fluinad_monitor.history.record import FORMAT, PARENT, Record
from fluinad_monitor.scoring.files import json_lines
from fluinad_monitor.scoring.result import Scored, Segment
from fluinad_monitor.storage import StrPath, check_format, write_bytes
from fluinad_monitor.text.ragged import Array

log = logging.getLogger(__name__)


class History:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._records: dict[int, Record] = {}
        self._lines: dict[int, bytes] = {}
        self._flags: dict[int, Array] = {}
        lines = layout.history.read_bytes().splitlines() if layout.history.exists() else []
        for number, line in enumerate(lines, 1):
            if line.strip():
                self._read_line(number, line)

    @classmethod
    def of_run(cls, model_dir: StrPath) -> "History":
        """The history of a run that must have one."""
        if not Path(model_dir).is_dir():
            raise FluinadError(f"{model_dir}: there is no such model folder")
        history = cls(Layout(Path(model_dir)))
        if not history.records:
            raise FluinadError(
                f"{model_dir} has no scored checkpoint yet; for a run that was trained without "
                "the monitor, use `fluinad watch --once` first"
            )
        return history

    def _read_line(self, number: int, line: bytes) -> None:
        try:
            stored = orjson.loads(line)
            check_format(stored, FORMAT, self.layout.history)
            record = Record.from_dict(stored)
        except (ValueError, KeyError, TypeError):
            log.warning(
                f"line {number} of {self.layout.history} is cut off or damaged, so it is left "
                "out; a monitor on this run scores that checkpoint again"
            )
        else:
            self._records[record.checkpoint], self._lines[record.checkpoint] = record, line + b"\n"

    @property
    def records(self) -> list[Record]:
        return [self._records[checkpoint] for checkpoint in sorted(self._records)]

    @property
    def parent(self) -> Record | None:
        return self.get(PARENT)

    def get(self, checkpoint: int) -> Record | None:
        return self._records.get(checkpoint)

    def check_signature(self, signature: str) -> None:
        for record in self._records.values():
            if record.result.signature != signature:
                raise FluinadError(
                    f"{self.layout.history} was scored with another profile or other references, "
                    f"so new results would not compare; leave them as they were, or move "
                    f"{self.layout.root} away to score the whole run afresh"
                )

    def add(self, record: Record, scored: Scored, dev_sets: Mapping[str, Scored]) -> None:
        """Store the segments first, so that a line of history always has them."""
        for name, one in (*dev_sets.items(), (None, scored)):
            write_bytes(self._segments_file(record.checkpoint, name), json_lines(one.segments))
        self._write(self._lines | {record.checkpoint: json_lines([record.to_dict()])})
        self._records[record.checkpoint] = record
        self._flags[record.checkpoint] = scored._columns["fi"]

    def forget(self, checkpoints: list[int]) -> None:
        if not checkpoints:
            return
        self._write({n: line for n, line in self._lines.items() if n not in checkpoints})
        for checkpoint in checkpoints:
            self._flags.pop(checkpoint, None)
            for name in (None, *self._records.pop(checkpoint).dev_sets):
                self._segments_file(checkpoint, name).unlink(missing_ok=True)

    def _write(self, lines: dict[int, bytes]) -> None:
        write_bytes(self.layout.history, b"".join(lines[n] for n in sorted(lines)))
        self._lines = lines

    def segments(self, checkpoint: int) -> list[Segment]:
        path = self._segments_file(checkpoint, None)
        try:
            rows: list[Segment] = list(map(orjson.loads, path.read_bytes().splitlines()))
            if len(rows) != self._records[checkpoint].result.segments:
                raise ValueError("it is cut short")
        except (OSError, ValueError) as error:
            raise FluinadError(
                f"cannot read {path} ({describe(error)}); `fluinad watch --once` restores it"
            ) from error
        self._flags[checkpoint] = np.array([row["fi"] for row in rows])
        return rows

    def flags(self, checkpoint: int) -> Array:
        """Which segments were FI."""
        if checkpoint not in self._flags:
            self.segments(checkpoint)
        return self._flags[checkpoint]

    def _segments_file(self, checkpoint: int, dev_set: str | None) -> Path:
        return self.layout.segments / (dev_set or "") / f"{checkpoint:05d}.jsonl"
