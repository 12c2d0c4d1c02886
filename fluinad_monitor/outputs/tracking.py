"""Sending a run's curves to a tracker from another process, which may hang or die without harm."""

import logging
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from typing import IO

from fluinad_monitor.errors import describe, missing_extra
from fluinad_monitor.options import check_choice
from fluinad_monitor.run.layout import Layout

log = logging.getLogger(__name__)

TRACKERS = ("mlflow", "wandb")  # Each is also the name of its library and of its extra.


def tracker_names(given: str | Sequence[str]) -> list[str]:
    """Check the values of `--log-to`, and refuse a tracker whose library is not installed."""
    names = [given] if isinstance(given, str) else list(dict.fromkeys(given))
    for name in names:
        check_choice("log-to", name, TRACKERS)
        spec = find_spec(name)
        if not (spec and spec.origin):  # W&B leaves a folder of its name.
            raise missing_extra(f"--log-to {name}", name)
    return names


class Tracking:
    """Starts and signals the process that sends a run's scores to MLflow or Weights & Biases.

    The child reads the history itself, whenever it is sent a line, and once more at the end.
    """

    def __init__(self, name: str, layout: Layout) -> None:
        self._name, self._layout = name, layout
        self._child: subprocess.Popen[bytes] | None = None
        self._said: set[bytes] = set()

    def notify(self) -> None:
        """Tell the child that the history has changed, and start it if it is not running."""
        try:
            if not self._child or self._child.poll() is not None:
                self._start()
            assert self._child and self._child.stdin
            self._child.stdin.write(b"\n")
        except OSError as error:
            self._warn(describe(error).encode())

    def close(self, wait: float) -> None:
        """Give the child up to `wait` seconds to finish, and then end it."""
        child, self._child = self._child, None
        if not (child and child.stdin):
            return
        child.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            child.wait(max(wait, 0))
        if child.poll() is None:
            child.terminate()
            self._warn(b"it does not answer")
        else:
            self._listener.join(1)

    def _start(self) -> None:
        module = f"{__package__}.trackers"
        self._child = subprocess.Popen(
            [sys.executable, "-m", module, self._name, self._layout.model_dir],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # So that Ctrl-C leaves it to finish what it has.
        )
        self._listener = threading.Thread(
            target=self._listen, args=[self._child.stdout], daemon=True
        )
        self._listener.start()

    def _listen(self, faults: IO[bytes]) -> None:
        with faults:
            for fault in faults:
                self._warn(fault.strip())

    def _warn(self, fault: bytes) -> None:
        if fault[:40] not in self._said:
            self._said.add(fault[:40])
            log.warning(
                f"cannot log to {self._name}: {fault.decode(errors='replace')}; what it misses is "
                f"sent later, or by `fluinad watch --once --log-to {self._name}`"
            )
