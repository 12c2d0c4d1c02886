"""A run's policies. It keeps them, field by field, until a flag or an argument changes them."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.formats import Format, Stored, from_stored
from fluinad_monitor.labels import JUDGE_RATE, error_rate
from fluinad_monitor.options import NONE, SelectPolicy, StopPolicy
from fluinad_monitor.run.layout import Layout

log = logging.getLogger(__name__)


def _name_the_rate(stored: Stored) -> Stored:
    return {name: stored[name] | {"rate": "fi"} for name in ("stop", "select")}


FORMAT = Format(_name_the_rate)


@dataclass(frozen=True)
class Settings:
    """A run's rules for when to stop training, and for how to choose a checkpoint."""

    stop: StopPolicy = field(default_factory=StopPolicy)
    select: SelectPolicy = field(default_factory=SelectPolicy)

    def __post_init__(self) -> None:
        for policy in (self.stop, self.select):
            error_rate(policy.rate)
        if self.stop.rules and self.stop.rate == JUDGE_RATE.name:
            raise FluinadError(
                "--stop follows the errors of single segments, so it needs --rate fi or critical; "
                "give --rate judge to `fluinad select` or `fluinad release` afterwards"
            )
        if ("target" in self.stop.rules) != (self.stop.target is not None):
            raise FluinadError("--stop target and --target-fi PERCENT go together")

    @classmethod
    def read(cls, layout: Layout) -> "Settings":
        """Read a run's stored policies, or give the defaults if it has none."""
        return FORMAT.read(layout.settings, cls) if layout.settings.exists() else cls()

    @classmethod
    def from_dict(cls, stored: Stored) -> "Settings":
        """Build the policies from their stored form."""
        return from_stored(stored, cls)

    def check_dev_sets(self, names: Collection[str]) -> None:
        """Refuse a limit on forgetting for a dev set that is not among these names."""
        for name in self.select.max_forgetting:
            if name not in names:
                raise FluinadError(
                    f"the run's --max-forgetting names {name!r}, but no --dev-set does; give that "
                    f"dev set, or lift the limit with --max-forgetting {name}={NONE} "
                    "(max_forgetting={} in Python)"
                )

    def write(self, layout: Layout) -> None:
        """Store the policies with a run."""
        FORMAT.write(layout.settings, self)


@dataclass(frozen=True)
class GivenPolicies:
    """The stopping and checkpoint selection options of one call, which override a run's own.

    They may name only some fields.
    """

    stop: StopPolicy | None = None
    select: SelectPolicy | None = None

    def __post_init__(self) -> None:
        if self.stop:
            error_rate(self.stop.rate)
        if self.select:
            error_rate(self.select.rate)

    def for_run(self, layout: Layout, *, resuming: bool) -> Settings:
        """Merge the given policies into a resumed run's own, or for a new run into the defaults."""
        stored = Settings.read(layout) if resuming else Settings()
        settings = Settings(
            _changed_stop(stored.stop, self.stop), _changed_select(stored.select, self.select)
        )
        if settings.stop.rules and not (self.stop and self.stop.rules):
            log.info(
                f"the run keeps its rules for stopping ({', '.join(settings.stop.rules)}) until "
                f"--stop {NONE} or StopPolicy(rules=()) lifts them"
            )
        return settings


def selection_policy(layout: Layout, given: SelectPolicy | None) -> SelectPolicy:
    """Give a run's stored rules for choosing a checkpoint, overridden by the fields in `given`."""
    return _changed_select(Settings.read(layout).select, given)


def starts_over(records: Sequence[Record], step: int) -> bool:
    """Whether a training step's number shows that training restarted, rather than resumed.

    This is for a trainer that does not say when it resumes.

    A step restarts the run if it sets every trained step aside. A run's only step may simply be
    validated again.
    """
    trained = [record.checkpoint for record in records if record.checkpoint != PARENT]
    return bool(trained) and PARENT < step <= trained[0] and step < trained[-1]


def _changed_select(stored: SelectPolicy, given: SelectPolicy | None) -> SelectPolicy:
    if not given:
        return stored
    fields = dict(given.arguments)
    limits = fields.get("max_forgetting")
    if limits:
        fields["max_forgetting"] = {**stored.max_forgetting, **limits}
    return replace(stored, **fields)


def _changed_stop(stored: StopPolicy, given: StopPolicy | None) -> StopPolicy:
    if not given:
        return stored
    fields = {name: getattr(given, name) for name in given.arguments}
    if "rules" in fields and "target" not in given.rules:
        fields.setdefault("target", None)  # The stored target goes with its rule.
    return replace(stored, **fields)
