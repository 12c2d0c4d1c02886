"""One system in a comparison, and how it stands against the first."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from fluinad_monitor.evaluation.evaluation import Evaluation
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.probing import Probed
from fluinad_monitor.evaluation.result import Result
from fluinad_monitor.evaluation.scorer import Scored
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.evaluation.significance import Change, changes_as_keys
from fluinad_monitor.formats import Stored
from fluinad_monitor.next_step import NextStep
from fluinad_monitor.storage import StrPath


@dataclass(frozen=True)
class Comparison:
    """What `compare` knows of a system besides its scores, such as its changes from the first."""

    changes: dict[str, Change] = field(default_factory=dict)  # From the first, in each error rate.
    files: Sequence[StrPath] = ()  # All that were read.
    rate: str = "fi"  # The one that was asked for.
    probes: Probed | None = None
    in_training: Sequence[bool] | None = None  # For a run, whether it trained on each segment.
    weights: str | None = None
    checkpoint: int | None = None
    next_step: NextStep | None = None  # That of the whole call.


@dataclass(frozen=True)
class System:
    """One model or output file that `compare` scored, with its result and its scored segments."""

    name: str
    against_first: Change | None  # In the rate that was asked for.
    _scored: Evaluation | Scored
    _comparison: Comparison = field(default_factory=Comparison, repr=False)

    @property
    def result(self) -> Result:
        if isinstance(self._scored, Scored):
            return self._scored.result
        return self._scored.results[MAIN]

    @property
    def segments(self) -> list[Stored]:
        """One dict for each segment, with the keys of `fluinad score --segments`."""
        return [dict(segment.row) for segment in main_segments(self)]

    @property
    def weights(self) -> str | None:
        """For a monitored run, which of its weights translated, as in "checkpoint 8"."""
        return self._comparison.weights

    @property
    def checkpoint(self) -> int | None:
        """For a monitored run, the checkpoint that translated. An average or a blend has none."""
        return self._comparison.checkpoint

    @property
    def next_command(self) -> list[str] | None:
        """The words of the command that follows the whole comparison."""
        step = self._comparison.next_step
        return step.command if step else None

    @property
    def probes(self) -> Probed | None:
        """What the probes showed, if the systems were models."""
        return self._comparison.probes

    def to_dict(self) -> Stored:
        """What `fluinad compare --format json` prints for this system."""
        changes = changes_as_keys("against_first", self._comparison.changes)
        asked_for = self.against_first and asdict(self.against_first)
        compared = {"against_first": asked_for, "probes": self.probes and self.probes.to_dict()}
        model = {"name": self.name, "weights": self.weights, "checkpoint": self.checkpoint}
        return {**model, **self.result.to_dict(), **changes, **compared}


def main_segments(system: System) -> Sequence[Segment]:
    """Return a compared system's scored segments on the main test set, not on any further one."""
    if isinstance(system._scored, Scored):
        return system._scored.typed_segments
    return system._scored.segments[MAIN]


def comparison_of(system: System) -> Comparison:
    """Return a system's details from `compare`, such as its changes from the first system."""
    return system._comparison
