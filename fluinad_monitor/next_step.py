"""What to do after a command, as words for people and as a command line for programs."""

import os
import shlex
from dataclasses import dataclass
from itertools import count

from fluinad_monitor.storage import StrPath


@dataclass(frozen=True)
class NextStep:
    """Advice, and the command that follows it, if one can be run as it stands."""

    advice: str  # Whole sentences, in which any command stands in backticks.
    command: list[str] | None = None

    @classmethod
    def running(cls, command: list[str], purpose: str) -> "NextStep":
        """A step that is one command. `purpose` goes on from it, as in "lists the errors."."""
        return cls(f"{shown(command)} {purpose}", command)


def fluinad_command(*words: object) -> list[str]:
    return ["fluinad", *map(str, words)]


def shown(command: list[str]) -> str:
    """A command as it stands in a sentence.

    >>> shown(fluinad_command("release", "my run"))
    "`fluinad release 'my run'`"
    """
    return f"`{shlex.join(command)}`"


def free_path(wanted: StrPath) -> str:
    """That path if nothing is there, and otherwise the first free one with a number in its name."""
    stem, ending = os.path.splitext(wanted)
    numbered = (f"{stem}-{number}{ending}" for number in count(2))
    if not os.path.lexists(wanted):
        return os.fspath(wanted)
    return next(path for path in numbered if not os.path.lexists(path))
