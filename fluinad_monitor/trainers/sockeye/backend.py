"""Writing and loading Sockeye's model folders."""

from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.runs.backend import Backend, Shares
from fluinad_monitor.runs.checksums import checksum_of
from fluinad_monitor.runs.translator import ModelOptions, Translator
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder
from fluinad_monitor.trainers.sockeye.interpreter import (
    cause_of_failure,
    hook_file,
    python_for,
    run_python,
)
from fluinad_monitor.trainers.sockeye.translator import SockeyeTranslator


class SockeyeBackend(Backend):
    """Model folders with the configuration and the vocabularies of one Sockeye run."""

    can_average = True

    def __init__(self, run: SockeyeFolder, options: ModelOptions) -> None:
        self._run, self._options = run, options
        self._python = python_for(run, options.python)

    def export(self, shares: Shares, folder: Path) -> None:
        self._run.copy_without_weights(folder)
        words = (word for path, share in shares for word in (path, repr(share)))
        done = run_python(self._python, hook_file("mix.py"), self.weights_in(folder), *words)
        if done.returncode:
            raise FluinadError(f"{self._python} cannot mix the weights: {cause_of_failure(done)}")

    def weights_in(self, folder: Path) -> Path:
        return SockeyeFolder(folder).best

    def load(self, folder: Path) -> Translator:
        return SockeyeTranslator(SockeyeFolder(folder), self._options)

    def settings(self) -> object:
        files = [self._run.path / "config", *sorted(self._run.path.glob("vocab.*"))]
        return list(map(checksum_of, files))
