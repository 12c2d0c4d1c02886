"""Following a run that was started without the monitor."""

import logging
import math
import time
from dataclasses import replace

from fluinad_monitor.errors import FluinadError, naming_file_errors
from fluinad_monitor.monitor.follower import Follower
from fluinad_monitor.monitor.furnishing import Furnishing, ProfileRequest
from fluinad_monitor.monitor.loop import Loop
from fluinad_monitor.options import FitOptions, check_range
from fluinad_monitor.runs.lock import Lock
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.runs.trainer import Trainer
from fluinad_monitor.scoring.result import Result
from fluinad_monitor.storage import StrPath, carry_out, remove
from fluinad_monitor.text.lines import Paths
from fluinad_monitor.trainers import trainer_of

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
) -> dict[int, Result]:
    """Score a run's decode files until it ends, or with `once` those that are there now.

    `rate` becomes the error rate that the run's weights are kept and selected by.
    """
    check_range("interval", interval, 0.01)
    request = ProfileRequest(profile, recalibrate, references, options or FitOptions(), device)
    trainer = _await_first_output(model_dir, once, interval)
    layout = trainer.layout
    with Lock(layout) as lock:
        follower = _follower(trainer, request, rate, lock)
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


def _await_first_output(model_dir: StrPath, once: bool, interval: float) -> Trainer:
    trainer = trainer_of(model_dir)
    if not (once or trainer.outputs()):
        log.info(f"waiting for the first decode in {model_dir}")
    while not trainer.outputs():
        if (once or trainer.has_ended()) and not trainer.outputs():
            raise FluinadError(
                f"{model_dir} has no decode files: the run has no checkpoint yet, or was started "
                "without decoding its validation set"
            )
        time.sleep(interval)
        if type(trainer) is Trainer:  # No toolkit had written anything yet.
            trainer = trainer_of(model_dir)
    return trainer


def _follower(trainer: Trainer, request: ProfileRequest, rate: str | None, lock: Lock) -> Follower:
    furnishing = Furnishing(trainer, resuming=True)
    try:
        settings = Settings.read(trainer.layout)
        if rate:
            settings = replace(settings, select=replace(settings.select, rate=rate))
        profile = furnishing.prepare(request)
    except BaseException:
        remove(furnishing.staged.root)
        lock.withdraw()
        raise
    carry_out(furnishing.moves())
    loop = Loop(Run(trainer), settings)
    if rate:
        loop.store_settings()
    return Follower(loop, profile, wait=math.inf)
