"""Choosing a run's checkpoint, and having the trainer translate with it."""

import logging
from dataclasses import replace
from pathlib import Path

from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.options import SelectPolicy, check_range
from fluinad_monitor.releasing.advice import release_step
from fluinad_monitor.releasing.request import ReleaseRequest
from fluinad_monitor.run.lock import Lock
from fluinad_monitor.run.remembered_judge import remembered_judge
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.selection import Selection, select_from
from fluinad_monitor.run.settings import selection_policy
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers import scored_run
from fluinad_monitor.trainers.sockeye.trainer import Sockeye

log = logging.getLogger(__name__)


@public
def select(
    model_dir: StrPath, policy: SelectPolicy | None = None, *, top: int = 1, apply: bool = False
) -> Selection:
    """Recommend one checkpoint of a run, from its stored translations alone.

    That is the trainer's own best, unless the checkpoint with the fewest errors near the best BLEU
    is significantly better.

    The policy is the run's own, but for the fields that `policy` names. Weights are named only
    once they have been checked against their checksum.

    `apply` writes them to the Sockeye model folder `model_dir/fi_selected`. It points the run's
    own `params.best` at them too, unless Sockeye could resume the run and reload from that.
    """
    check_range("top", top, 1)
    run = scored_run(model_dir)
    step = release_step(
        run, ReleaseRequest(model_dir=model_dir, policy=policy, judge=remembered_judge(run))
    )
    policy = selection_policy(run.layout, policy)
    selection = _apply(run, policy, top) if apply else select_from(run, policy, top)
    if isinstance(run.trainer, Sockeye) and run.trainer.would_reload_our_choice():
        log.warning(
            "params.best is not Sockeye's own choice, and plain Sockeye would reload it if it "
            "resumed this run; `fluinad select` with --apply or --undo restores Sockeye's choice"
        )

    def as_given(path: Path | None) -> Path | None:
        if path and path.is_relative_to(run.layout.model_dir):
            return Path(model_dir) / path.relative_to(run.layout.model_dir)
        return path

    paths = {checkpoint: as_given(path) for checkpoint, path in selection.top.items()}
    selection = replace(selection, params=as_given(selection.params), top=paths)
    if not selection.params:
        return selection
    return replace(selection, next_step=step.advice, next_command=step.command)


def _apply(run: Run, policy: SelectPolicy, top: int) -> Selection:
    with Lock(run.layout):  # A trainer may reload from these weights, so none may be under way.
        run = Run(run.trainer)
        selection = select_from(run, policy, top)
        if not selection.params:
            raise FluinadError(
                f"{run.layout.model_dir} has no weights to apply: those of checkpoint "
                f"{selection.checkpoint} are gone or have changed"
            )
        if not isinstance(run.trainer, Sockeye):
            raise FluinadError(
                f"--apply is for Sockeye's runs, and {run.layout.model_dir} is not one; use the "
                f"selected weights, which are {selection.params}"
            )
        run.weights.record_new_checksums(
            [r for r in run.history.records if r.checkpoint in selection.top]
        )
        run.trainer.apply(selection.params, run.weights.is_scored)
    return selection


@public
def undo_selection(model_dir: StrPath) -> bool:
    """Undo the changes that `select(apply=True)` made to a Sockeye run's folder.

    The result says whether there was anything to undo.
    """
    run = scored_run(model_dir)
    with Lock(run.layout):
        return isinstance(run.trainer, Sockeye) and run.trainer.undo(run.weights.is_scored)
