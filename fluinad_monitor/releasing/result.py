"""What `release` returns."""

from dataclasses import asdict, dataclass
from pathlib import Path

from fluinad_monitor.decisions.forgetting import Forgetting
from fluinad_monitor.evaluation.probing import Probed, summary_of
from fluinad_monitor.evaluation.result import Result
from fluinad_monitor.formats import Stored
from fluinad_monitor.releasing.changes import Changes


@dataclass(frozen=True, kw_only=True)
class Release:
    """The weights that `release` chose, and how they stand against the baseline."""

    verdict: str  # Better, same, mixed or worse.
    model: Path | None  # The folder that was written.
    reasons: list[str]  # The verdict in words, and then how the weights were chosen and confirmed.
    weights: str  # What they are made of.
    against: str
    losses: list[str]  # The names by which they can be accepted.
    # For each set on which nothing got worse, the loss in each measure that could have been missed.
    could_miss: dict[str, dict[str, float]]
    forgetting: dict[str, Forgetting]  # For each further dev set, the largest loss on it.
    results: dict[str, Result]  # On the text that confirmed it. The main set's name is blank.
    baseline: dict[str, Result]
    probes: Probed | None
    unwritable: list[str]  # The references' characters that the model has no token for.
    changes: Changes
    exports: dict[str, Path | None]  # Each format's folder, or None if it was refused.
    next_step: str
    next_command: list[str] | None

    def to_dict(self) -> Stored:
        """What `fluinad release --format json` prints."""
        return vars(self) | {
            "model": self.model and str(self.model),
            "forgetting": {name: asdict(loss) for name, loss in self.forgetting.items()},
            "results": {name: result.to_dict() for name, result in self.results.items()},
            "baseline": {name: result.to_dict() for name, result in self.baseline.items()},
            "probes": self.probes and summary_of(self.probes),
            "changes": asdict(self.changes),
            "exports": {form: folder and str(folder) for form, folder in self.exports.items()},
        }
