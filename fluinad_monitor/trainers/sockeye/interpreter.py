"""Finding the interpreter that has Sockeye."""

import os
import sys
from functools import cache

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers.interpreter import cause_of_failure, run_python
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder

_VERSION = "import sockeye; print(sockeye.__version__)"


def python_for(folder: SockeyeFolder, given: StrPath | None) -> str:
    """The Python to run a Sockeye model with; raises unless it has the model's major version."""
    python = os.fspath(given or sys.executable)
    if not folder.version:
        raise FluinadError(f"{folder.path} holds no Sockeye model: it has no `version` file")
    needed = f"name an interpreter with Sockeye {folder.version} with --python"
    try:
        installed = _version_in(python)
    except FluinadError as error:
        raise FluinadError(f"{error}; {needed}") from error
    if installed.split(".")[0] != folder.version.split(".")[0]:
        raise FluinadError(f"{python} has Sockeye {installed}; for {folder.path}, {needed}")
    return python


@cache
def _version_in(python: str) -> str:
    done = run_python(python, "-c", _VERSION)
    if done.returncode:
        raise FluinadError(f"{python} cannot load Sockeye: {cause_of_failure(done)}")
    return done.stdout.strip()
