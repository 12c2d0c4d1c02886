"""Where the monitor keeps things in a model folder."""

import errno
import fcntl
import logging
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe

log = logging.getLogger(__name__)


class Layout:
    def __init__(self, model_dir: Path) -> None:
        self.model_dir = model_dir
        self.root = model_dir / "fluinad"
        self.lock = self.root / "lock"
        self.profile = self.root / "profile"
        self.recipe = self.root / "profile.recipe"
        self.history = self.root / "history.jsonl"
        self.settings = self.root / "run.json"
        self.references = self.root / "references.json"
        self.segments = self.root / "segments"
        self.weights = self.root / "weights"
        self.dev_sets = self.root / "dev"
        self.events = model_dir / "tensorboard" / "fluinad"
        self.fi_best = model_dir / "params.fi_best"

    def clear(self) -> None:
        """Remove what an earlier run in this folder left, but for its profile."""
        for file in (self.history, self.settings, self.references, self.fi_best):
            file.unlink(missing_ok=True)
        for folder in (self.segments, self.weights, self.dev_sets, self.events):
            shutil.rmtree(folder, ignore_errors=True)


@dataclass
class Lock:
    """Keeps a second monitor out. The kernel frees it when its holder ends, however that is."""

    descriptor: int | None

    @classmethod
    def take(cls, layout: Layout) -> "Lock":
        lock = cls(None)
        try:
            layout.root.mkdir(parents=True, exist_ok=True)
            lock.descriptor = os.open(layout.lock, os.O_RDWR | os.O_CREAT, 0o666)
            fcntl.flock(lock.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            lock.release()
            if error.errno == errno.EWOULDBLOCK:
                raise FluinadError(
                    f"another monitor is running on {layout.model_dir}; wait for it or end it"
                ) from error
            if not layout.root.is_dir():
                raise FluinadError(f"cannot create {describe(error)}") from error
            log.warning(f"going on without a lock against a second monitor: {describe(error)}")
        else:
            _remove_drafts(layout)
        return lock

    def release(self) -> None:
        if self.descriptor is not None:
            os.close(self.descriptor)
            self.descriptor = None

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.release()


def _remove_drafts(layout: Layout) -> None:
    """Clear away what a killed monitor was writing."""
    for draft in list(layout.root.rglob(".*.tmp")):
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        elif os.access(draft.parent, os.W_OK):
            draft.unlink(missing_ok=True)
