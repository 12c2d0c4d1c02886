"""The adapter for Sockeye 2, on MXNet's Gluon."""

from __future__ import annotations

from contextlib import nullcontext

from sockeye import training

from . import in_process
from .patching import require
from .session import Session


def install(session: Session) -> None:
    """Patch Sockeye 2, so that each checkpoint is scored."""
    trainer_class = require(training, "GluonEarlyStoppingTrainer")
    # Gluon is in prediction mode outside a training step, and Horovod is refused.
    in_process.install(session, trainer_class, lambda model: nullcontext(), lambda stop: stop)
