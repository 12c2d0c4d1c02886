"""One line of a run's history. It holds all that stopping and selection need."""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from fluinad_monitor.formats import Format, Stored
from fluinad_monitor.scoring.result import Result
from fluinad_monitor.scoring.significance import Change, changes_as_keys
from fluinad_monitor.text.ragged import Array

PARENT = 0  # The checkpoint number of the model that a run started from.
_PLAIN_FIELDS = ("stop", "output", "seconds", "time", "pending")


def _drop_version_from_signatures(line: Stored) -> Stored:
    """Its flags are left in the segment file, where `History` looks for them when asked."""

    def upgraded(result: Stored) -> Stored:
        return result | {"signature": result["signature"].removeprefix("fluinad:1|")}

    dev_sets = {name: upgraded(result) for name, result in line["dev_sets"].items()}
    return upgraded(line) | {"dev_sets": dev_sets, "flags": {}, "pending": False}


FORMAT = Format(_drop_version_from_signatures)


@dataclass(frozen=True, eq=False)
class Record:
    checkpoint: int
    result: Result
    dev_sets: dict[str, Result] = field(default_factory=dict)
    flags: Mapping[str, Array] = field(default_factory=dict)  # Each error rate's segments.
    against_parent: Mapping[str, Change] = field(default_factory=dict)  # By error rate.
    stop: str | None = None  # Why a rule ended training here.
    output: str = ""  # A digest of the translations, to notice when a checkpoint is trained again.
    seconds: float = 0.0
    time: float = 0.0
    pending: bool = False  # Whether the judge has yet to speak, and so what is critical is unknown.

    def to_dict(self) -> Stored:
        line = {
            "checkpoint": self.checkpoint,
            **self.result.to_dict(),
            "dev_sets": {name: result.to_dict() for name, result in self.dev_sets.items()},
            **changes_as_keys("against_parent", self.against_parent),
            **{name: getattr(self, name) for name in _PLAIN_FIELDS},
            "flags": {name: _packed(flags) for name, flags in self.flags.items()},
        }
        return FORMAT.stamp(line)

    @classmethod
    def from_dict(cls, upgraded: Stored) -> "Record":
        line = dict(upgraded)
        changes = {
            key.removesuffix("against_parent").removesuffix("_") or "fi": line.pop(key)
            for key in upgraded
            if key.endswith("against_parent")
        }
        return cls(
            checkpoint=int(line.pop("checkpoint")),
            dev_sets={name: Result._from_dict(one) for name, one in line.pop("dev_sets").items()},
            flags={name: _unpacked(t, line["segments"]) for name, t in line.pop("flags").items()},
            against_parent={name: Change(**change) for name, change in changes.items() if change},
            **{name: line.pop(name) for name in _PLAIN_FIELDS},
            result=Result._from_dict(line),
        )


def _packed(flags: Array) -> str:
    return b64encode(np.packbits(flags).tobytes()).decode()


def _unpacked(text: str, count: int) -> Array:
    return np.unpackbits(np.frombuffer(b64decode(text), np.uint8), count=count).astype(bool)
