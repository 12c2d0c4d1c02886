"""The adapter for Sockeye 3, on PyTorch."""

from __future__ import annotations

import os
from contextlib import contextmanager, suppress
from typing import Any, Callable, Iterator

from sockeye import layers, model, training, utils

from . import in_process
from .patching import around, harmless, require
from .session import Session


def install(session: Session) -> None:
    trainer_class = require(training, "EarlyStoppingTrainer")
    broadcast_object, separate_kv = (
        require(utils, "broadcast_object"),
        require(layers, "separate_kv"),
    )
    adjusting = False

    def broadcast(stop: bool) -> bool:
        return bool(broadcast_object(stop)) if utils.is_distributed() else stop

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
            name = f"params.{session.trainer.state.checkpoint:05d}"
            with harmless("save the scored weights"):
                try:
                    _save(network, session.spec["weights"], name)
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


def _save(network: Any, folder: str, name: str) -> None:
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".{name}.tmp")
    try:
        network.save_parameters(draft)
        os.replace(draft, os.path.join(folder, name))
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)
