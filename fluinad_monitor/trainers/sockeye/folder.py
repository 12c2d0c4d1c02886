"""Reading what Sockeye itself writes in a model folder, in any of its three generations."""

import math
import re
import shutil
from contextlib import suppress
from pathlib import Path

import yaml

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.formats import Stored

Metrics = dict[int, dict[str, float]]

_PLATEAU = "plateau-reduce"
_MAXIMIZED = ("accuracy", "bleu", "chrf", "rouge1")
_MODEL_FILES = ("config", "version", "args.yaml", "vocab.*")
_TRUTH = {"True": "1", "False": "0"}


def checkpoint_of(params: Path) -> int | None:
    match = re.fullmatch(r"params\.(\d{5,})", params.name)
    return int(match[1]) if match else None


def params_name(checkpoint: int) -> str:
    return f"params.{checkpoint:05d}"


def read_yaml(path: Path, loader: type[yaml.SafeLoader | yaml.BaseLoader]) -> Stored:
    try:
        content = yaml.load(path.read_bytes(), loader) or {}
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise FluinadError(f"cannot read {path}: {describe(error)}") from error
    if not isinstance(content, dict):
        raise FluinadError(f"{path} is not as Sockeye writes it")
    return content


class SockeyeFolder:
    """The files that Sockeye keeps in a model folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.source = path / "decode.source.0"
        self.best = path / "params.best"
        self.state = path / "training_state"
        self.arguments_file = path / "args.yaml"
        self.metrics_file = path / "metrics"

    @property
    def reference(self) -> Path:
        unfactored = self.path / "decode.target"
        return unfactored if unfactored.exists() else self.path / "decode.target.0"

    @property
    def version(self) -> str:
        path = self.path / "version"
        return path.read_text("utf-8", "replace").strip() if path.is_file() else ""

    def outputs(self) -> dict[int, Path]:
        """Each checkpoint's decode of the surface text, finished or not.

        Checkpoints are numbered in a row, so a number far past the last is someone's dated copy.
        """
        files = filter(Path.is_file, self.path.glob("decode.output.*"))
        matches = (re.fullmatch(r"decode\.output\.(?:0\.)?(\d{5,})", file.name) for file in files)
        found = sorted(
            (int(m[1]), self.path / m[0]) for m in matches if m and m[1] == f"{int(m[1]):05d}"
        )
        if not found or found[-1][0] <= len(found):
            return dict(found)
        last = max(self.metrics(), default=None)
        limit = 99_999 if last is None else last + len(found)
        return {checkpoint: file for checkpoint, file in found if checkpoint <= limit}

    def arguments(self) -> Stored:
        is_there = self.arguments_file.is_file()
        return read_yaml(self.arguments_file, yaml.SafeLoader) if is_there else {}

    def metrics(self) -> Metrics:
        """The numbers in `metrics`. Sockeye rewrites it in place, so it may end anywhere."""
        path, table = self.metrics_file, Metrics()
        for line in path.read_text("utf-8", "replace").split("\n")[:-1] if path.is_file() else ():
            checkpoint, *cells = line.split("\t")
            for name, _, value in (cell.partition("=") for cell in cells):
                with suppress(ValueError):
                    table.setdefault(int(checkpoint), {})[name] = float(_TRUTH.get(value, value))
        return table

    def saved_checkpoint(self) -> int | None:
        """The checkpoint that a resumed run would continue from."""
        link = self.state / "params"
        if not link.exists():
            return None
        # Copying a run can turn its links into files.
        return (
            checkpoint_of(link.readlink()) if link.is_symlink() else max(self.metrics(), default=0)
        )

    def may_reload_best(self) -> bool:
        """Whether training can resume, and then go back to `params.best` on a plateau."""
        if not self.state.exists():
            return False
        given = self.arguments()
        has_plateaus = given.get("learning_rate_scheduler_type", _PLATEAU) == _PLATEAU
        return has_plateaus and not given.get("no_reload_on_learning_rate_reduce")

    def copy_without_weights(self, model: Path) -> None:
        """Make a model folder that lacks only its `params.best`."""
        model.mkdir()
        for pattern in _MODEL_FILES:
            for file in self.path.glob(pattern):
                shutil.copyfile(file, model / file.name)

    def best_so_far(self) -> dict[int, int]:
        """For each checkpoint, the one that Sockeye held to be the best when it got there."""
        metric = self.arguments().get("optimized_metric", "perplexity")
        sign, lowest = (-1, 0.0) if metric in _MAXIMIZED else (1, math.inf)
        best, so_far = 0, {}
        for checkpoint, row in self.metrics().items():
            if (value := sign * row.get(f"{metric}-val", math.nan)) < lowest:
                best, lowest = checkpoint, value
            so_far[checkpoint] = best
        return so_far
