"""KenLM's own estimator, which streams through a corpus of any size."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.models.kneser_ney import warn_of_fallback


def available() -> bool:
    """Whether `lmplz`, KenLM's program for building language models, is on the PATH."""
    return shutil.which("lmplz") is not None


def estimate(sentences: Iterable[list[str]], path: Path, *, order: int, prune: bool) -> None:
    """Run KenLM's `lmplz` on tokenised sentences, to write an n-gram model as an ARPA file.

    `prune` drops n-grams of order 3 and up that occur once.
    """
    command = ["lmplz", "--order", str(order), "--memory", "1G", "--discount_fallback"]
    command += ["--temp_prefix", f"{path.parent}/", "--arpa", str(path)]
    if prune and order >= 3:
        command += ["--prune", "0", "0", "1"]
    with tempfile.TemporaryFile("w+", errors="replace") as messages:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=messages)
        assert process.stdin
        try:
            with suppress(BrokenPipeError), process.stdin as pipe:  # Its message says more.
                pipe.writelines(f"{' '.join(tokens)}\n".encode() for tokens in sentences)
            status = process.wait()
        finally:
            process.kill()
            process.wait()
        messages.seek(0)
        report = messages.read()
    if status:
        raise FluinadError(f"lmplz failed with status {status}: {' '.join(report.split())[-300:]}")
    orders = re.findall(r"fallback discounts for order (\d)", report)
    if orders:
        warn_of_fallback(", ".join(str(int(n) + 1) for n in orders))


def compile_in_place(path: Path) -> Path:
    """Replace an ARPA language model with a KenLM binary, if `build_binary` is installed.

    The binary is memory-mapped. Returns the path of whichever file is left.
    """
    if not shutil.which("build_binary"):
        return path
    binary = path.with_suffix(".bin")
    done = subprocess.run(["build_binary", path, binary], capture_output=True, text=True)
    if done.returncode:
        raise FluinadError(f"build_binary failed: {' '.join(done.stderr.split())[-300:]}")
    path.unlink()
    return binary
