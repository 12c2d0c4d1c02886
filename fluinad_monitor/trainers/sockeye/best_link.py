"""Pointing `params.best`, which is what Sockeye translates with, at other weights and back."""

import filecmp
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from fluinad_monitor.run.layout import Layout
from fluinad_monitor.storage import Move, carry_out, link_or_copy, point_link, replacing
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder, checkpoint_of


class BestLink:
    """Points Sockeye's `params.best` link at the weights that the monitor selected, and back.

    Sockeye's own choice is set aside meanwhile.
    """

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._best = SockeyeFolder(layout.model_dir).best
        self._applied = layout.model_dir / "params.fi_selected"
        self._set_aside = layout.model_dir / "params.sockeye_best"

    def is_applied(self) -> bool:
        """Whether `params.best` has the weights that `select --apply` chose."""
        if self._best.is_symlink():
            return os.readlink(self._best) == self._applied.name
        # Copying a run can turn its links into files.
        both = self._best.is_file() and self._applied.is_file()
        return both and filecmp.cmp(self._best, self._applied, shallow=False)

    def sockeyes_choice(self) -> int | None:
        """The checkpoint that Sockeye itself linked as its best, if a link still shows that."""
        links = (link.readlink() for link in (self._best, self._set_aside) if link.is_symlink())
        return next((n for n in map(checkpoint_of, links) if n is not None), None)

    def apply(self, params: Path, is_scored: Callable[[Path], bool]) -> None:
        """Point `params.best` at a copy of `params`, and set Sockeye's own link aside.

        It is a copy, since tools that write to `params.best` go through the link.
        """
        with replacing(self._applied) as draft:
            shutil.copyfile(params, draft)
            carry_out(self.undoing(is_scored))
            carry_out(
                [self._clearing(path, is_scored) for path in (self._applied, self._set_aside)]
            )
        if self._best.is_symlink():
            point_link(self._set_aside, os.readlink(self._best))
        elif self._best.exists():
            with replacing(self._set_aside) as draft:
                link_or_copy(self._best, draft)
        point_link(self._best, self._applied.name)

    def undoing(self, is_scored: Callable[[Path], bool]) -> list[Move]:
        """The moves that point `params.best` at Sockeye's own choice again, if any are needed."""
        if not self.is_applied():
            return []
        had_one = os.path.lexists(self._set_aside)
        restoring = (self._set_aside, self._best) if had_one else (self._best, None)
        return [restoring, self._clearing(self._applied, is_scored)]

    def _clearing(self, path: Path, is_scored: Callable[[Path], bool]) -> Move:
        """The move that deletes a file of weights, or sets it aside if it may be the only copy.

        Weights that we never scored are someone's own work, such as an average.
        """
        is_spare = path.is_symlink() or not path.exists() or is_scored(path)
        return path, None if is_spare else self._layout.aside().weights / path.name
