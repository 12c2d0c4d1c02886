"""The original parent of a model that has had several rounds of training."""

from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.record import PARENT
from fluinad_monitor.formats import Format
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.run import Run
from fluinad_monitor.storage import read_json, write_json
from fluinad_monitor.trainers import trainer_of

ORIGIN_FILE = "fluinad_origin.json"  # In a model folder that was written outside its run's.
_FORMAT = Format()
_FOLDERS_ABOVE_WEIGHTS = 3  # As far as from a kept copy to its run's folder.


def note_origin(draft: Path, destination: Path, run: Run) -> None:
    """Write into a new model folder the path of the run that the model came from.

    Nothing is written if the folder's `destination` is directly in that run's folder.
    """
    if destination.resolve().parent != run.layout.model_dir.resolve():
        write_json(draft / ORIGIN_FILE, _FORMAT.stamp({"run": str(run.layout.model_dir)}))


def first_round(run: Run) -> Run | None:
    """The earliest monitored fine-tuning run that a later run's model descends from, or None.

    Only a run that itself started from a parent model counts.
    """
    rounds = [run]
    while True:
        origin = rounds[-1].trainer.parent_origin()
        earlier = run_that_made(origin) if origin else None
        if not (earlier and earlier.history.get(PARENT)) or _is_among(earlier, rounds):
            return rounds[-1] if len(rounds) > 1 else None
        rounds.append(earlier)


def run_that_made(weights: Path) -> Run | None:
    """The monitored run that produced a file of weights or a model folder, if any."""
    if _is_set_aside(weights):
        trainer = trainer_of(weights.parents[2])
        return Run(type(trainer)(Layout(trainer.layout.model_dir, weights)))
    for folder in (weights, *weights.absolute().parents[:_FOLDERS_ABOVE_WEIGHTS]):
        note = folder / ORIGIN_FILE
        try:
            run_folder = _FORMAT.upgrade(read_json(note), note)["run"] if note.is_file() else folder
            run = Run(trainer_of(run_folder))
        except FluinadError:  # It is no folder, or its run has been moved or damaged.
            continue
        if run.history.records:
            return run
    return None


def _is_set_aside(folder: Path) -> bool:
    """Whether a folder holds a round of training that a later round in the same place displaced."""
    return len(folder.parents) > 2 and folder.parent == Layout(folder.parents[2]).discarded


def _is_among(run: Run, runs: list[Run]) -> bool:
    return any(run.layout.root.samefile(other.layout.root) for other in runs)
