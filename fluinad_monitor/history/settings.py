"""The policies that a run was monitored with, which later commands take as their defaults."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from typing import Any

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.history.layout import Layout
from fluinad_monitor.history.record import FORMAT
from fluinad_monitor.options import SelectPolicy, StopPolicy
from fluinad_monitor.storage import check_format, read_json, write_json


@dataclass(frozen=True)
class Settings:
    stop: StopPolicy = field(default_factory=StopPolicy)
    select: SelectPolicy = field(default_factory=SelectPolicy)

    @classmethod
    def read(cls, layout: Layout) -> "Settings":
        return (
            cls.from_dict(read_json(layout.settings), layout) if layout.settings.exists() else cls()
        )

    @classmethod
    def from_dict(cls, stored: dict[str, Any], layout: Layout) -> "Settings":
        try:
            check_format(stored, FORMAT, layout.settings)
            return cls(StopPolicy(**stored["stop"]), SelectPolicy(**stored["select"]))
        except (KeyError, TypeError) as error:
            raise FluinadError(f"{layout.settings} is damaged: {describe(error)}") from error

    def check_dev_sets(self, names: Collection[str]) -> None:
        for name in self.select.max_forgetting:
            if name not in names:
                raise FluinadError(f"--max-forgetting names {name!r}, but no --dev-set does")

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}

    def write(self, layout: Layout) -> None:
        write_json(layout.settings, self.to_dict())
