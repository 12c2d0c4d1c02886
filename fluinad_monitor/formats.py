"""Versions of what users store. An earlier version is brought up to date as it is read."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from fluinad_monitor.errors import FluinadError

Stored = dict[str, Any]


class Format:
    """The first migration leads from version 1 to 2. Adding one makes a new version."""

    def __init__(self, *migrations: Callable[[Stored], Stored]) -> None:
        self._migrations = migrations
        self.version = len(migrations) + 1

    def stamp(self, content: Stored) -> Stored:
        return {"format": self.version, **content}

    def upgrade(self, stored: Stored, path: Path) -> Stored:
        """The content as today's version would hold it, without the version itself."""
        version = stored["format"]
        if version > self.version:
            raise FluinadError(
                f"{path} has format version {version}, from a newer fluinad-monitor; "
                f"this release reads up to version {self.version}, so upgrade it"
            )
        content = {key: value for key, value in stored.items() if key != "format"}
        for migrate in self._migrations[version - 1 :]:
            content = migrate(content)
        return content
