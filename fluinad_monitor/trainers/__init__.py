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
    """Open a model folder as a `Trainer` of the toolkit that wrote it, such as Sockeye.

    The first toolkit that recognises the folder is taken. With none, it is an `OwnLoop`.
    """
    if not Path(model_dir).is_dir():
        raise FluinadError(f"{model_dir}: there is no such model folder")
    layout = Layout(model_dir)
    clear_of_training_text(layout)
    trainers = (kind(layout) for kind in TRAINERS)
    return next((trainer for trainer in trainers if trainer.recognises_folder()), OwnLoop(layout))


def backend_of(trainer: Trainer, options: ModelOptions) -> Backend:
    """The object that writes and loads a run's model folders, using `--command` if given.

    With that option, translations come from the user's shell command, and not from the toolkit.
    """
    backend = trainer.backend(options)
    return CommandBackend(options.command, backend) if options.command else backend


def translator_of(
    model: StrPath | Command, options: ModelOptions, checkpoint: int | None = None
) -> Translator:
    """A translator for a shell command, a toolkit's model folder, or a model's name on the hub.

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
    run_model = model_of(run, checkpoint)
    name = f"{run_model.title} of {model}"
    if not run_model.weights:
        raise FluinadError(
            f"the weights of {name} are gone or have changed since they were scored; name other "
            "weights with --checkpoint"
        )
    if not (run_model.release and run_model.release.folder):
        return ExportingTranslator(name, backend, [(run_model.weights, 1)])
    translator = backend.load(run_model.release.folder)
    translator.name = name
    return translator


def is_model(system: StrPath | Command) -> bool:
    """Whether an argument names a model or shell command, rather than a file of translations.

    A name such as `outputs/b.txt` is taken for a mistyped file if there is an `outputs` folder.
    """
    if isinstance(system, Command) or os.path.isdir(system):
        return True
    is_name = isinstance(system, str) and re.fullmatch(r"\w[\w.-]*/[\w.-]+", system)
    return bool(is_name) and not os.path.lexists(Path(system).parent)


def runs_among(systems: Sequence[StrPath | Command]) -> list[Trainer]:
    """Open each model folder in `systems`, then each one's parent folder, as a `Trainer`.

    The parent folders are included because a blend's folder lies inside its run's.
    """
    folders = [
        Path(system).absolute()
        for system in systems
        if not isinstance(system, Command) and os.path.isdir(system)
    ]
    return list(map(trainer_of, (*folders, *(folder.parent for folder in folders))))


def profile_among(systems: Sequence[StrPath | Command]) -> Path | None:
    """The first profile folder found in the given model folders or their parent folders, if any."""
    return next(
        (run.layout.profile for run in runs_among(systems) if run.layout.profile.is_dir()), None
    )


def scored_run(model_dir: StrPath) -> Run:
    """Open the run in a folder, and raise if it has no scored checkpoint."""
    run = Run(trainer_of(model_dir))
    if not run.history.records:
        raise FluinadError(
            f"{model_dir} has no scored checkpoint yet; for a run that was trained without "
            "the monitor, use `fluinad watch --once` first"
        )
    return run
