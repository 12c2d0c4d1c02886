"""A new model folder, which never takes the place of anything."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from itertools import count
from pathlib import Path

from fluinad_monitor.destinations import RUN_FOLDERS, is_run_folder
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.runs.layout import Layout, link_plain_name
from fluinad_monitor.storage import StrPath

SELECTED_MODEL = "fi_selected"  # The model folder that `select --apply` writes in a run.
# What the monitor or a trainer replaces or deletes, at the top of a run's model folder.
_WORKING_NAMES = (*RUN_FOLDERS, SELECTED_MODEL, "checkpoint-[0-9]*", "params.*", ".params.*")


class NewFolder:
    """A model folder that does not exist yet: `output`, or a free `name` in the run's folder."""

    def __init__(
        self, model_dir: StrPath, layout: Layout, output: StrPath | None, name: str
    ) -> None:
        names = (f"{name}-{n}" if n > 1 else name for n in count(1))
        places = ((Path(model_dir, n), Path(model_dir, layout.top(n).name)) for n in names)
        free = (pair[1] for pair in places if not any(map(os.path.lexists, pair)))
        self.path, self._layout, self._is_own = Path(output or next(free)), layout, not output
        self._check()

    def _check(self) -> None:
        if os.path.lexists(self.path):
            raise FluinadError(
                f"{self.path} exists, and weights are never replaced; name a new folder"
            )
        if working := _working_folder_of(self.path, self._layout):
            raise FluinadError(
                f"{self.path} is in {working}, a run's working folder, where a later command or "
                "more training may delete it; name a folder elsewhere"
            )

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A name to make it under. It moves into place once it is whole."""
        layout, place = self._layout, self.path.parent
        place.mkdir(parents=True, exist_ok=True)
        if layout.is_hidden and place.samefile(layout.model_dir):
            place = layout.root  # So that a kill leaves it where nothing uploads it.
        with tempfile.TemporaryDirectory(".tmp", ".params.", place) as scratch:
            yield Path(scratch, "model")
            self._check()
            Path(scratch, "model").rename(self.path)
        if layout.is_hidden and self._is_own:
            link_plain_name(self.path)


def _working_folder_of(output: Path, layout: Layout) -> Path | None:
    """The working folder that `output` would be or lie in, however the path is spelt or linked."""
    # Each of the monitor's own may be a link, as to a larger disk.
    own = [layout.root, layout.events, *layout.own]
    real = Path(os.path.realpath(output))
    for folder in (real, *real.parents):
        if is_run_folder(folder) or any(_is_same(folder, path) for path in own):
            return folder
        if _is_same(folder.parent, layout.model_dir) and _is_replaced(folder):
            return folder
    return None


def _is_replaced(folder: Path) -> bool:
    """A folder with an optimizer's state is the trainer's, which rewrites it as it trains."""
    has_working_name = any(fnmatch(folder.name, name) for name in _WORKING_NAMES)
    return has_working_name or any(folder.glob("*optimizer*"))


def _is_same(one: Path, other: Path) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)
