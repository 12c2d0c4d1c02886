"""Running a hook in the interpreter that has the toolkit."""

import subprocess
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.storage import StrPath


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
