"""Running the hooks in the interpreter that has Sockeye."""

import os
import subprocess
import sys
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder

_VERSION = "import sockeye; print(sockeye.__version__)"


def hook_file(name: str) -> str:
    """A hook is run by its path, so that nothing else of ours is on the trainer's `sys.path`."""
    spec = find_spec("fluinad_hooks")
    assert spec and spec.origin
    return str(Path(spec.origin).with_name(name))


def run_python(
    python: str, *arguments: StrPath, environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            [python, *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise FluinadError(f"cannot run --python {describe(error)}") from error


def cause_of_failure(done: subprocess.CompletedProcess[str]) -> str:
    return (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1][:300]


def python_for(folder: SockeyeFolder, given: StrPath | None) -> str:
    """The interpreter, once it is known to have this model's generation of Sockeye."""
    python = os.fspath(given or sys.executable)
    if not folder.version:
        raise FluinadError(f"{folder.path} holds no Sockeye model: it has no `version` file")
    needed = f"name an interpreter with Sockeye {folder.version} with --python"
    try:
        found = _version_in(python)
    except FluinadError as error:
        raise FluinadError(f"{error}; {needed}") from error
    if found.split(".")[0] != folder.version.split(".")[0]:
        raise FluinadError(f"{python} has Sockeye {found}; for {folder.path}, {needed}")
    return python


@cache
def _version_in(python: str) -> str:
    if (done := run_python(python, "-c", _VERSION)).returncode:
        raise FluinadError(f"{python} cannot load Sockeye: {cause_of_failure(done)}")
    return done.stdout.strip()
