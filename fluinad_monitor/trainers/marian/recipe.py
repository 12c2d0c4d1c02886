"""The command that adapts a Marian model, with the settings that it was trained with."""

import shutil
import sys
from pathlib import Path

import yaml

from fluinad_monitor.formats import Stored
from fluinad_monitor.run.adapting import TrainingPlan, TrainingRecipe, dev_set_flags
from fluinad_monitor.trainers.marian.config import DecoderConfig, training_options
from fluinad_monitor.trainers.marian.weights import MODEL_OPTIONS, open_weights

_SETTINGS_FILE = "marian.yml"
# The options that name the parent's own files, or that are about its corpus or its process.
_NOT_INHERITED = """
    config model pretrained-model train-sets valid-sets vocabs log valid-log version dump-config
    guided-alignment data-weighting tsv tsv-fields sqlite relative-paths interpolate-env-vars
    no-reload no-restore-corpus valid-reset-stalled valid-reset-all embedding-vectors
""".split()
_MONITORING = {
    "valid-metrics": ["translation"],
    "valid-script-path": "fluinad",
    "valid-script-args": ["marian"],
    "keep-best": True,
}


def marian_recipe(plan: TrainingPlan, run: Path) -> TrainingRecipe:
    """Build the Marian command and settings that fine-tune a parent model on prepared text.

    `run` is the folder in which the parent was trained, or else the parent's own.
    """
    parent = DecoderConfig.of(plan.parent_today)
    inherited = training_options(run) or _options_in(parent.models[0])
    settings = {name: value for name, value in inherited.items() if name not in _NOT_INHERITED}
    settings |= _MONITORING
    settings["valid-translation-output"] = str(plan.model_dir.absolute() / "valid.{U}.out")
    if "valid-freq" in settings:  # The monitor can keep only weights that Marian has saved.
        settings["save-freq"] = settings["valid-freq"]

    def in_place(file: Path) -> Path:
        today = plan.parent_today.absolute()
        return plan.parent / file.relative_to(today) if file.is_relative_to(today) else file

    arguments = ["--config", plan.folder / _SETTINGS_FILE, "--model", plan.model_dir / "model.npz"]
    arguments += ["--pretrained-model", in_place(parent.models[0])]
    arguments += ["--vocabs", *map(in_place, parent.vocabularies)]
    arguments += ["--train-sets", *plan.training, "--valid-sets", *map(Path, plan.dev)]
    return TrainingRecipe(
        command=[*_trainer(plan), *map(str, arguments)],
        settings_file=_SETTINGS_FILE,
        settings=yaml.safe_dump(settings, allow_unicode=True).encode(),
        needs_model_dir=True,
        release_flags=dev_set_flags(plan.old_dev_sets),
    )


def _options_in(weights: Path) -> Stored:
    """The options that are stored with the weights, which is all that a downloaded model has."""
    with open_weights(weights) as tensors:
        stored = tensors[MODEL_OPTIONS].tobytes() if MODEL_OPTIONS in tensors else b""
    return dict(yaml.load(stored.rstrip(b"\0"), yaml.BaseLoader) or {})


def _trainer(plan: TrainingPlan) -> list[str]:
    """The words that start Marian's trainer on this machine."""
    beside_python = Path(plan.python or sys.executable).with_name("pymarian")
    if beside_python.exists():
        return [str(beside_python), "train"]
    if shutil.which("pymarian") and not shutil.which("marian"):
        return ["pymarian", "train"]
    return ["marian"]
