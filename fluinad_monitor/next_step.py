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
        """Make a step of one command. `purpose` goes on from it, as in "lists the errors."."""
        return cls(f"{shown(command)} {purpose}", command)


def fluinad_command(*words: object) -> list[str]:
    """Build a `fluinad` command line from its words."""
    return ["fluinad", *map(str, words)]


def shown(command: list[str]) -> str:
    """Write a command as it stands in a sentence: quoted for a shell, and in backticks.

    >>> shown(fluinad_command("release", "my run"))
    "`fluinad release 'my run'`"
    """
    return f"`{shlex.join(command)}`"


def free_path(wanted: StrPath) -> str:
    """Return the wanted path if nothing is there, or else the first free one with a number."""
    stem, ending = os.path.splitext(wanted)
    numbered = (f"{stem}-{number}{ending}" for number in count(2))
    if not os.path.lexists(wanted):
        return os.fspath(wanted)
    return next(path for path in numbered if not os.path.lexists(path))
