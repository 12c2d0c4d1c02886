"""Any shell command that reads lines and writes their translations."""

import io
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import Source
from fluinad_monitor.options import Command
from fluinad_monitor.probes.editing import Segmenter
from fluinad_monitor.run.translator import Translator
from fluinad_monitor.text.translation import Translation
from fluinad_monitor.trainers.command_output import CommandOutput, StalledError

_MAX_LINE = 1_000_000  # Characters.
_MAX_SPARE_LINES = 1_000
_CAUSE_BYTES = 4_096


class CommandTranslator(Translator):
    """A translator that pipes source sentences through the user's shell command.

    The command gets every sentence on its standard input, without factors.
    """

    def __init__(self, command: str | Command) -> None:
        super().__init__(command)
        self._line = str(command)
        self._timeout = command.timeout if isinstance(command, Command) else Command.timeout

    def decode(self, sources: Sequence[Source]) -> Iterator[tuple[int, Translation]]:
        # Files, since a command may read all its input before it writes, or never read it.
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
            given.writelines(f"{source[0]}\n".encode() for source in sources)
            given.seek(0)
            # Python would otherwise hold its lines back, and a slow script would look stalled.
            environment = {"PYTHONUNBUFFERED": "1", **os.environ}
            with subprocess.Popen(
                self._line,
                shell=True,
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=environment,
            ) as process:
                output = CommandOutput(process, errors, len(sources), self._timeout)
                try:
                    yield from self._answers(output, errors, len(sources))
                except BaseException:
                    output.kill()
                    raise

    def _answers(
        self, output: CommandOutput, errors: IO[bytes], size: int
    ) -> Iterator[tuple[int, Translation]]:
        count = 0
        try:
            for count, line in enumerate(self._lines(output, size), 1):
                yield count - 1, Translation(line)
            status = output.exit_status()
        except StalledError as stall:
            raise self._error(
                f"neither wrote a line nor ended for {stall.seconds:g} seconds, after {count:,} of "
                f"{size:,} lines; if it is only slow, raise --command-timeout{last_words(errors)}"
            ) from None
        if status:
            end = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
            raise self._error(
                f"{end} after writing {count:,} of {size:,} lines{last_words(errors)}"
            )
        if count != size:
            raise self._error(
                f"wrote {count:,} lines for the {size:,} that it was given{last_words(errors)}"
            )

    def _lines(self, output: CommandOutput, size: int) -> Iterator[str]:
        """The command's first `size` lines. A few blank lines may follow them."""
        text = io.TextIOWrapper(io.BufferedReader(output), "utf-8-sig", newline="\n")
        try:
            for index, line in enumerate(iter(lambda: text.readline(_MAX_LINE), "")):
                if len(line) == _MAX_LINE:
                    raise self._error(f"wrote a line of {_MAX_LINE:,} characters or more")
                if index < size:
                    yield line.rstrip("\r\n").replace("\r", " ")
                elif line.strip() or index > size + _MAX_SPARE_LINES:
                    raise self._error(f"wrote more than the {size:,} lines that it was given")
        except UnicodeDecodeError as error:
            raise self._error("wrote something that is not UTF-8 text") from error

    def _error(self, fault: str) -> FluinadError:
        return FluinadError(f"the command `{self._line}` {fault}")


def segmenter_of(command: str | Command | None) -> Segmenter | None:
    """A function that cuts lines into subwords with the user's shell command, if there is one."""
    return partial(_through, command) if command else None


def _through(command: str | Command, lines: Sequence[str]) -> list[str]:
    answers = CommandTranslator(command).decode([[line] for line in lines])
    return [answer.text for _, answer in answers]


def last_words(errors: IO[bytes]) -> str:
    """The last line of a process's error output, as `: line` to append to an error message.

    It is empty if the process wrote nothing to the file `errors`.
    """
    errors.seek(max(errors.seek(0, io.SEEK_END) - _CAUSE_BYTES, 0))
    lines = errors.read().decode(errors="replace").strip().splitlines()
    return f": {lines[-1][:300]}" if lines else ""
