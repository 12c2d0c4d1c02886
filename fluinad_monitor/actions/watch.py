"""Following a run that was started without the monitor."""

import logging
import math
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from fluinad_monitor.errors import FluinadError, naming_file_errors
from fluinad_monitor.monitor.follower import Follower
from fluinad_monitor.monitor.furnishing import ProfileRequest, furnish
from fluinad_monitor.monitor.loop import Loop
from fluinad_monitor.options import FitOptions, check_range
from fluinad_monitor.outputs.tracking import tracker_names
from fluinad_monitor.runs.lock import Lock
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.runs.trainer import Trainer
from fluinad_monitor.scoring.result import Result
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.lines import Paths, path_list
from fluinad_monitor.trainers import trainer_of
from fluinad_monitor.trainers.described import Described
from fluinad_monitor.trainers.files import Files

log = logging.getLogger(__name__)


@naming_file_errors()
def watch(
    model_dir: StrPath,
    *,
    profile: StrPath | None = None,
    recalibrate: bool = False,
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
    """Score a run's decode files until it ends, or with `once` those that are there now.

    `rate` becomes the error rate that the run's weights are kept and selected by. For a toolkit
    other than Sockeye, `outputs` and `weights` name its files, with `{step}` for the number;
    `references` and `src` are its dev set, and `source` and `target` its training text.
    """
    check_range("interval", interval, 0.01)
    trainer, more, log_to = (
        trainer_of(model_dir).for_writing(),
        path_list(references),
        tracker_names(log_to),
    )
    if bool(source) != bool(target):
        raise FluinadError("--source and --target go together")
    if outputs and not more:
        raise FluinadError("--outputs needs the references that they translate: add --ref")
    if outputs:
        training = [source, target] if source and target else None
        trainer = Files.start(trainer.layout, outputs, weights, (src, more.pop(0)), training)
    elif weights or src or source:
        raise FluinadError("--weights, --src, --source and --target go with --outputs")
    request = ProfileRequest(profile, recalibrate, more, options or FitOptions(), device)
    trainer = _await_first_output(trainer, outputs, once, interval)
    layout = trainer.layout
    with Lock(layout) as lock, ExitStack() as stack:
        follower = _follower(trainer, request, rate, log_to, lock)
        stack.callback(follower.loop.close)
        if not (ended := once or trainer.has_ended()):
            log.info("watching until the trainer ends, or Ctrl-C")
        follower.restore_segments()
        follower.complete(math.inf)
        while True:
            if not follower.catch_up(live=not ended):
                raise FluinadError(
                    f"cannot write to {layout.root}; watch again once that is mended"
                )
            follower.loop.publish()
            if ended:
                break
            time.sleep(interval)
            if not layout.profile.exists():
                raise FluinadError(f"{model_dir} was emptied for a new run; start watching again")
            ended = trainer.has_ended()
    if not (records := follower.loop.run.history.records):
        raise FluinadError(f"no checkpoint of {model_dir} could be scored")
    return {record.checkpoint: record.result for record in records}


def _await_first_output(
    trainer: Trainer, pattern: StrPath | None, once: bool, interval: float
) -> Trainer:
    model_dir = trainer.layout.model_dir
    if not (once or trainer.outputs()):
        log.info(f"waiting for {pattern or f'the first decode in {model_dir}'}")
    while not trainer.outputs():
        if (once or trainer.has_ended()) and not trainer.outputs():
            raise FluinadError(
                f"no file matches {pattern}"
                if pattern
                else f"{model_dir} has no decode files: the run has no checkpoint yet, was started "
                "without decoding its validation set, or is not Sockeye's and needs --outputs"
            )
        time.sleep(interval)
        if type(trainer) is Trainer:  # No toolkit had written anything yet.
            trainer = trainer_of(model_dir)
    return trainer


def _follower(
    trainer: Trainer, request: ProfileRequest, rate: str | None, log_to: Sequence[str], lock: Lock
) -> Follower:
    try:
        settings = Settings.read(trainer.layout)
        if rate:
            settings = replace(settings, select=replace(settings.select, rate=rate))
        if isinstance(trainer, Described):
            profile = trainer.furnish(request)
        else:
            profile = furnish(trainer, request)
    except BaseException:
        lock.withdraw()
        raise
    loop = Loop(Run(trainer), settings, log_to)
    if rate:
        loop.store_settings()
    return Follower(loop, profile, wait=math.inf)
