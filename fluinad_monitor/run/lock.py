"""Keeping a second monitor out of a run."""

import errno
import fcntl
import logging
import os
from contextlib import suppress

from fluinad_monitor.destinations import is_run_folder
from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.stray_text import has_stray_text, move_stray_text, warn_that_text_stays
from fluinad_monitor.storage import remove

log = logging.getLogger(__name__)

_held: set["Lock"] = set()


class Lock:
    """A file lock that keeps a second process from writing the monitor's files of a run.

    The kernel frees it when its holder ends, however that is.

    Taking it clears the folder of drafts that a kill has left, and of training text.
    """

    def __init__(self, layout: Layout) -> None:
        self.descriptor: int | None = None
        # What taking it creates, innermost first, so that a refused start can leave no trace.
        self.created = [path for path in (layout.root, *layout.root.parents) if not path.exists()]
        _refuse_foreign_folder(layout)
        try:
            layout.root.mkdir(parents=True, exist_ok=True)
            self.descriptor = os.open(layout.lock, os.O_RDWR | os.O_CREAT, 0o666)
            fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            self.release()
            if error.errno == errno.EWOULDBLOCK:
                raise FluinadError(
                    f"another monitor is running on {layout.model_dir}; wait for it or end it"
                ) from error
            if not layout.root.is_dir():
                raise FluinadError(f"cannot create {describe(error)}") from error
            log.warning(f"going on without a lock against a second monitor: {describe(error)}")
        else:
            _remove_drafts(layout)
        move_stray_text(layout)
        _held.add(self)

    @property
    def held(self) -> bool:
        """Whether this process still holds the lock."""
        return self in _held

    def release(self) -> None:
        """Free the lock. Doing so twice is harmless."""
        _held.discard(self)
        if self.descriptor is not None:
            os.close(self.descriptor)
            self.descriptor = None

    def withdraw(self) -> None:
        """Free the lock, and remove the folders that were made for it."""
        with suppress(OSError):
            for folder in self.created[:1]:
                remove(folder)
            for folder in self.created[1:]:
                folder.rmdir()
        self.release()

    def __enter__(self) -> "Lock":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


def clear_of_training_text(layout: Layout) -> None:
    """Move training text that the monitor left in a run's folder to the user's data directory.

    This is for a command that does not hold the run's lock.

    If the text must stay, this only warns.
    """
    if not has_stray_text(layout):
        return
    if not os.access(layout.root, os.W_OK):
        warn_that_text_stays(layout, "the folder is read-only")
        return
    try:
        Lock(layout).release()
    except FluinadError as error:
        warn_that_text_stays(layout, str(error))


def _refuse_foreign_folder(layout: Layout) -> None:
    if layout.root.is_dir() and not is_run_folder(layout.root):
        for path in sorted(set(layout.root.glob("[!.]*")) - set(layout.own))[:1]:
            raise FluinadError(
                f"{layout.root} holds {path.name}, so it is yours and no monitor's; rename it"
            )


def _remove_drafts(layout: Layout) -> None:
    """Clear away what a killed monitor was writing, but look inside no copy of users' weights."""
    folders = ("", "*/", "segments/*/", "dev/*/", "discarded/*/")
    drafts = [draft for folder in folders for draft in layout.root.glob(f"{folder}.*.tmp")]
    for draft in (*drafts, *layout.model_dir.glob(".params.*.tmp")):
        with suppress(OSError):
            remove(draft)


def _let_go_in_child() -> None:
    """A forked child, such as a data loader, shares the lock and could outlive its holder."""
    for lock in list(_held):
        lock.release()


os.register_at_fork(after_in_child=_let_go_in_child)
