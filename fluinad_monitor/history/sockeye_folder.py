"""Reading what Sockeye itself writes in a model folder, in any of its three generations."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from fluinad_monitor.storage import read_yaml

_MAXIMIZED = ("accuracy", "bleu", "chrf", "rouge1")


def checkpoint_of(params: Path) -> int | None:
    match = re.fullmatch(r"params\.(\d{5,})", params.name)
    return int(match[1]) if match else None


class SockeyeFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.source = path / "decode.source.0"
        self.best = path / "params.best"
        self.set_aside_best = path / "params.sockeye_best"

    @property
    def reference(self) -> Path:
        unfactored = self.path / "decode.target"
        return unfactored if unfactored.exists() else self.path / "decode.target.0"

    def outputs(self) -> dict[int, Path]:
        """Each checkpoint's decode of the surface text, finished or not."""
        files = self.path.glob("decode.output.*")
        matches = (re.fullmatch(r"decode\.output\.(?:0\.)?(\d{5,})", file.name) for file in files)
        return dict(sorted((int(match[1]), self.path / match[0]) for match in matches if match))

    def arguments(self) -> dict[str, Any]:
        path = self.path / "args.yaml"
        return (read_yaml(path) if path.exists() else None) or {}

    def metrics(self) -> dict[int, dict[str, float]]:
        """The numbers in `metrics`. Sockeye rewrites it in place, so it may end anywhere."""
        path = self.path / "metrics"
        table: dict[int, dict[str, float]] = {}
        for line in path.read_text("utf-8").splitlines() if path.exists() else ():
            checkpoint, *cells = line.split("\t")
            for name, _, value in (cell.partition("=") for cell in cells):
                with suppress(ValueError):
                    table.setdefault(int(checkpoint), {})[name] = float(value)
        return table

    def saved_checkpoint(self) -> int | None:
        """The checkpoint that a resumed run would continue from."""
        link = self.path / "training_state" / "params"
        return checkpoint_of(link.resolve()) if link.exists() else None

    def is_finished(self) -> bool:
        log = self.path / "log"
        if not log.exists():
            return False
        with log.open("rb") as file:
            file.seek(max(0, log.stat().st_size - 2000))
            return any(b"Training finished" in line for line in file.read().splitlines()[-3:])

    def best_checkpoint(self) -> int | None:
        """Sockeye's own choice, whether or not `params.best` was pointed elsewhere."""
        for link in (self.best, self.set_aside_best):
            if link.is_symlink() and (checkpoint := checkpoint_of(link.readlink())) is not None:
                return checkpoint
        return max((n for n, improved in self._improvements().items() if improved), default=None)

    def reloaded_checkpoints(self) -> set[int]:
        """Checkpoints whose `params.N` are not the weights that were decoded.

        When its plateau scheduler lowers the learning rate, Sockeye 3 goes back to the best weights
        before it saves. `metrics` shows the new rate a checkpoint late, so replay the scheduler.
        """
        arguments = self.arguments()
        # Only Sockeye 3 has the first of these options.
        reloads = not arguments.get("no_reload_on_learning_rate_reduce", True)
        if not reloads or arguments["learning_rate_scheduler_type"] != "plateau-reduce":
            return set()
        reloaded, waited = set(), 0
        for checkpoint, improved in self._improvements().items():
            waited = 0 if improved else waited + 1
            warm = (
                checkpoint * arguments["checkpoint_interval"] >= arguments["learning_rate_warmup"]
            )
            if (
                warm
                and not improved
                and waited >= arguments["learning_rate_reduce_num_not_improved"]
            ):
                reloaded.add(checkpoint)
                waited = 0
        return reloaded

    def _improvements(self) -> dict[int, bool]:
        metric = self.arguments().get("optimized_metric", "perplexity")
        sign, best = (-1, 0.0) if metric in _MAXIMIZED else (1, math.inf)
        improvements = {}
        for checkpoint, row in self.metrics().items():
            value = sign * row.get(f"{metric}-val", math.nan)
            improvements[checkpoint] = value < best
            best = min(best, value)
        return improvements
