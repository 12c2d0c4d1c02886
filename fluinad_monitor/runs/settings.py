"""The policies that a run was monitored with, which later commands take as their defaults."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.formats import Format, Stored
from fluinad_monitor.labels import error_rate
from fluinad_monitor.options import SelectPolicy, StopPolicy
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.storage import read_json, write_json


def _name_the_rate(stored: Stored) -> Stored:
    return {name: stored[name] | {"rate": "fi"} for name in ("stop", "select")}


FORMAT = Format(_name_the_rate)


@dataclass(frozen=True)
class Settings:
    """A run's policies for stopping and selection."""

    stop: StopPolicy = field(default_factory=StopPolicy)
    select: SelectPolicy = field(default_factory=SelectPolicy)

    def __post_init__(self) -> None:
        for policy in (self.stop, self.select):
            error_rate(policy.rate)

    @classmethod
    def read(cls, layout: Layout) -> "Settings":
        path = layout.settings
        try:
            return cls.from_dict(FORMAT.upgrade(read_json(path), path)) if path.exists() else cls()
        except (KeyError, TypeError) as error:
            raise FluinadError(f"{path} is damaged: {describe(error)}") from error

    @classmethod
    def from_dict(cls, stored: Stored) -> "Settings":
        return cls(StopPolicy(**stored["stop"]), SelectPolicy(**stored["select"]))

    def check_dev_sets(self, names: Collection[str]) -> None:
        for name in self.select.max_forgetting:
            if name not in names:
                raise FluinadError(f"--max-forgetting names {name!r}, but no --dev-set does")

    def write(self, layout: Layout) -> None:
        write_json(layout.settings, FORMAT.stamp(asdict(self)))
