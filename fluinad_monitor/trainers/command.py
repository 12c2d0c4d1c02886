"""Any shell command that reads lines and writes their translations."""

import io
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import IO

import psutil

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.probes.editing import Segmenter
from fluinad_monitor.runs.translator import Translator
from fluinad_monitor.scoring.evaluation_set import Source
from fluinad_monitor.text.translation import Translation

_MAX_LINE = 1_000_000  # Characters.
_MAX_SPARE_LINES = 1_000
_CAUSE_BYTES = 4_096


class CommandTranslator(Translator):
    """A shell command, which gets every sentence on its standard input, without factors."""

    def decode(self, sources: Sequence[Source]) -> Iterator[tuple[int, Translation]]:
        # Files, since a command may read all its input before it writes, or never read it.
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
            given.writelines(f"{source[0]}\n".encode() for source in sources)
            given.seek(0)
            with subprocess.Popen(
                self.name, shell=True, stdin=given, stdout=subprocess.PIPE, stderr=errors
            ) as process:
                assert process.stdout
                try:
                    count = 0
                    for count, line in enumerate(self._lines(process.stdout, len(sources)), 1):
                        yield count - 1, Translation(line)
                    status = process.wait()
                except BaseException:
                    _end(process.pid)
                    raise
            if status:
                end = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
                raise self._error(f"{end} after {count:,} lines{last_words(errors)}")
            if count != len(sources):
                raise self._error(f"wrote {count:,} lines for {len(sources):,}{last_words(errors)}")

    def _lines(self, output: IO[bytes], size: int) -> Iterator[str]:
        """A few blank lines may follow the last translation."""
        text = io.TextIOWrapper(output, "utf-8-sig", newline="\n")
        try:
            for place, line in enumerate(iter(lambda: text.readline(_MAX_LINE), "")):
                if len(line) == _MAX_LINE:
                    raise self._error(f"wrote a line of {_MAX_LINE:,} characters or more")
                if place < size:
                    yield line.rstrip("\r\n").replace("\r", " ")
                elif line.strip() or place > size + _MAX_SPARE_LINES:
                    raise self._error(f"wrote more than the {size:,} lines that it was given")
        except UnicodeDecodeError as error:
            raise self._error("wrote something that is not UTF-8 text") from error

    def _error(self, fault: str) -> FluinadError:
        return FluinadError(f"the command `{self.name}` {fault}")


def segmenter_of(command: str | None) -> Segmenter | None:
    """The user's own way to cut lines into subwords."""
    return partial(_through, command) if command else None


def _through(command: str, lines: Sequence[str]) -> list[str]:
    found = CommandTranslator(command).decode([[line] for line in lines])
    return [one.text for _, one in found]


def last_words(errors: IO[bytes]) -> str:
    """The last line that a process wrote to this file, to end a message with."""
    errors.seek(max(errors.seek(0, io.SEEK_END) - _CAUSE_BYTES, 0))
    lines = errors.read().decode(errors="replace").strip().splitlines()
    return f": {lines[-1][:300]}" if lines else ""


def _end(shell: int) -> None:
    """The shell, and all that it started."""
    with suppress(psutil.Error):
        for process in (parent := psutil.Process(shell), *parent.children(recursive=True)):
            with suppress(psutil.Error):
                process.kill()
