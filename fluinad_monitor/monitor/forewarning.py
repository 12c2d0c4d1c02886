"""The warnings at the start of a run, about what its training text will do to the model."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from fluinad_monitor.errors import describe
from fluinad_monitor.next_step import shown
from fluinad_monitor.next_steps.preparing import prepare_command
from fluinad_monitor.readers.lines import TrainerFile, read_parallel
from fluinad_monitor.run.forecast import PAIRS_TO_INSPECT, forecast_for
from fluinad_monitor.run.mixtures import is_known_mixture
from fluinad_monitor.run.trainer import Texts, Trainer
from fluinad_monitor.text.corpus import Sample

log = logging.getLogger(__name__)


def forewarn(trainer: Trainer, training: Texts | None, dev_sources: Sequence[str]) -> None:
    """Log warnings about a new run's training text, with a `prepare` command to fix the text.

    It never raises.

    `training` is a copy of the text, for a trainer that has no files of it.
    """
    try:
        warnings = _warnings(trainer, training, dev_sources)
    except Exception as error:  # Advice is never a reason for a run to fail.
        log.debug(f"the training text could not be inspected: {describe(error)}")
        return
    for warning in warnings:
        log.warning(warning)


def _warnings(trainer: Trainer, training: Texts | None, dev_sources: Sequence[str]) -> list[str]:
    start = trainer.starting_point()
    files = start and (training or trainer.training_text())
    if not (start and files):
        return []
    sample = Sample[tuple[str, ...]](PAIRS_TO_INSPECT, seed=1)
    sample.offer(read_parallel([TrainerFile(file, warned=True) for file in files]))
    rows = sample.in_order()
    forecast = forecast_for(rows, start.limits, dev_sources)
    if not start.parent or is_known_mixture(row[-1] for row in rows):
        forecast = replace(forecast, unused_vocabulary=None)
    if start.loses_text is not None:
        forecast = replace(forecast, lost_characters=[])

    warnings = list(forecast.warnings())
    if warnings and not sample.complete:
        warnings[-1] += f" These figures are from a sample of the {sample.offered:,} pairs."
    cures = {
        "mixes the old domain back in": forecast.expects_forgetting,
        "gives the model the characters that it lacks": start.parent and start.loses_text,
        "takes the dev set out of the training text": forecast.dev_segments_in_training,
    }
    needed = [cure for cure, is_needed in cures.items() if is_needed]
    if needed:
        command = shown(prepare_command(trainer, start.parent, has_files=training is None))
        warnings.append(
            f"This run goes on unchanged. For a new run, {command} {', and '.join(needed)}."
        )
    return warnings
