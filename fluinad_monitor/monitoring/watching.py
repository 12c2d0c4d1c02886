"""Following a Sockeye run that was started without the monitor."""

import logging
import os
import time
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.history.layout import Layout, Lock
from fluinad_monitor.history.settings import Settings
from fluinad_monitor.history.sockeye_folder import SockeyeFolder
from fluinad_monitor.monitoring.follower import Follower
from fluinad_monitor.monitoring.run_profile import ProfileRequest, furnish_run
from fluinad_monitor.options import FitOptions, check_range
from fluinad_monitor.scoring.result import Result
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.lines import Paths

log = logging.getLogger(__name__)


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
) -> dict[int, Result]:
    """Score a run's decode files until it finishes, or with `once` those that are there now."""
    check_range("interval", interval, 0.01)
    request = ProfileRequest(profile, recalibrate, references, options or FitOptions(), device)
    layout = Layout(Path(model_dir))
    sockeye = SockeyeFolder(layout.model_dir)
    if not sockeye.path.is_dir():
        raise FluinadError(f"{model_dir}: there is no such model folder")
    if not (once or sockeye.outputs() or sockeye.is_finished()):
        log.info(f"waiting for the first decode in {model_dir}")
    while not sockeye.outputs():
        if once or sockeye.is_finished():
            raise FluinadError(
                f"{model_dir} has no decode files: the run has no checkpoint yet, or was started "
                "with --decode-and-evaluate 0"
            )
        time.sleep(interval)
    with Lock.take(layout):
        follower = _follower(layout, request)
        if not (once or sockeye.is_finished()):
            log.info("watching until Sockeye's log says that training has finished, or Ctrl-C")
        while True:
            last_pass = once or sockeye.is_finished()
            follower.forget_rewritten()
            if not follower.catch_up(live=not last_pass):
                raise FluinadError(
                    f"cannot write to {layout.root}; watch again once that is mended"
                )
            follower.recorder.show()
            follower.keep_contenders()
            if last_pass:
                break
            time.sleep(interval)
            if not layout.profile.exists():
                raise FluinadError(f"{model_dir} was emptied for a new run; start watching again")
    if not (records := follower.recorder.history.records):
        raise FluinadError(f"no checkpoint of {model_dir} could be scored")
    return {record.checkpoint: record.result for record in records}


def _follower(layout: Layout, request: ProfileRequest) -> Follower:
    sockeye = SockeyeFolder(layout.model_dir)
    arguments = sockeye.arguments()
    validation = arguments.get("validation_source", ""), arguments.get("validation_target", "")
    if not all(map(os.path.isfile, validation)):
        validation = sockeye.source, sockeye.reference
    profile = furnish_run(layout, request, arguments, validation, resuming=True)
    return Follower(layout, profile, Settings.read(layout))
