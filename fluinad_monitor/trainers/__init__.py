"""The toolkits whose model folders are understood. A new one is one module, and one line here."""

from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.trainer import Trainer
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers.files import Files
from fluinad_monitor.trainers.huggingface.trainer import HuggingFace
from fluinad_monitor.trainers.marian import Marian
from fluinad_monitor.trainers.sockeye.trainer import Sockeye

TRAINERS: list[type[Trainer]] = [
    Files,
    HuggingFace,
    Marian,
    Sockeye,
]


def trainer_of(model_dir: StrPath) -> Trainer:
    if not Path(model_dir).is_dir():
        raise FluinadError(f"{model_dir}: there is no such model folder")
    layout = Layout(model_dir)
    trainers = (kind(layout) for kind in TRAINERS)
    return next((trainer for trainer in trainers if trainer.is_at_home()), Trainer(layout))


def scored_run(model_dir: StrPath) -> Run:
    """A run that must have a history."""
    run = Run(trainer_of(model_dir))
    if not run.history.records:
        raise FluinadError(
            f"{model_dir} has no scored checkpoint yet; for a run that was trained without "
            "the monitor, use `fluinad watch --once` first"
        )
    return run
