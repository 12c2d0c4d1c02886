"""Mixing a Sockeye model's weights and translating with them, in Sockeye's own interpreter."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.storage import StrPath, write_lines
from fluinad_monitor.text.lines import read_lines
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder
from fluinad_monitor.trainers.sockeye.probe import hook_file

_MODEL_FILES = ("config", "version", "args.yaml", "vocab.*")
_BATCH_SIZE = "16"  # The checkpoint decoder's, so that translations are those of the history.
_VERSION = "import sockeye; print(sockeye.__version__)"


class SockeyeWorkbench:
    def __init__(self, folder: SockeyeFolder, python: StrPath | None) -> None:
        self._folder, self._python = folder, os.fspath(python or sys.executable)
        if not folder.version:
            raise FluinadError(f"{folder.path} holds no Sockeye model: it has no `version` file")
        needed = f"name an interpreter with Sockeye {folder.version} with --python"
        try:
            found = self._run("load Sockeye", "-c", _VERSION).strip()
        except FluinadError as error:
            raise FluinadError(f"{error}; {needed}") from error
        if found.split(".")[0] != folder.version.split(".")[0]:
            raise FluinadError(f"{self._python} has Sockeye {found}; for {folder.path}, {needed}")

    def mix(self, shares: Sequence[tuple[Path, float]], folder: Path) -> Path:
        folder.mkdir()
        for file in (f for pattern in _MODEL_FILES for f in self._folder.path.glob(pattern)):
            shutil.copyfile(file, folder / file.name)
        weights = SockeyeFolder(folder).best
        words = (word for path, share in shares for word in (path, repr(share)))
        self._run("mix the weights", hook_file("mix.py"), weights, *words)
        return weights

    def translate(self, folder: Path, rows: Sequence[Sequence[str]]) -> list[str]:
        with tempfile.TemporaryDirectory() as scratch:
            output, inputs = Path(scratch, "output"), []
            for place, lines in enumerate(zip(*rows, strict=True)):
                inputs.append(Path(scratch, f"input.{place}"))
                write_lines(inputs[-1], lines)
            options: list[StrPath] = ["--models", folder, "--input", inputs[0], "--output", output]
            options += ["--input-factors", *inputs[1:]] if inputs[1:] else []
            options += ["--use-cpu"] if self._folder.arguments().get("use_cpu") else []
            options += ["--batch-size", _BATCH_SIZE]
            self._run(f"translate with {self._folder.path}", "-m", "sockeye.translate", *options)
            return list(read_lines(output))

    def _run(self, task: str, *arguments: StrPath) -> str:
        try:
            done = subprocess.run(
                [self._python, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            raise FluinadError(f"cannot run --python {describe(error)}") from error
        if done.returncode:
            cause = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
            raise FluinadError(f"{self._python} cannot {task}: {cause[:300]}")
        return done.stdout
