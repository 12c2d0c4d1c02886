"""The toolkits whose model folders are understood. A new one is one module, and one line here."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.options import Command
from fluinad_monitor.run.backend import Backend, ExportingTranslator
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.lock import clear_of_training_text
from fluinad_monitor.run.recommended import model_of
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.trainer import OwnLoop, Trainer
from fluinad_monitor.run.translator import ModelOptions, Translator
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers.command import CommandTranslator
from fluinad_monitor.trainers.command_backend import CommandBackend
from fluinad_monitor.trainers.files import OutputFiles
from fluinad_monitor.trainers.huggingface.models import StoredModel
from fluinad_monitor.trainers.huggingface.trainer import HuggingFace
from fluinad_monitor.trainers.huggingface.translator import HuggingFaceTranslator
from fluinad_monitor.trainers.marian.folder import Marian
from fluinad_monitor.trainers.sockeye.trainer import Sockeye

TRAINERS: list[type[Trainer]] = [
    OutputFiles,
    HuggingFace,
    Marian,
    Sockeye,
]


def trainer_of(model_dir: StrPath) -> Trainer:
    """Open a model folder, as that of the toolkit that recognises it."""
    if not Path(model_dir).is_dir():
        raise FluinadError(f"{model_dir}: there is no such model folder")
    layout = Layout(model_dir)
    clear_of_training_text(layout)
    trainers = (kind(layout) for kind in TRAINERS)
    return next((trainer for trainer in trainers if trainer.recognises_folder()), OwnLoop(layout))


def backend_of(trainer: Trainer, options: ModelOptions) -> Backend:
    """The toolkit's back end, which translates through the user's command if there is one."""
    backend = trainer.backend(options)
    return CommandBackend(options.command, backend) if options.command else backend


def translator_of(
    model: StrPath | Command, options: ModelOptions, checkpoint: int | None = None
) -> Translator:
    """For a command, a toolkit's folder, or else the name of a model on the hub.

    The folder of a monitored run stands for its recommended model, or for that `checkpoint`. The
    translator's name then says which weights those are.
    """
    if isinstance(model, Command):
        return CommandTranslator(model)
    if not Path(model).is_dir():
        return HuggingFaceTranslator(StoredModel(model), options)
    run = Run(trainer_of(model))
    backend = run.trainer.backend(options)
    if backend.why_no_translator:
        raise FluinadError(f"cannot translate with {model}: {backend.why_no_translator}")
    if not run.history.records:
        return backend.load(run.trainer.own_model())
    meant = model_of(run, checkpoint)
    name = f"{meant.title} of {model}"
    if not meant.weights:
        raise FluinadError(f"the weights of {name} are gone or have changed")
    if not (meant.release and meant.release.folder):
        return ExportingTranslator(name, backend, [(meant.weights, 1)])
    translator = backend.load(meant.release.folder)
    translator.name = name
    return translator


def is_model(system: StrPath | Command) -> bool:
    """Whether a system is something to translate with, and no file of translations.

    A name such as `outputs/b.txt` is taken for a mistyped file if there is an `outputs` folder.
    """
    if isinstance(system, Command) or os.path.isdir(system):
        return True
    is_name = isinstance(system, str) and re.fullmatch(r"\w[\w.-]*/[\w.-]+", system)
    return bool(is_name) and not os.path.lexists(Path(system).parent)


def runs_among(systems: Sequence[StrPath | Command]) -> list[Trainer]:
    """The folders among them, and then those that they are in, as a blend is in its run's."""
    folders = [
        Path(s).absolute() for s in systems if not isinstance(s, Command) and os.path.isdir(s)
    ]
    return list(map(trainer_of, (*folders, *(folder.parent for folder in folders))))


def profile_among(systems: Sequence[StrPath | Command]) -> Path | None:
    """That of the first monitored run."""
    return next((r.layout.profile for r in runs_among(systems) if r.layout.profile.is_dir()), None)


def scored_run(model_dir: StrPath) -> Run:
    """A run that must have a history."""
    run = Run(trainer_of(model_dir))
    if not run.history.records:
        raise FluinadError(
            f"{model_dir} has no scored checkpoint yet; for a run that was trained without "
            "the monitor, use `fluinad watch --once` first"
        )
    return run
