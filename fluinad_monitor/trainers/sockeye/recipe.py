"""The command that adapts a Sockeye model, with the settings that it was trained with."""

import math
from itertools import count, takewhile
from pathlib import Path

import yaml

from fluinad_monitor.next_step import fluinad_command
from fluinad_monitor.run.adapting import TrainingPlan, TrainingRecipe, dev_set_flags
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder
from fluinad_monitor.trainers.sockeye.limits import SockeyeLimits

_SETTINGS_FILE = "sockeye.yaml"
# The arguments that name the parent's own files, or that say how its run was started.
_NOT_INHERITED = """
    config output params prepared_data source target source_vocab target_vocab source_factors
    source_factor_vocabs validation_source validation_target validation_source_factors
    overwrite_output dry_run dist local_rank horovod allow_missing_params ignore_extra_params
""".split()


def sockeye_recipe(plan: TrainingPlan) -> TrainingRecipe | None:
    """Build the `fluinad train` command and settings that fine-tune a Sockeye parent model.

    Returns None if the parent's folder does not have the arguments that it was trained with.
    """
    parent = SockeyeFolder(plan.parent_today)
    settings = {k: v for k, v in parent.arguments().items() if k not in _NOT_INHERITED}
    if not settings:
        return None
    lengths = SockeyeLimits.of_model(parent).lengths
    if math.inf not in lengths:  # With prepared data, the arguments do not have those in force.
        settings["max_seq_len"] = list(lengths)

    (source, *factors, target), (dev_source, *dev_factors, dev_target) = plan.training, plan.dev
    arguments = ["--config", plan.folder / _SETTINGS_FILE, "--params", plan.parent / "params.best"]
    arguments += ["--source-vocab", plan.parent / "vocab.src.0.json"]
    arguments += ["--target-vocab", plan.parent / "vocab.trg.0.json"]
    arguments += ["--source", source, "--target", target]
    arguments += ["--validation-source", Path(dev_source), "--validation-target", Path(dev_target)]
    if factors:
        names = (f"vocab.src.{number}.json" for number in count(1))
        vocabularies = takewhile(lambda name: (parent.path / name).exists(), names)
        arguments += ["--source-factors", *factors]
        arguments += ["--validation-source-factors", *map(Path, dev_factors)]
        arguments += ["--source-factor-vocabs", *(plan.parent / name for name in vocabularies)]

    our_flags = ["--python", str(plan.python)] if plan.python else []
    old_sets = dev_set_flags(plan.old_dev_sets)
    follows_old_sets = not parent.version.startswith("1.")  # Sockeye 1 decodes one set only.
    if follows_old_sets:
        our_flags += old_sets
    return TrainingRecipe(
        command=fluinad_command("train", *our_flags, "--", *arguments, "--output", plan.model_dir),
        settings_file=_SETTINGS_FILE,
        settings=yaml.safe_dump(settings).encode(),
        release_flags=[] if follows_old_sets else old_sets,
    )
