"""A new model folder, which never takes the place of anything."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.runs.layout import Layout, link_plain_name
from fluinad_monitor.storage import StrPath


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
