"""The adapter for Sockeye 3, on PyTorch."""

from __future__ import annotations

import json
import os
from contextlib import contextmanager
from typing import Any, Callable, Iterator

from sockeye import layers, model, training, utils

from . import in_process
from .folder import read_json, write_text, write_whole
from .patching import around, require, warn_on_error
from .session import Session


def install(session: Session) -> None:
    """Patch Sockeye 3, so that each checkpoint is scored, and the scored weights are saved."""
    trainer_class = require(training, "EarlyStoppingTrainer")
    broadcast_object, separate_kv = (
        require(utils, "broadcast_object"),
        require(layers, "separate_kv"),
    )
    adjusting = False
    reloaded: set[int] = set()

    def broadcast(stop: bool) -> bool:
        return bool(broadcast_object(stop)) if utils.is_distributed() else stop

    # This wrapper is the inner one, so the record is there when the scorer is told of the save.
    @around(trainer_class, "_create_checkpoint")
    def checkpoint(original: Callable[..., Any], trainer: Any, *args: Any, **kwargs: Any) -> None:
        original(trainer, *args, **kwargs)
        if "reloads" in session.spec:
            number = trainer.state.checkpoint
            with warn_on_error("record whether Sockeye went back to its best weights"):
                _record(session.spec["reloads"], number, number in reloaded)

    in_process.install(session, trainer_class, _evaluating, broadcast)

    @around(trainer_class, "_adjust_learning_rate")
    def adjust(original: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        nonlocal adjusting
        adjusting = True
        original(*args, **kwargs)
        adjusting = False

    @around(model.SockeyeModel, "load_parameters")
    def load(original: Callable[..., Any], network: Any, *args: Any, **kwargs: Any) -> None:
        # On a plateau Sockeye goes back to its best weights before it saves this checkpoint's, so
        # this is the last chance to keep the ones that were scored.
        if adjusting and "weights" in session.spec:
            number = session.trainer.state.checkpoint
            reloaded.add(number)
            path = os.path.join(session.spec["weights"], f"params.{number:05d}")
            with warn_on_error(f"save the weights that checkpoint {number} was scored with"):
                try:
                    write_whole(path, network.save_parameters)
                finally:
                    network.apply(separate_kv)  # Saving reorders them, and may have stopped midway.
        original(network, *args, **kwargs)


@contextmanager
def _evaluating(network: Any) -> Iterator[None]:
    was_training = network.training
    network.eval()
    try:
        yield
    finally:
        network.train(was_training)


def _record(path: str, checkpoint: int, reloaded: bool) -> None:
    known = read_json(path)["checkpoints"] if os.path.exists(path) else {}
    write_text(path, json.dumps({"format": 1, "checkpoints": {**known, str(checkpoint): reloaded}}))
