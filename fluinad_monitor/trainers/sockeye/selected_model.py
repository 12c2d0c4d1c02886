"""A model folder with the selected weights, which Sockeye can translate with and never trains."""

import filecmp
import shutil
from collections.abc import Callable
from pathlib import Path

from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.new_folder import SELECTED_MODEL
from fluinad_monitor.storage import move, remove, replacing
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder


class SelectedModel:
    """The Sockeye model folder, inside a run's, that `select --apply` fills with chosen weights."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._run = layout, SockeyeFolder(layout.model_dir)
        self.path = layout.model_dir / SELECTED_MODEL

    def write(self, params: Path, is_scored: Callable[[Path], bool]) -> None:
        """Write the folder with the weights `params`, in place of any earlier one."""
        # Drafted among the monitor's files, where the next lock clears away what a kill leaves.
        staged = self._layout.root / SELECTED_MODEL
        with replacing(staged) as draft:
            self._run.copy_without_weights(draft)
            shutil.copyfile(params, SockeyeFolder(draft).best)
            remove(staged)
        self.clear(is_scored)
        move(staged, self.path)

    def clear(self, is_scored: Callable[[Path], bool]) -> bool:
        """Remove the folder, and return whether there was one.

        A folder that holds anything of the user's is set aside, and not deleted.
        """
        if not (self.path.exists() or self.path.is_symlink()):
            return False
        is_folder = self.path.is_dir() and not self.path.is_symlink()
        if is_folder and all(self._is_spare(file, is_scored) for file in self.path.iterdir()):
            remove(self.path)
        else:
            move(self.path, self._layout.aside().weights / SELECTED_MODEL)
        return True

    def _is_spare(self, file: Path, is_scored: Callable[[Path], bool]) -> bool:
        if file.name == self._run.best.name:
            return is_scored(file)
        if file.name == self._run.arguments_file.name:  # Sockeye rewrites it when it resumes.
            return True
        original = self._run.path / file.name
        return original.is_file() and filecmp.cmp(file, original, shallow=False)
