"""A run's records. A line is kept as it was written, whichever release wrote it."""

import logging
from codecs import BOM_UTF8
from collections.abc import Collection
from dataclasses import replace

import orjson

from fluinad_monitor.evaluation.record import FORMAT, Record, with_same_rates
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.segments import FlagsInSegments, SegmentFiles
from fluinad_monitor.storage import DamagedFileError, json_lines, write_bytes

log = logging.getLogger(__name__)

Entries = dict[int, tuple[Record, bytes]]  # Each record, with its line.


class History:
    """A run's history file, which holds one record of scores for each checkpoint.

    The records are given out in a form in which they can be compared with each other.
    """

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._entries: Entries = {}
        self._unread: list[bytes] = []
        lines = layout.history.read_bytes().splitlines() if layout.history.exists() else []
        for number, line in enumerate(lines, 1):
            if line.strip():
                self._read_line(number, line + b"\n")
        self._records = _comparable(self._entries)

    def _read_line(self, number: int, line: bytes) -> None:
        path = self._layout.history
        try:
            record = FORMAT.parse(orjson.loads(line.removeprefix(BOM_UTF8)), Record, path)
        except (orjson.JSONDecodeError, DamagedFileError) as error:
            cause = f": {error.args[1]}" if isinstance(error, DamagedFileError) else ""
            log.warning(f"line {number} of {path} is cut off or damaged, so it is left out{cause}")
            self._unread.append(line)
            return
        if not record.flags:
            record = replace(record, flags=FlagsInSegments(SegmentFiles(self._layout), record))
        if record.checkpoint in self._entries:
            self._unread.append(self._entries[record.checkpoint][1])
        self._entries[record.checkpoint] = record, line

    @property
    def records(self) -> list[Record]:
        return list(self._records.values())

    def get(self, checkpoint: int) -> Record | None:
        """Give a checkpoint's record, or None if it has not been scored."""
        return self._records.get(checkpoint)

    def add(self, record: Record) -> None:
        """Store a record. An earlier line that scored the same output otherwise is set aside."""
        record = replace(record, is_ranked_by_folded_bleu=False)
        known = self._entries.get(record.checkpoint)
        if known:
            old, line = known
            assert old.output == record.output, "any other is discarded, never overwritten"
            if _figures(old) == _figures(record):
                record = replace(record, time=old.time, seconds=old.seconds)
            elif not old.pending:
                self._unread.append(line)
        self._write(self._entries | {record.checkpoint: (record, json_lines([record.to_dict()]))})

    def copy_to(self, aside: Layout, checkpoints: Collection[int]) -> None:
        """Write these checkpoints' lines as the history of another layout."""
        write_bytes(aside.history, b"".join(self._entries[n][1] for n in sorted(checkpoints)))

    def drop(self, checkpoints: Collection[int]) -> None:
        """Remove these checkpoints from the history."""
        self._write({n: entry for n, entry in self._entries.items() if n not in checkpoints})

    def _write(self, entries: Entries) -> None:
        if self._unread:
            write_bytes(self._layout.aside().history, b"".join(self._unread))
            self._unread = []
        write_bytes(self._layout.history, b"".join(entries[n][1] for n in sorted(entries)))
        self._entries, self._records = entries, _comparable(entries)


def _comparable(entries: Entries) -> dict[int, Record]:
    records = with_same_rates([entries[checkpoint][0] for checkpoint in sorted(entries)])
    return {record.checkpoint: record for record in records}


def _figures(record: Record) -> object:
    """The figures of a record that scoring the same translations again may change."""
    figures = [
        (result.critical_percent, result.findings, result.bleu)
        for result in record.results.values()
    ]
    return figures, record.to_dict()["flags"]
