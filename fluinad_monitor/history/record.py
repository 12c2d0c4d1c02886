"""One line of a run's history."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from fluinad_monitor.metrics.significance import Change
from fluinad_monitor.scoring.result import Result

FORMAT = 1
PARENT = 0  # The checkpoint number of the model that a run started from.


@dataclass(frozen=True)
class Record:
    checkpoint: int
    result: Result
    dev_sets: dict[str, Result] = field(default_factory=dict)
    against_parent: Change | None = None
    stop: str | None = None  # Why a rule ended training here.
    output: str = ""  # A digest of the translations, to notice when a checkpoint is trained again.
    seconds: float = 0.0
    time: float = 0.0

    def to_dict(self) -> dict[str, Any]:
        line = asdict(self)
        return {
            "format": FORMAT,
            "checkpoint": line.pop("checkpoint"),
            **line.pop("result"),
            **line,
        }

    @classmethod
    def from_dict(cls, line: dict[str, Any]) -> "Record":
        return cls(
            checkpoint=line["checkpoint"],
            result=_result(line),
            dev_sets={name: _result(result) for name, result in line["dev_sets"].items()},
            against_parent=line["against_parent"] and Change(**line["against_parent"]),
            **{name: line[name] for name in ("stop", "output", "seconds", "time")},
        )


def _result(stored: dict[str, Any]) -> Result:
    return Result(**{f.name: stored[f.name] for f in fields(Result) if f.name in stored})
