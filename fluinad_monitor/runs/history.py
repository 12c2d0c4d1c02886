"""A run's records. A line is kept as it was written, whichever release wrote it."""

import logging
from collections.abc import Collection
from dataclasses import replace

import orjson

from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.record import FORMAT, Record
from fluinad_monitor.runs.segments import FlagsInSegments, SegmentFiles
from fluinad_monitor.storage import json_lines, write_bytes

log = logging.getLogger(__name__)


class History:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._entries: dict[int, tuple[Record, bytes]] = {}
        self._unread: list[bytes] = []
        lines = layout.history.read_bytes().splitlines() if layout.history.exists() else []
        for number, line in enumerate(lines, 1):
            if line.strip():
                self._read_line(number, line + b"\n")

    def _read_line(self, number: int, line: bytes) -> None:
        path = self._layout.history
        try:
            record = Record.from_dict(FORMAT.upgrade(orjson.loads(line.decode("utf-8-sig")), path))
        except (ValueError, KeyError, TypeError, AttributeError):
            log.warning(f"line {number} of {path} is cut off or damaged, so it is left out")
            self._unread.append(line)
            return
        if not record.flags:
            record = replace(record, flags=FlagsInSegments(SegmentFiles(self._layout), record))
        if record.checkpoint in self._entries:
            self._unread.append(self._entries[record.checkpoint][1])
        self._entries[record.checkpoint] = record, line

    @property
    def records(self) -> list[Record]:
        return [self._entries[checkpoint][0] for checkpoint in sorted(self._entries)]

    def get(self, checkpoint: int) -> Record | None:
        return self._entries[checkpoint][0] if checkpoint in self._entries else None

    def add(self, record: Record) -> None:
        known = self.get(record.checkpoint)
        assert not known or known.pending, "a finished record is set aside, never overwritten"
        self._write(self._entries | {record.checkpoint: (record, json_lines([record.to_dict()]))})

    def copy_to(self, aside: Layout, checkpoints: Collection[int]) -> None:
        write_bytes(aside.history, b"".join(self._entries[n][1] for n in sorted(checkpoints)))

    def drop(self, checkpoints: Collection[int]) -> None:
        self._write({n: entry for n, entry in self._entries.items() if n not in checkpoints})

    def _write(self, entries: dict[int, tuple[Record, bytes]]) -> None:
        if self._unread:
            write_bytes(self._layout.aside().history, b"".join(self._unread))
            self._unread = []
        write_bytes(self._layout.history, b"".join(entries[n][1] for n in sorted(entries)))
        self._entries = entries
