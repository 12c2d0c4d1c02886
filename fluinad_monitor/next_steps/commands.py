"""The commands that can follow a look at a run. Each is offered only where it runs and can help."""

import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from fluinad_monitor.decisions.limits import LEAST_SEGMENTS
from fluinad_monitor.decisions.wording import edit_in_words, listed
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.probing import Probed
from fluinad_monitor.evaluation.record import PARENT
from fluinad_monitor.next_step import NextStep, fluinad_command, free_path
from fluinad_monitor.next_steps.flags import flags, flags_inside, model_flags, short_path
from fluinad_monitor.next_steps.places import beside_run, earlier_results, is_since
from fluinad_monitor.next_steps.provenance import (
    PrepareNote,
    Writer,
    files_written_by,
    is_written_by,
)
from fluinad_monitor.options import Command
from fluinad_monitor.probes import KINDS
from fluinad_monitor.probes.editing import Editor
from fluinad_monitor.readers.lines import TrainerFile, read_parallel
from fluinad_monitor.run.backend import Backend
from fluinad_monitor.run.choice import RELEASE, Decisions
from fluinad_monitor.run.recommended import released_model
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.trainer import Texts
from fluinad_monitor.run.training_sample import sample_files
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.storage import StrPath

CURED_BY_HARDENING = ("joined", "fragment")  # It has not been shown to cure any other kind.
_FAILING_PERCENT = 10  # Of one kind of probe.
_PAIRS_TO_SHOW_SUBWORDS = 2_000


def curable_kinds(probed: Probed) -> list[str]:
    """List the kinds of probe that a model often fails, and that `fluinad harden` can cure."""
    return [
        kind
        for kind, rate in probed.kinds.items()
        if kind in CURED_BY_HARDENING
        and 100 * (rate.failed - rate.vocabulary) >= _FAILING_PERCENT * rate.probes
    ]


def harden_step(
    run: Run,
    model: StrPath,
    probed: Probed,
    segment: str | Command | None,
    options: ModelOptions,
    probe_flags: Sequence[str] = (),
) -> NextStep | None:
    """Suggest a `fluinad harden` command, to add training pairs like the probes a model failed.

    The result is None if that cannot run or help.

    `probe_flags` name the weights and the text that were probed, where those are not the run's.
    """
    files = users_training_text(run)
    if not (files and curable_kinds(probed)) or is_hardened(run):
        return None
    factors = run.trainer.training_factors()
    if factors is None or not all(map(os.path.isfile, factors)):
        return None
    # `harden` loads the model with its toolkit, and takes no command for `{weights}`.
    if not working_backend(run, options):
        return None
    kinds = _kinds_to_harden(files, curable_kinds(probed), has_segmenter=bool(segment))
    if not kinds:
        return None
    failures = f"its failures on input with {listed(map(edit_in_words, kinds))}"
    written = written_since_training("harden", run, "-hardened")
    if written:
        return NextStep(f"Train on {listed(written)}, which should cure {failures}.")
    command = fluinad_command("harden", "--for", model, *probe_flags, *_text_flags(files))
    command += flags(source_factor=list(map(short_path, factors)), segment=segment)
    command += model_flags(ModelOptions(python=options.python, device=options.device))
    command += [*flags_inside([segment]), "-o", free_path(beside_run(run.layout, "-hardened"))]
    return NextStep.running(command, f"writes training text that should cure {failures}.")


def _kinds_to_harden(files: Texts, kinds: Sequence[str], *, has_segmenter: bool) -> list[str]:
    """Text in subwords takes new words only from the user's segmenter."""
    try:
        rows = read_parallel([TrainerFile(f, warned=True) if _is_plain(f) else f for f in files])
        editor = Editor(list(islice(rows, _PAIRS_TO_SHOW_SUBWORDS)), None, for_training=True)
    except FluinadError:
        return []
    wanted = (kind for kind in KINDS if kind.name in kinds)
    if has_segmenter:
        return [kind.name for kind in wanted if not kind.obstacle(editor.context)]
    return [kind.name for kind in wanted if not editor.why_off(kind)]


def _is_plain(file: StrPath) -> bool:
    return isinstance(file, str | Path)


