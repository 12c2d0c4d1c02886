"""The next step after `prepare`: the command that trains, or what to give your own trainer."""

from dataclasses import replace
from pathlib import Path

from fluinad_monitor.data.parent import Parent
from fluinad_monitor.data.prepared import Prepared
from fluinad_monitor.decisions.verdict import listed
from fluinad_monitor.next_step import NextStep, fluinad_command, free_path, shown
from fluinad_monitor.run.adapting import TrainingPlan, TrainingRecipe
from fluinad_monitor.storage import StrPath

_NO_DEV_SET = (
    "Training also needs a dev set of the new domain. Run `prepare` again with yours as --src and "
    "--ref, or with --dev 500 to set one apart, and it is kept out of the training text."
)


def recipe_for(
    done: Prepared, parent: Parent | None, folder: Path, python: StrPath | None
) -> tuple[TrainingRecipe | None, Path]:
    """Return the command and settings that train on the prepared text, and the model's folder.

    The recipe is for the parent model's toolkit, and is None where there is none.
    """
    model_dir = folder / "model"
    if model_dir.exists() and not (model_dir.is_dir() and not any(model_dir.iterdir())):
        model_dir = Path(free_path(model_dir))
    if not (parent and parent.run and done.parent):
        return None, model_dir
    factors = [f"DEV_FACTOR_{number}" for number, _ in enumerate(done.source_factors, 1)]
    plan = TrainingPlan(
        parent=Path(done.parent),
        parent_today=Path(parent.folder),
        training=[done.source, *done.source_factors, done.target],
        dev=done.dev or ["DEV_SOURCE", *factors, "DEV_REFERENCE"],
        old_dev_sets=done.old_dev_sets,
        folder=folder,
        model_dir=model_dir,
        python=python,
    )
    return parent.run.trainer.recipe(plan), model_dir


def after_preparing(
    done: Prepared,
    recipe: TrainingRecipe | None,
    model_dir: Path,
    folder: Path,
    parent: Parent | None,
) -> NextStep:
    """Advise what to do after `prepare`: run a training command, or use one's own trainer."""
    if recipe:
        release = shown(fluinad_command("release", model_dir, *recipe.release_flags))
        step = NextStep.running(
            recipe.command,
            f"trains with the parent's own settings, which you can change in "
            f"{folder / recipe.settings_file}. After that, {release} writes the model to ship.",
        )
    else:
        step = NextStep(_with_own_trainer(done, parent))
    if done.dev:
        return step
    return replace(step, advice=f"{step.advice} {_NO_DEV_SET}", command=None)


def _with_own_trainer(done: Prepared, parent: Parent | None) -> str:
    def files(paths: list[Path]) -> str:
        return listed(map(str, paths))

    training = files([done.source, *done.source_factors, done.target])
    sentences = [f"Train {done.parent or 'your model'} on {training}."]
    if parent and parent.is_hugging_face:
        sentences.append("Add `fluinad_monitor.HuggingFaceCallback()` to the trainer.")
    if done.dev:
        sentences.append(f"Validate on {files(done.dev)}.")
    for name, paths in done.old_dev_sets.items():
        sentences.append(
            f"To measure forgetting, follow {files(paths)} as a further dev set named '{name}'."
        )
    return " ".join([*sentences, "Then run `fluinad release` on the run's folder."])
