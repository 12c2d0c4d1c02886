"""The scorer as the trainer sees it: a child that may die or hang at any time."""

from __future__ import annotations

import json
import os
import selectors
import subprocess
import time
from contextlib import suppress
from typing import Any

from .patching import log


class ScorerError(Exception):
    """The error raised when the child process that scores checkpoints fails to answer."""


class ScorerProcess:
    """Starts, queries and stops the child process that scores checkpoints for Sockeye."""

    def __init__(self, command: list[str], environment: dict[str, str], timeout: float) -> None:
        self._command = command
        self._environment = environment
        self._timeout = timeout
        self._process: subprocess.Popen[bytes] | None = None
        self._hangs = 0
        self._rest = 0

    @property
    def running(self) -> bool:
        """Whether the scorer has been started, and is not known to have ended."""
        return self._process is not None

    def start(self) -> subprocess.Popen[bytes]:
        """The scorer's process, which is started if there is none or it has died."""
        if self._process and self._process.poll() is not None:
            log.warning("%s; starting it again.", self._cause_of_death())
        if not self._process:
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                env={**os.environ, **self._environment},
                start_new_session=True,  # Ctrl-C is for the trainer, which then ends the scorer.
            )
        return self._process

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        """Send a request, log the scorer's lines, and return its answer or raise `ScorerError`."""
        if self._rest and request["event"] == "decoded":
            self._rest -= 1
            raise ScorerError(
                "the scorer has hung several times in a row, so it is asked less often, and scores "
                "this checkpoint later"
            )
        process = self.start()
        assert process.stdin
        with suppress(BrokenPipeError):  # Reading finds that it died, and says how.
            process.stdin.write(json.dumps(request).encode() + b"\n")
        answer: dict[str, Any] = json.loads(self._read_line(process))
        self._hangs = 0
        for level, message in answer["log"]:
            log.log(level, "%s", message)
        if "error" in answer:
            raise ScorerError(answer["error"])
        return answer

    def _read_line(self, process: subprocess.Popen[bytes]) -> bytes:
        assert process.stdout
        line, deadline = b"", time.monotonic() + self._timeout
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdout, selectors.EVENT_READ)
            while not line.endswith(b"\n"):
                if not selector.select(deadline - time.monotonic()):
                    self.stop()
                    # Wait ever more rarely, so that a scorer that always hangs costs little.
                    self._rest = 2**self._hangs - 1
                    self._hangs += 1
                    raise ScorerError(
                        f"the scorer gave no answer in {self._timeout:g} s; if it is only slow, "
                        "raise --timeout"
                    )
                chunk = os.read(process.stdout.fileno(), 65536)
                if not chunk:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(5)
                    raise ScorerError(self._cause_of_death())
                line += chunk
        return line

    def _cause_of_death(self) -> str:
        status = self.stop()
        if status < 0:
            return f"the scorer was killed by signal {-status}"
        return f"the scorer ended with status {status}"

    def stop(self) -> int:
        """Kill the scorer, and return its exit status. That is safe, as its writes are atomic."""
        process, self._process = self._process, None
        if not process:
            return 0
        process.kill()
        with suppress(subprocess.TimeoutExpired):  # A hung disk can hold even a killed process.
            process.wait(5)
        for pipe in (process.stdin, process.stdout):
            assert pipe
            pipe.close()
        return process.returncode or 0
