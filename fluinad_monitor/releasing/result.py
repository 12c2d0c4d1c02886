"""What `release` returns."""

from dataclasses import asdict, dataclass
from pathlib import Path

from fluinad_monitor.decisions.forgetting import Forgetting
from fluinad_monitor.evaluation.probing import Probed, summary_of
from fluinad_monitor.evaluation.result import Result
from fluinad_monitor.formats import Stored
from fluinad_monitor.releasing.changes import Changes
from fluinad_monitor.run.choice import Overview


@dataclass(frozen=True, kw_only=True)
class Release:
    """The result of `fluinad release`: the chosen weights, and how they compare with a baseline."""

    verdict: str  # Better, same, mixed or worse.
    model: Path | None  # The folder that was written, or None if the release was refused.
    overview: Overview  # What to use and why, what got worse, and what it still cannot do.
    reasons: list[str]  # The verdict in words, and then how the weights were chosen and confirmed.
    weights: str  # What the weights are made of.
    against: str  # The name of the baseline.
    losses: list[str]  # The name by which each loss can be accepted.
    # For each set on which nothing got worse, the loss in each measure that could have been missed.
    could_miss: dict[str, dict[str, float]]
    forgetting: dict[str, Forgetting]  # For each further dev set, the largest loss on it.
    results: dict[str, Result]  # On the confirming text. The main set's name is blank.
    baseline: dict[str, Result]
    probes: Probed | None
    unwritable: list[str]  # The references' characters that the model has no token for.
    changes: Changes
    exports: dict[str, Path | None]  # Each format's folder, or None if it was refused.
    next_step: str
    next_command: list[str] | None

    def to_dict(self) -> Stored:
        """Return what `fluinad release --format json` prints."""
        return vars(self) | {
            "model": self.model and str(self.model),
            "overview": asdict(self.overview),
            "forgetting": {name: asdict(loss) for name, loss in self.forgetting.items()},
            "results": {name: result.to_dict() for name, result in self.results.items()},
            "baseline": {name: result.to_dict() for name, result in self.baseline.items()},
            "probes": self.probes and summary_of(self.probes),
            "changes": asdict(self.changes),
            "exports": {form: folder and str(folder) for form, folder in self.exports.items()},
        }
