"""What to do after a command, as words for people and as a command line for programs."""

import os
import shlex
from dataclasses import dataclass
from itertools import count

from fluinad_monitor.storage import StrPath


@dataclass(frozen=True)
class NextStep:
    """Advice to the user on what to do next, with a ready-to-run command if there is one."""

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
    """Format a command line for use in a message: quoted for a shell, and in backticks.

    >>> shown(fluinad_command("release", "my run"))
    "`fluinad release 'my run'`"
    """
    return f"`{shlex.join(command)}`"


def free_path(wanted: StrPath) -> str:
    """Return `wanted` if no such path exists, or else the first unused one with -2, -3... added."""
    stem, ending = os.path.splitext(wanted)
    numbered = (f"{stem}-{number}{ending}" for number in count(2))
    if not os.path.lexists(wanted):
        return os.fspath(wanted)
    return next(path for path in numbered if not os.path.lexists(path))
