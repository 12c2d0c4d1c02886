"""Whether Sockeye is still training in a folder.

Its log cannot tell: it may be empty, a crash leaves no last line, and a resumed run's log still
says that training finished. Its process can, where that is to be seen. On another machine or in
another container, only the folder's own changes can.
"""

import math
import os
import re
import statistics
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import psutil

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder, read_yaml

# How long a folder must be still, in seconds, before a trainer that cannot be seen counts as gone.
_AFTER_ITS_LIMIT = 10
_AT_LEAST = 20
_BEFORE_ANY_DECODE = 1800
_IN_CHECKPOINTS = 3
_TRAIN_COMMAND = re.compile(r"sockeye[./-]train(\.py)?$")


class Activity:
    """Tells whether Sockeye is still training in a folder, from processes and file changes."""

    def __init__(self, folder: SockeyeFolder) -> None:
        self._folder = folder
        self._trainers: list[psutil.Process] = []
        self._was_seen = False

    def is_running_here(self) -> bool:
        """Whether a Sockeye process on this machine is training in the folder."""
        alive = list(filter(_is_alive, self._trainers))
        self._trainers = alive or list(filter(self._trains_here, psutil.process_iter()))
        self._was_seen |= bool(self._trainers)
        return bool(self._trainers)

    def has_ended(self) -> bool:
        """Whether training is over: its process has gone, or the folder has long been still."""
        if self.is_running_here():
            return False
        return self._was_seen or time.time() - self._last_change() > self._patience()

    def _trains_here(self, process: psutil.Process) -> bool:
        folder = self._folder.path.resolve()
        with suppress(psutil.Error, OSError, FluinadError):
            words = process.cmdline()
            if process.pid == os.getpid() or not re.search("python|sockeye", " ".join(words[:2])):
                return False
            written = (Path(file.path) for file in process.open_files() if file.mode != "r")
            if any(
                folder / "log" == file or folder / "tensorboard" == file.parent for file in written
            ):
                return True
            # It opens those only once it has started up, and with --no-logfile perhaps never.
            if any(map(_TRAIN_COMMAND.search, words)):
                here = Path(process.cwd())
                return (here / _output_argument(words, here)).resolve() == folder
        return False

    def _last_change(self) -> float:
        patterns = ("log", "metrics", "args.yaml", "decode.*", "params.[0-9]*")
        files = (file for pattern in patterns for file in self._folder.path.glob(pattern))
        return max(map(_changed, files), default=time.time())

    def _patience(self) -> float:
        outputs = self._folder.outputs()
        if not outputs:
            return _BEFORE_ANY_DECODE
        if self._has_met_a_limit(max(outputs)):
            return _AFTER_ITS_LIMIT
        times = sorted(map(_changed, (self._folder.source, *outputs.values())))
        return max(
            _AT_LEAST, _IN_CHECKPOINTS * statistics.median(b - a for a, b in pairwise(times))
        )

    def _has_met_a_limit(self, checkpoint: int) -> bool:
        folder = self._folder
        given, row = folder.arguments(), folder.metrics().get(checkpoint)
        if not row or _changed(folder.arguments_file) > _changed(folder.metrics_file):
            return False  # It has been started again since its last checkpoint.
        progress = {
            "max_updates": checkpoint * given.get("checkpoint_interval", 0),
            "max_num_epochs": row.get("epoch", 0),
            "max_seconds": row.get("time-elapsed", 0),
        }
        is_spent = any(done >= (given.get(limit) or math.inf) for limit, done in progress.items())
        return bool(is_spent or row.get("converged") or row.get("diverged"))


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _changed(file: Path) -> float:
    with suppress(OSError):
        return file.stat().st_mtime
    return 0


def _output_argument(words: list[str], here: Path) -> str:
    words = [part for word in words for part in (word.split("=", 1) if word[:1] == "-" else [word])]
    given = dict(pairwise(words))
    output = given.get("--output") or given.get("-o")
    if output:
        return output
    config = read_yaml(here / given["--config"], as_strings=True) if "--config" in given else {}
    return str(config.get("output", os.devnull))
