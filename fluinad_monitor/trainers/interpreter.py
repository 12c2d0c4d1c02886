"""Running a hook in the interpreter that has the toolkit."""

import subprocess
from collections.abc import Mapping

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.storage import StrPath


def run_python(
    python: str, *arguments: StrPath, environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Run another Python interpreter to its end, and capture its output."""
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
    """The last line that a failed process wrote to standard error, or else its exit status."""
    return (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1][:300]
