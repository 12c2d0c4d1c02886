"""The next step for a model that has forgotten: training it again, with its old domain mixed in."""

from pathlib import Path

from fluinad_monitor.data.old_text import parents_old_text
from fluinad_monitor.data.parent import run_behind
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.next_step import NextStep, free_path, shown
from fluinad_monitor.next_steps.commands import users_training_text, written_since_training
from fluinad_monitor.next_steps.flags import flags, flags_inside, short_path
from fluinad_monitor.next_steps.places import beside_run
from fluinad_monitor.next_steps.preparing import PREPARED, prepare_command
from fluinad_monitor.next_steps.provenance import PrepareNote, is_written_by
from fluinad_monitor.readers.lines import path_list
from fluinad_monitor.releasing.request import ReleaseRequest
from fluinad_monitor.reporting.subject import parent_of
from fluinad_monitor.run.adapting import dev_set_flags
from fluinad_monitor.run.run import Run

_LARGEST_SHARE = 0.5  # Past this, the new domain would be the lesser part of the training.
_CURE = "mixes the old domain into the training text, so that a new run does not forget it."


def prepare_step(run: Run, request: ReleaseRequest) -> NextStep | None:
    """Suggest a `fluinad prepare` command that mixes old-domain text in, to reduce forgetting.

    The step has a command only if that runs as it stands. It is None if the run was trained on as
    much old text as is sensible.
    """
    written = written_since_training("prepare", run, PREPARED)
    if written:
        return NextStep(f"Train again on {written[0]}, which has the old domain mixed in.")
    files = users_training_text(run)
    if files and is_written_by("prepare", files[0]):
        note = PrepareNote.in_folder(Path(files[0]).resolve().parent)
        if note and note.old_share:
            return _with_more_old_text(run, note)
    parent = short_path(request.parent) if request.parent else parent_of(run)
    has_files = bool(files and parent) and run.trainer.training_factors() is not None
    command = prepare_command(run.trainer, parent or "PARENT", has_files=has_files)
    if not has_files:
        return NextStep(f"With your own files for the words in capitals, {shown(command)} {_CURE}")
    command += flags(segment=request.segment, python=request.options.python)
    command += flags_inside([request.segment])
    command += dev_set_flags(
        {s.name: [*path_list(s.source), path_list(s.references)[0]] for s in request.dev_sets}
    )
    if parent and _has_old_text(Path(parent)):
        return NextStep.running(command, _CURE)
    command += ["--old-source", "OLD_SOURCE", "--old-target", "OLD_TARGET"]
    return NextStep(
        f"With text of the old domain for the words in capitals, {shown(command)} {_CURE}"
    )


def _with_more_old_text(run: Run, note: PrepareNote) -> NextStep | None:
    share = min(round(2 * note.old_share, 2), _LARGEST_SHARE)
    if share < note.old_share + 0.05:
        return None
    output = free_path(beside_run(run.layout, PREPARED))
    return NextStep.running(
        [*note.command, "--old-share", f"{share:g}", "-o", output],
        f"raises the old domain's share of the training text from {note.old_share:.0%} to "
        f"{share:.0%}, so that a new run forgets less.",
    )


def _has_old_text(weights: Path) -> bool:
    try:
        return parents_old_text(run_behind(weights)) is not None
    except FluinadError:  # The weights are in no toolkit's folder.
        return False