def clean_step(run: Run, files: Texts | None, pair_flags: Sequence[str] = ()) -> NextStep | None:
    """Suggest a `fluinad clean` command, to remove faulty pairs from a run's training text.

    The result is None if the text is cleaned already, or cannot be.
    """
    if not files or is_written_by("clean", files[0]) or is_written_by("prepare", files[0]):
        return None
    if files == users_training_text(run) and run.trainer.training_factors() != []:
        # The lines of its factors would be left out of step.
        return None
    written = written_since_training("clean", run, "-cleaned")
    if written:
        return NextStep(
            f"Train on {listed(written)}, which is the training text without its faulty pairs."
        )
    command = fluinad_command("clean", *_text_flags(files), *pair_flags)
    command += ["-o", free_path(beside_run(run.layout, "-cleaned"))]
    return NextStep.running(
        command, "writes the training text without its faulty pairs, for you to train on."
    )


def review_step(run: Run, model_words: Sequence[str]) -> NextStep:
    """Suggest a human review: the `fluinad review` command, or filling in an existing sheet.

    `model_words` are the run's folder, and any flag that names its weights.
    """
    for sheet in earlier_results(run.layout, "-review.xlsx"):
        if is_since(sheet, run.layout.history) and is_since(sheet, run.layout.choice):
            return NextStep(f"Have a translator fill in the sheet {sheet}.")
    sheet = free_path(beside_run(run.layout, "-review.xlsx"))
    command = fluinad_command("review", *model_words, "-o", sheet)
    return NextStep.running(
        command, "writes a sheet for a translator, to measure the errors that the checks miss."
    )


def blending_step(run: Run, model_dir: StrPath) -> NextStep | None:
    """Suggest `fluinad release`, to reduce forgetting by mixing the parent's weights back in.

    The result is None if that call was made already, or cannot blend.
    """
    decisions, last = Decisions.read(run.layout), run.history.records[-1]
    made = [decisions.latest, decisions.release if released_model(run) else None]
    if any(
        decision and decision.name == RELEASE and decision.last_checkpoint == last.checkpoint
        for decision in made
    ):
        return None
    # Half of each set is held back to confirm on.
    is_too_small = any(result.segments < 2 * LEAST_SEGMENTS for result in last.results.values())
    if is_too_small or run.own_judge() or not run.history.get(PARENT):
        return None
    backend = working_backend(run, ModelOptions())
    if not (backend and backend.can_average and run.parent_weights(must_be_usable=False)):
        return None
    command = fluinad_command("release", model_dir)
    return NextStep.running(command, "tries blending some of the parent back in, to forget less.")


def working_backend(run: Run, options: ModelOptions) -> Backend | None:
    """Give the back end of a run's toolkit, or None if it cannot translate with these options."""
    try:
        backend = run.trainer.backend(options)
    except FluinadError:
        return None
    return None if backend.why_no_translator else backend


def users_training_text(run: Run) -> Texts | None:
    """Give the user's own training files, or None if the run has none that are still there.

    The monitor's sample does not count: it is decoded from tokens, and may have lost text.
    """
    try:
        files = run.trainer.training_text()
    except FluinadError:  # Its prepared data is gone.
        return None
    if not files or files in (sample_files(run.layout), run.layout.training_text):
        return None
    return files if all(map(os.path.isfile, files)) else None


def is_hardened(run: Run) -> bool:
    """Whether `harden` or `prepare` added pairs to the run's training text to cure a weakness."""
    files = users_training_text(run)
    if files and is_written_by("prepare", files[0]):
        note = PrepareNote.in_folder(Path(files[0]).resolve().parent)
        return bool(note and note.is_hardened)
    return bool(files and is_written_by("harden", files[0]))


def _text_flags(files: Texts) -> list[str]:
    source, target = map(short_path, files)
    return flags(source=source, target=None if target == source else target)


def written_since_training(writer: Writer, run: Run, ending: str) -> list[str]:
    """List training files that the command `writer` put next to a run since it last trained."""
    for folder in earlier_results(run.layout, ending):
        files = files_written_by(writer, folder)
        if files and is_since(files[0], run.layout.history):
            return list(map(str, files))
    return []
