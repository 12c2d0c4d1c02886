"""A judge function in a process of its own, where it cannot touch the trainer's state."""

import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.judges.judge_function import call_judge, imported
from fluinad_monitor.models.slow import POLL, Answer, Question

_START = f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as judge; judge.serve()"
# With these, a judge that uses Lightning or accelerate would join the trainer's process group.
_DISTRIBUTED = re.compile(
    r"(LOCAL_|GROUP_|NODE_|ROLE_)?(RANK|WORLD_SIZE)|MASTER_(ADDR|PORT)|(TORCHELASTIC|ACCELERATE)_.*"
    r"|SLURM_(NTASKS.*|PROCID|LOCALID)|(OMPI_COMM_WORLD|PMI)_.*"
)
_STANDARD_ERROR = 2


class JudgeError(FluinadError):
    """The error raised when a translation judge fails to load or run in its subprocess."""


class JudgeProcess:
    """A subprocess that runs one translation judge, apart from the trainer's process.

    It starts at the first batch, and again after a crash.
    `command` is a program that speaks as `serve` does, and by default is that.
    """

    def __init__(self, name: str, command: Sequence[str] = ()) -> None:
        self._name, self._command = name, command
        self._running: tuple[subprocess.Popen[bytes], Connection] | None = None

    def answer(self, function: object, batch: Sequence[Question]) -> Iterator[dict[Question, Any]]:
        """Ask a function, given as a pickle or as `module:function`, or as the `command` wants it.

        It yields empty batches until the answers come, so that it can be left.
        """
        process, connection = self._running or self._start(function)
        try:
            connection.send(batch)
            while not connection.poll(POLL):
                if process.poll() is not None:
                    raise EOFError
                yield {}
            reply = connection.recv()
        except (EOFError, OSError):
            self.close()
            raise FluinadError(
                f"the process of the judge {self._name} ended with status {process.returncode}"
            ) from None
        except GeneratorExit:  # Its late reply must not be taken for the next batch's.
            self.close()
            raise
        if isinstance(reply, str):
            raise JudgeError(reply)
        yield dict(zip(batch, reply, strict=True))

    def close(self) -> None:
        """Kill the judge's process, and any that it started."""
        if not self._running:
            return
        (process, connection), self._running = self._running, None
        with process, connection, suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)

    def _start(self, function: object) -> tuple["subprocess.Popen[bytes]", Connection]:
        ours, theirs = Pipe()
        command = [*self._command, str(theirs.fileno())]
        if not self._command:
            command = [sys.executable, "-u", "-c", _START, *command, *map(str, sys.path)]
        with theirs:
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=_STANDARD_ERROR,  # Marian reads a score from our standard output.
                env={n: value for n, value in os.environ.items() if not _DISTRIBUTED.fullmatch(n)},
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._running = process, ours
        with suppress(OSError):  # If it has ended already, the first batch finds that out.
            ours.send((function, self._name))
        return self._running


def serve() -> None:
    """Run a judge subprocess's main loop: receive batches of translations, and send ratings.

    If the judge function fails, the reply is the error's text.
    """
    threading.Thread(target=_end_with_parent, daemon=True).start()
    connection, function = Connection(int(sys.argv[1])), None
    del sys.argv[1:]
    with suppress(EOFError, OSError):
        source, name = connection.recv()
        while True:
            batch = connection.recv()
            reply: list[Answer] | str
            try:
                if function is None:
                    function = imported(source) if isinstance(source, str) else pickle.loads(source)
                reply = call_judge(function, name, batch)
            except Exception as error:
                reply = describe(error)
            connection.send(reply)


def _end_with_parent() -> None:
    """Standard input closes when the parent ends, even if it is killed and the judge is stuck."""
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)
