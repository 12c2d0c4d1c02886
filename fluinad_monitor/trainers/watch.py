"""Following a run that was started without the monitor."""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import replace

from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.evaluation.result import Result
from fluinad_monitor.monitor.feed import FolderFeed
from fluinad_monitor.monitor.setup import Request
from fluinad_monitor.options import FitOptions, check_range
from fluinad_monitor.readers.bilingual import parallel_text, side_of, with_references
from fluinad_monitor.readers.lines import Paths, path_list
from fluinad_monitor.run.settings import Settings
from fluinad_monitor.run.trainer import OwnLoop, PolledTrainer, Trainer
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers import trainer_of
from fluinad_monitor.trainers.files import OutputFiles
from fluinad_monitor.trainers.generic import languages_of
from fluinad_monitor.trainers.sockeye.trainer import Sockeye

log = logging.getLogger(__name__)


@public
def watch(
    model_dir: StrPath,
    *,
    profile: StrPath | None = None,
    recalibrate: bool | None = None,
    references: Paths = None,
    options: FitOptions | None = None,
    once: bool = False,
    interval: float = 2.0,
    device: str = "cpu",
    rate: str | None = None,
    outputs: StrPath | None = None,
    weights: StrPath | None = None,
    src: StrPath | None = None,
    source: StrPath | None = None,
    target: StrPath | None = None,
    log_to: Sequence[str] = (),
) -> dict[int, Result]:
    """Follow a training run's folder, and score each checkpoint until the training ends.

    With `once`, it scores only the checkpoints that are there now.

    `rate` becomes the error rate that the run's weights are kept and selected by. For a toolkit
    other than Sockeye, `outputs` and `weights` name its files, with `{step}` for the number;
    `references` and `src` are its dev set. `source` and `target` are the training text, if the
    run does not say where that is.
    """
    check_range("interval", interval, 0.01)
    trainer, further_references = trainer_of(model_dir).for_writing(), path_list(references)
    src, further_references = (
        with_references(src, further_references)
        if outputs
        else (src, [side_of(r, 1) for r in further_references])
    )
    training = parallel_text(source, target)
    if outputs and not further_references:
        raise FluinadError("the translations in --outputs need references to be scored: add --ref")
    if outputs:
        dev, languages = (src, further_references.pop(0)), languages_of(source, target)
        trainer = OutputFiles.start(trainer.layout, outputs, weights, dev, training, languages)
    elif weights or src:
        raise FluinadError(
            "--weights and --src go with --outputs, which names another toolkit's translations; a "
            "Sockeye run needs none of them"
        )
    layout, settings = trainer.layout, None
    if rate:
        stored = Settings.read(layout)
        settings = replace(stored, select=replace(stored.select, rate=rate))
    request = Request(
        profile=profile,
        recalibrate=recalibrate,
        fit=options or FitOptions(),
        training=training,
        references=further_references,
        settings=settings,
        device=device,
        log_to=log_to,
    )
    trainer = _await_first_output(trainer, outputs, once, interval)
    with FolderFeed(trainer, request, wait=math.inf) as feed:
        _follow(feed, model_dir, once, interval)
    records = feed.run.history.records
    if not records:
        raise FluinadError(f"no checkpoint of {model_dir} could be scored")
    return {record.checkpoint: record.result for record in records}


def _follow(feed: FolderFeed, model_dir: StrPath, once: bool, interval: float) -> None:
    trainer, layout = feed.run.trainer, feed.run.layout
    has_ended = once or _has_ended(trainer)
    if not has_ended:
        log.info("watching for new checkpoints until training ends; Ctrl-C stops the watching")
        if isinstance(trainer, Sockeye):
            trainer.restore_best(feed.run.weights.is_scored)
    while True:
        if not feed.catch_up(live=not has_ended):
            raise FluinadError(f"cannot write to {layout.root}; watch again once that is mended")
        if has_ended:
            return
        time.sleep(interval)
        if not layout.profile.exists():
            raise FluinadError(f"{model_dir} was emptied for a new run; start watching again")
        has_ended = _has_ended(trainer)


def _has_ended(trainer: Trainer) -> bool:
    """Whether no more translations will come.

    A trainer that feeds the monitor itself holds the run's lock for as long as it runs.
    """
    if isinstance(trainer, PolledTrainer):
        return trainer.has_ended()
    return not isinstance(trainer, OwnLoop)


def _await_first_output(
    trainer: Trainer, pattern: StrPath | None, once: bool, interval: float
) -> Trainer:
    model_dir = trainer.layout.model_dir
    if not (once or trainer.outputs()):
        log.info(f"waiting for the first translations of the dev set, in {pattern or model_dir}")
    while not trainer.outputs():
        if (once or _has_ended(trainer)) and not trainer.outputs():
            raise FluinadError(_why_no_outputs(model_dir, pattern))
        time.sleep(interval)
        if isinstance(trainer, OwnLoop):  # No toolkit had written anything yet.
            trainer = trainer_of(model_dir)
    return trainer


def _why_no_outputs(model_dir: StrPath, pattern: StrPath | None) -> str:
    if pattern:
        return f"no file matches {pattern}, the pattern of --outputs"
    return (
        f"{model_dir} has no decode files, which hold Sockeye's translations of the dev set: the "
        "run has no checkpoint yet, was started with --decode-and-evaluate 0, or is not Sockeye's "
        "and needs --outputs"
    )
