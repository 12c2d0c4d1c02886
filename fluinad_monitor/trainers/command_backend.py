"""A back end whose translations come from the user's own shell command."""

import shlex
from dataclasses import replace
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.options import Command
from fluinad_monitor.run.backend import Backend, Shares
from fluinad_monitor.run.translator import Translator
from fluinad_monitor.trainers.command import CommandTranslator

WEIGHTS = "{weights}"


class CommandBackend(Backend):
    """A toolkit's back end, wrapped so that the user's `--command` does the translating.

    The wrapped back end, `writer`, still writes the model folders.
    """

    def __init__(self, command: Command, writer: Backend) -> None:
        if WEIGHTS not in command.line:
            raise FluinadError(
                f"--command needs {WEIGHTS} where the weights go, as in 'translate {WEIGHTS}'"
            )
        self._command, self.writer = command, writer
        self.can_average = writer.can_average

    def export(self, shares: Shares, folder: Path) -> None:
        self.writer.export(shares, folder)

    def weights_in(self, folder: Path) -> Path:
        return self.writer.weights_in(folder)

    def load(self, folder: Path) -> Translator:
        line, path = self._command.line, shlex.quote(str(self.weights_in(folder).absolute()))
        for placeholder in (f'"{WEIGHTS}"', f"'{WEIGHTS}'"):  # The path is quoted here.
            line = line.replace(placeholder, WEIGHTS)
        return CommandTranslator(replace(self._command, line=line.replace(WEIGHTS, path)))

    def settings(self) -> object:
        """None, so that nothing is cached: the program behind a command can change unseen."""
        return None
