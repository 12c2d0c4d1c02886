"""Writing and loading Sockeye's model folders."""

import shutil
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.hook_files import hook_file
from fluinad_monitor.run.backend import Backend, Shares
from fluinad_monitor.run.translator import ModelOptions, Translator
from fluinad_monitor.trainers.interpreter import cause_of_failure, run_python
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder
from fluinad_monitor.trainers.sockeye.interpreter import python_for
from fluinad_monitor.trainers.sockeye.translator import SockeyeTranslator, settings_of

_TRACE = 1e-12  # A share so small that it counts only for a tensor that no other file has.


class SockeyeBackend(Backend):
    """Exports a Sockeye run's weights as model folders, and loads those as translators.

    The folders get the run's configuration and vocabularies.
    """

    can_average = True

    def __init__(self, run: SockeyeFolder, options: ModelOptions) -> None:
        self._run, self._options = run, options
        self._python = python_for(run, options.python)

    def export(self, shares: Shares, folder: Path) -> None:
        self._run.copy_without_weights(folder)
        if not any(map(self._is_own, shares)):
            # A parent may lack some of this model's tensors, which a trace of its own supplies.
            shares = [*((path, _TRACE) for path in self._own_weights()[:1]), *shares]
        if len(shares) == 1:
            shutil.copyfile(shares[0][0], self.weights_in(folder))
            return
        words = (word for path, share in shares for word in (path, repr(share)))
        done = run_python(self._python, hook_file("mix.py"), self.weights_in(folder), *words)
        if done.returncode:
            raise FluinadError(f"{self._python} cannot mix the weights: {cause_of_failure(done)}")

    def _is_own(self, share: tuple[Path, float]) -> bool:
        return share[0].resolve().is_relative_to(self._run.path.resolve())

    def _own_weights(self) -> list[Path]:
        return [path for path in sorted(self._run.path.glob("params.*")) if path.is_file()]

    def weights_in(self, folder: Path) -> Path:
        return SockeyeFolder(folder).best

    def load(self, folder: Path) -> Translator:
        return SockeyeTranslator(SockeyeFolder(folder), self._options)

    def settings(self) -> object:
        return settings_of(self._run)
