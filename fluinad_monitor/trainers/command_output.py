"""Reading a shell command's output without ever waiting for good."""

import io
import os
import selectors
import subprocess
import time
from contextlib import suppress
from typing import IO, Any

import psutil

from fluinad_monitor.options import BUSY_TIMEOUTS

_POLL_SECONDS = 0.2


class StalledError(Exception):
    """The error raised when a translation command has written no output for too long."""

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)
        self.seconds = seconds


class CommandOutput(io.RawIOBase):
    """A stream that reads a translation command's output, and raises if the command stalls.

    The command is expected to write `size` lines to its standard output.

    The stream ends with the command, even if a child process still holds the pipe. Reading
    raises `StalledError` once the command has shown no sign of work for `timeout` seconds. Using
    the processor and writing to `errors` are such signs, since many translators answer only at the
    end. So that an endless loop fails too, they count for at most `BUSY_TIMEOUTS` timeouts.
    """

    def __init__(
        self, process: "subprocess.Popen[bytes]", errors: IO[bytes], size: int, timeout: float
    ) -> None:
        assert process.stdout
        self._process, self._pipe, self._errors = process, process.stdout.fileno(), errors
        self._size, self._timeout = size, timeout
        self._whole_lines, self._is_inside_line = 0, False
        self._family = {psutil.Process(process.pid)}  # Orphans could not be found later.
        self._work_done = 0.0, 0
        self._start_waiting()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._start_waiting()
        with selectors.DefaultSelector() as selector:
            selector.register(self._pipe, selectors.EVENT_READ)
            while True:
                is_over = self._is_over()  # Asked first, so that nothing it wrote is missed.
                if selector.select(_POLL_SECONDS):
                    break
                if is_over:
                    return 0
                self._check_progress()
        chunk = os.read(self._pipe, len(buffer))
        if chunk:
            self._whole_lines += chunk.count(b"\n")
            self._is_inside_line = not chunk.endswith(b"\n")
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def exit_status(self) -> int:
        """Wait for the command to end, which may be long after it has closed its output."""
        self._start_waiting()
        while True:
            with suppress(subprocess.TimeoutExpired):
                return self._process.wait(_POLL_SECONDS)
            self._check_progress()

    def kill(self) -> None:
        """End the shell, and all that it started."""
        for process in self._relatives():
            with suppress(psutil.Error):
                process.kill()

    def _is_over(self) -> bool:
        """Whether no more output will come.

        A shell that has ended well may have left its last lines to a child.
        """
        status = self._process.poll()
        if status is None:
            return False
        return status != 0 or self._whole_lines + self._is_inside_line >= self._size

    def _start_waiting(self) -> None:
        self._waiting_since = self._last_work = time.monotonic()

    def _check_progress(self) -> None:
        now = time.monotonic()
        work_done = self._processor_seconds(), os.fstat(self._errors.fileno()).st_size
        if work_done != self._work_done:
            self._work_done, self._last_work = work_done, now
        if now - self._last_work > self._timeout:
            raise StalledError(self._timeout)
        if now - self._waiting_since > BUSY_TIMEOUTS * self._timeout:
            raise StalledError(BUSY_TIMEOUTS * self._timeout)

    def _processor_seconds(self) -> float:
        seconds = 0.0
        for process in self._relatives():
            with suppress(psutil.Error):
                times = process.cpu_times()
                seconds += times.user + times.system
        return seconds

    def _relatives(self) -> set[psutil.Process]:
        """The shell, and each process that was ever seen under it and still runs."""
        self._family = {process for process in self._family if process.is_running()}
        searched = set[psutil.Process]()
        for process in sorted(self._family, key=lambda process: process.create_time()):
            if process not in searched:
                with suppress(psutil.Error):
                    searched.update(process.children(recursive=True))
        self._family |= searched
        return self._family
