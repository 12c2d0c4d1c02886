"""A new model folder, for which nothing is ever deleted."""

import logging
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from itertools import chain, count
from pathlib import Path

from fluinad_monitor.destinations import RUN_FOLDERS, is_run_folder
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.run.layout import Layout, link_plain_name
from fluinad_monitor.storage import StrPath

log = logging.getLogger(__name__)

SELECTED_MODEL = "fi_selected"  # The model folder that `select --apply` writes in a run.
# What the monitor or a trainer replaces or deletes, at the top of a run's model folder.
_WORKING_NAMES = (*RUN_FOLDERS, SELECTED_MODEL, "checkpoint-[0-9]*", "params.*", ".params.*")


class NewFolder:
    """The destination for a model that is about to be written, which overwrites no folder.

    It is `output`, or else `name` in the run's folder.

    If that name is taken, the new folder gets a number. With `takes_over`, an earlier folder that
    holds that file gets the number instead, so the plain name is always the newest.
    """

    def __init__(
        self,
        model_dir: StrPath,
        layout: Layout,
        output: StrPath | None,
        name: str,
        takes_over: str | None = None,
    ) -> None:
        self._model_dir, self._layout, self._name = model_dir, layout, name
        self._is_own = not output
        usual = Path(model_dir, layout.top(name).name)
        self._displaces = bool(takes_over and not output and (usual / takes_over).is_file())
        if self._displaces:
            self.path = usual
        else:
            numbered = (f"{name}-{number}" for number in count(2))
            self.path = Path(output) if output else self._first_free(chain([name], numbered))
            self._check()

    def _first_free(self, names: Iterable[str]) -> Path:
        """In a hidden layout, both the name and the link to it must be free."""
        places = (
            (Path(self._model_dir, n), Path(self._model_dir, self._layout.top(n).name))
            for n in names
        )
        return next(pair[1] for pair in places if not any(map(os.path.lexists, pair)))

    def _check(self) -> None:
        if os.path.lexists(self.path):
            raise FluinadError(
                f"{self.path} exists, and weights are never replaced; name a new folder"
            )
        working = _working_folder_of(self.path, self._layout)
        if working:
            raise FluinadError(
                f"{self.path} is in {working}, a run's working folder, where a later command or "
                "more training may delete it; name a folder elsewhere"
            )

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Give a temporary path to build the folder at, which `move_into_place` makes final.

        Without that call, whatever is at the path is deleted.
        """
        layout, place = self._layout, self.path.parent
        place.mkdir(parents=True, exist_ok=True)
        if layout.is_hidden and place.samefile(layout.model_dir):
            place = layout.root  # So that a kill leaves it where nothing uploads it.
        with tempfile.TemporaryDirectory(".tmp", ".params.", place) as scratch:
            yield Path(scratch, "model")

    def move_into_place(self, draft: Path) -> None:
        """Give the finished draft its final name, and renumber an earlier folder if need be."""
        if self._displaces and self.path.exists():
            earlier = self._first_free(f"{self._name}-{number}" for number in count(1))
            self.path.rename(earlier)
            if self._layout.is_hidden:
                link_plain_name(earlier)
            log.info(f"the earlier {self._name} is now in {earlier}")
        self._check()
        draft.rename(self.path)
        if self._layout.is_hidden and self._is_own:
            link_plain_name(self.path)


def _working_folder_of(output: Path, layout: Layout) -> Path | None:
    """The working folder that `output` would be or lie in, however the path is spelt or linked."""
    # Each of the monitor's own may be a link, as to a larger disk.
    ours = [layout.root, layout.events, *layout.own]
    real = Path(os.path.realpath(output))
    for folder in (real, *real.parents):
        if is_run_folder(folder) or any(_is_same(folder, path) for path in ours):
            return folder
        if _is_same(folder.parent, layout.model_dir) and _is_replaced(folder):
            return folder
    return None


def _is_replaced(folder: Path) -> bool:
    """A folder with an optimizer's state is the trainer's, which rewrites it as it trains."""
    has_working_name = any(fnmatch(folder.name, name) for name in _WORKING_NAMES)
    return has_working_name or any(folder.glob("*optimizer*"))


def _is_same(path: Path, other: Path) -> bool:
    if os.path.exists(path) and os.path.exists(other):
        return path.samefile(other)
    return os.path.realpath(path) == os.path.realpath(other)
