"""The segment scores behind each line of a history. They are for people, and can be lost."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

import numpy as np
import orjson

from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES
from fluinad_monitor.evaluation.probing import Probed, ProbeFailure
from fluinad_monitor.evaluation.record import Record
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.readers.reading import Read
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.storage import json_lines, move, write_bytes
from fluinad_monitor.text.ragged import Array


class SegmentFiles:
    """A run's files of scored segments, one for each checkpoint and evaluation set."""

    def __init__(self, layout: Layout) -> None:
        self._folder = layout.segments

    def path(self, checkpoint: int, dev_set: str = MAIN) -> Path:
        """Give the file of a checkpoint's segments of one evaluation set."""
        return self._folder / dev_set / f"{checkpoint:05d}.jsonl"

    def write(self, checkpoint: int, segments: Mapping[str, Sequence[Segment]]) -> None:
        """Write a checkpoint's segments, a file for each evaluation set."""
        for name in sorted(segments, reverse=True):  # The main set's file says that all are there.
            rows = (segment.row for segment in segments[name])
            write_bytes(self.path(checkpoint, name), json_lines(rows))

    def write_failures(self, checkpoint: int, probed: Probed) -> None:
        """Write the probes that failed at a checkpoint."""
        write_bytes(self.path(checkpoint, PROBES), json_lines(map(asdict, probed.failures)))

    def failures(self, record: Record) -> list[ProbeFailure]:
        """Read the probes that failed at a checkpoint, or none if their file is gone or damaged."""
        try:
            lines = self.path(record.checkpoint, PROBES).read_bytes().splitlines()
            return [ProbeFailure(**orjson.loads(line)) for line in lines] if record.probes else []
        except (OSError, ValueError, TypeError):
            return []

    def read(self, record: Record, dev_set: str = MAIN) -> list[Segment]:
        """Read all of a checkpoint's segments, or none if its file is gone or damaged."""
        path, result = self.path(record.checkpoint, dev_set), record.results.get(dev_set)
        try:
            rows = [Segment.of(orjson.loads(line)) for line in path.read_bytes().splitlines()]
        except (OSError, ValueError, KeyError, TypeError):
            return []
        return rows if result and len(rows) == result.segments else []

    def translations(self, record: Record, dev_set: str = MAIN) -> Read:
        """Read the lines that were scored, with a blank for each that was left out.

        There are none if the checkpoint's file is gone or damaged.
        """
        result = record.results[dev_set]
        rows = self.read(record, dev_set)
        by_line = {row.line: row.output for row in rows}
        numbers = range(1, 1 + result.segments + result.empty_references)
        lines = [by_line.get(number, "") for number in numbers] if by_line else []
        return Read(lines, result.schemes, frozenset(r.line - 1 for r in rows if r.has("cut_off")))

    def move_to(self, other: "SegmentFiles", record: Record) -> None:
        """Move all of a checkpoint's files to another folder of segments."""
        for name in (*record.results, PROBES):
            move(self.path(record.checkpoint, name), other.path(record.checkpoint, name))


class FlagsInSegments(Mapping[str, Array]):
    """Which translations of an old-format checkpoint record are fluently inadequate, read lazily.

    For a record of format 1, the flags are read from its file of segments when a decision needs
    them.
    """

    def __init__(self, files: SegmentFiles, record: Record) -> None:
        self._files, self._record = files, record

    @cached_property
    def _flags(self) -> dict[str, Array]:
        rows = self._files.read(self._record)
        return {"fi": np.array([row.has("fi") for row in rows])} if rows else {}

    def __getitem__(self, label: str) -> Array:
        return self._flags[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._flags)

    def __len__(self) -> int:
        return len(self._flags)
