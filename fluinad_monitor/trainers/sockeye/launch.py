"""Everything that comes before `sockeye.train` starts under the hook."""

import json
import logging
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from fluinad_monitor.errors import naming_file_errors
from fluinad_monitor.monitor.dev_sets import StoredDevSet
from fluinad_monitor.monitor.furnishing import Furnishing, ProfileRequest
from fluinad_monitor.options import StopPolicy, TrainOptions
from fluinad_monitor.outputs.board import FIRST_SCREEN
from fluinad_monitor.outputs.tracking import tracker_names
from fluinad_monitor.runs.history import History
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.lock import Lock
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.runs.stopping import stop_reason
from fluinad_monitor.runs.weights import Weights
from fluinad_monitor.standard_streams import fill_closed_streams
from fluinad_monitor.storage import Move, StrPath, remove
from fluinad_monitor.text.training_text import TooLittleTextError
from fluinad_monitor.trainers.sockeye.params import RELOADS
from fluinad_monitor.trainers.sockeye.probe import (
    hook_command,
    hook_environment,
    probe,
    refuse_unmonitorable,
)
from fluinad_monitor.trainers.sockeye.trainer import Sockeye

log = logging.getLogger(__name__)

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "RAYON_NUM_THREADS",
)
# What a kill leaves while the state is being saved. Sockeye's next save fails on either.
_HALF_SAVED_STATES = ("tmp.training_state", "delete.training_state")


@dataclass(frozen=True)
class Launch:
    command: list[str]
    environment: dict[str, str] = field(default_factory=os.environ.copy)
    lock: Lock | None = None

    @property
    def descriptors(self) -> list[int]:
        """What the trainer must inherit."""
        return [self.lock.descriptor] if self.lock and self.lock.descriptor is not None else []


@naming_file_errors()
def train(sockeye_args: Sequence[StrPath], options: TrainOptions | None = None) -> int:
    """Run `sockeye.train` with these arguments under the monitor, and return its exit status."""
    fill_closed_streams()
    launch = prepare(list(map(str, sockeye_args)), options or TrainOptions())
    if not launch:
        return 0
    try:
        done = subprocess.run(launch.command, env=launch.environment, pass_fds=launch.descriptors)
        return done.returncode
    finally:
        if launch.lock:
            launch.lock.release()


def prepare(sockeye_args: list[str], options: TrainOptions) -> Launch | None:
    """Check, fit and lock. None if a stopping rule has already ended this run."""
    request = ProfileRequest(
        options.profile, options.recalibrate, options.references, options.fit, options.device
    )
    settings = Settings(options.stop, options.select)
    tracker_names(options.log_to)
    python = os.fspath(options.python or sys.executable)
    plain = Launch([python, "-m", "sockeye.train", *sockeye_args])
    start = probe(python, sockeye_args)
    if not start or start.arguments["dry_run"]:
        return plain
    refuse_unmonitorable(start, options.dev_sets)
    arguments = start.arguments
    sockeye = Sockeye(Layout(arguments["output"]), arguments)
    resuming = not arguments["overwrite_output"] and sockeye.folder.state.exists()
    if not (resuming or arguments["overwrite_output"]) and sockeye.folder.best.exists():
        return plain  # Sockeye refuses to train over a finished model, in its own words.
    if resuming and _has_stopped(sockeye, options.stop, lag=int(start.generation == 1)):
        return None

    spec: dict[str, Any] = {"stopping": bool(options.stop.rules)}
    if arguments.get("dist") and os.environ.get("RANK", "0") != "0":
        return Launch(hook_command(python, sockeye_args), hook_environment(spec))
    lock = Lock(sockeye.layout)
    try:
        spec |= _furnish(sockeye, arguments, request, options, lock, resuming=resuming)
    except BaseException as error:
        lock.withdraw()
        is_relied_on = options.stop.rules or arguments["optimized_metric"] == "fi-guarded"
        if is_relied_on or not isinstance(error, TooLittleTextError):
            raise
        log.warning(f"Sockeye will train without the monitor: {error}. Give --profile to have it")
        return plain
    spec |= {
        "timeout": options.timeout,
        **_scorer_process(sockeye.layout, settings, options),
    }
    tensorboard = shlex.join(["tensorboard", "--logdir", arguments["output"]])
    log.info(f"for the curves, run `{tensorboard}` and open {FIRST_SCREEN}")
    return Launch(hook_command(python, sockeye_args), hook_environment(spec), lock)


def _has_stopped(sockeye: Sockeye, policy: StopPolicy, lag: int) -> bool:
    """So that a job that is started again, by a scheduler for one, does not train past its stop.

    Every rank must answer alike, so this reads nothing that rank 0 writes before training.
    """
    saved = sockeye.folder.saved_checkpoint()
    if saved is None or not policy.rules:
        return False
    records = [r for r in History(sockeye.layout).records if r.checkpoint <= saved - lag]
    if not (records and records[-1].stop and records[-1].checkpoint == saved - lag):
        return False
    if reason := stop_reason(records, policy):
        log.info(f"this run ended at checkpoint {saved - lag} ({reason}); drop --stop to train on")
    return bool(reason)


def _furnish(
    sockeye: Sockeye,
    arguments: dict[str, Any],
    request: ProfileRequest,
    options: TrainOptions,
    lock: Lock,
    *,
    resuming: bool,
) -> dict[str, Any]:
    """Stage all that the scorer will read. The hook moves it in once Sockeye accepts the run."""
    layout, furnishing = sockeye.layout, Furnishing(sockeye, resuming=resuming)
    names = furnishing.dev_set_names(options.dev_sets)
    Settings(options.stop, options.select).check_dev_sets(names)
    try:
        profile = furnishing.prepare(request)
        furnishing.add_dev_sets(options.dev_sets, profile, arguments["decode_and_evaluate"])
        moves: list[Move] = furnishing.moves(overwriting=arguments["overwrite_output"])
    except BaseException:
        remove(furnishing.staged.root)
        raise
    moves += [(layout.model_dir / name, None) for name in _HALF_SAVED_STATES]
    if resuming and (undoing := sockeye.best_link.undoing(Weights(sockeye).is_scored)):
        log.info("params.best will be Sockeye's own again, because training reloads from it")
        moves = undoing + moves
    return {
        "lock": lock.descriptor,
        "folder": layout.root,
        "moves": moves,
        "staged": layout.root if lock.created else furnishing.staged.root,
        "weights": layout.weights,
        "reloads": layout.root / RELOADS,
        "baseline": bool(arguments["params"]) and not resuming,
        "dev_sets": [StoredDevSet(layout.dev_sets / name).file for name in names],
    }


def _scorer_process(layout: Layout, settings: Settings, options: TrainOptions) -> dict[str, Any]:
    spec = {
        "model_dir": str(layout.model_dir),
        "settings": asdict(settings),
        "device": options.device,
        "log_to": options.log_to,
    }
    environment = dict.fromkeys(_THREAD_VARIABLES, "1")
    if options.device == "cpu":
        environment["CUDA_VISIBLE_DEVICES"] = ""
    command = [sys.executable, "-m", f"{__package__}.service", json.dumps(spec)]
    return {"scorer": command, "scorer_environment": environment}
