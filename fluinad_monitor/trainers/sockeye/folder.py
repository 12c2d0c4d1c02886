"""Reading what Sockeye itself writes in a model folder, in any of its three generations."""

import math
import re
import shutil
from contextlib import suppress
from copy import deepcopy
from functools import lru_cache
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
    """The checkpoint number in a Sockeye file name such as `params.00012`, or else None."""
    match = re.fullmatch(r"params\.(\d{5,})", params.name)
    return int(match[1]) if match else None


def params_name(checkpoint: int) -> str:
    """The name of the file in which Sockeye saves a checkpoint's weights."""
    return f"params.{checkpoint:05d}"


def read_yaml(path: Path, *, as_strings: bool = False) -> Stored:
    """Read one of Sockeye's YAML files, and raise unless it holds a mapping.

    With `as_strings`, every value stays a string, and Sockeye's own YAML tags are ignored.
    """
    try:
        content = deepcopy(_parsed(path.read_bytes(), as_strings))
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise FluinadError(f"cannot read {path}: {describe(error)}") from error
    if not isinstance(content, dict):
        raise FluinadError(f"{path} is damaged: Sockeye writes it as lines of `name: value`")
    return content


@lru_cache(maxsize=4)
def _parsed(content: bytes, as_strings: bool) -> object:
    """Parse YAML, and keep the result: it is slow, and `args.yaml` is read at every checkpoint.

    Every caller gets the same object, so it must be copied before it is handed on.
    """
    return yaml.load(content, yaml.BaseLoader if as_strings else yaml.SafeLoader) or {}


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
        """The references of the dev sample that Sockeye translates at each checkpoint."""
        unfactored = self.path / "decode.target"
        return unfactored if unfactored.exists() else self.path / "decode.target.0"

    @property
    def version(self) -> str:
        """The version of Sockeye that wrote the folder, or "" if that is not recorded."""
        path = self.path / "version"
        return path.read_text("utf-8", "replace").strip() if path.is_file() else ""

    def outputs(self) -> dict[int, Path]:
        """Each checkpoint's file of translations, finished or not, without those of target factors.

        Checkpoints are numbered in a row, so a number far past the last is someone's dated copy.
        """
        files = filter(Path.is_file, self.path.glob("decode.output.*"))
        matches = (re.fullmatch(r"decode\.output\.(?:0\.)?(\d{5,})", file.name) for file in files)
        numbered = sorted(
            (int(m[1]), self.path / m[0]) for m in matches if m and m[1] == f"{int(m[1]):05d}"
        )
        if not numbered or numbered[-1][0] <= len(numbered):
            return dict(numbered)
        last = max(self.metrics(), default=None)
        limit = 99_999 if last is None else last + len(numbered)
        return {checkpoint: file for checkpoint, file in numbered if checkpoint <= limit}

    def arguments(self) -> Stored:
        """The arguments that Sockeye saved at its last start. Empty if it has saved none."""
        is_there = self.arguments_file.is_file()
        return read_yaml(self.arguments_file) if is_there else {}

    def metrics(self) -> Metrics:
        """Each checkpoint's figures in `metrics`, a file that Sockeye may be rewriting just now."""
        path, table = self.metrics_file, Metrics()
        if not path.is_file():
            return table
        for line in path.read_text("utf-8", "replace").split("\n")[:-1]:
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
        if link.is_symlink():
            return checkpoint_of(link.readlink())
        return max(self.metrics(), default=0)  # Copying a run can turn its links into files.

    def may_reload_best(self) -> bool:
        """Whether training can resume, and then go back to `params.best` on a plateau."""
        if not self.state.exists():
            return False
        given = self.arguments()
        has_plateaus = given.get("learning_rate_scheduler_type", _PLATEAU) == _PLATEAU
        return has_plateaus and not given.get("no_reload_on_learning_rate_reduce")

    def copy_without_weights(self, model: Path) -> None:
        """Make the new model folder `model`, with all that Sockeye needs but `params.best`."""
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
            value = sign * row.get(f"{metric}-val", math.nan)
            if value < lowest:
                best, lowest = checkpoint, value
            so_far[checkpoint] = best
        return so_far
