"""Finishing a judge's work between validations, for a trainer that keeps no process of ours.

It is `fluinad watch --once`, which can be killed at any time without loss.
"""

import logging
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from fluinad_monitor.monitor.setup import Request
from fluinad_monitor.run.layout import Layout

log = logging.getLogger(__name__)


def _command(layout: Layout) -> list[str]:
    """Python ignores an `-X` option that it does not know, so that marks the process as ours."""
    python = [sys.executable, "-X", "fluinad-background", "-m", "fluinad_monitor"]
    return [*python, "watch", "--once", str(layout.model_dir)]


def start(layout: Layout, request: Request) -> None:
    """Start a background process that gets a run's outstanding scores from the neural judge.

    The trainer goes on meanwhile.
    """
    trackers = (f"--log-to={name}" for name in request.log_to)
    quiet = subprocess.DEVNULL  # The trainer reads our output until all who hold it have ended.
    command = [*_command(layout), f"--device={request.device}", *trackers]
    with suppress(OSError):
        process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
        log.info(f"the judge now finishes beside training, as process {process.pid}")


def stop(layout: Layout) -> None:
    """Kill a run's background `fluinad watch --once` process, to free the run folder's lock."""
    ours = _command(layout)[1:]
    for process in psutil.process_iter(["cmdline"]):
        if (process.info["cmdline"] or [])[1 : 1 + len(ours)] == ours:
            with suppress(psutil.Error):
                process.kill()
                while process.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.01)
