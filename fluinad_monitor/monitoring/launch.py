"""Everything that comes before `sockeye.train` starts under the hook."""

import logging
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson

from fluinad_monitor.errors import describe
from fluinad_monitor.history.layout import Layout, Lock
from fluinad_monitor.history.settings import Settings
from fluinad_monitor.history.sockeye_folder import SockeyeFolder
from fluinad_monitor.history.store import History
from fluinad_monitor.history.weights import restore_weights
from fluinad_monitor.monitoring.dev_sets import StoredDevSet
from fluinad_monitor.monitoring.probe import (
    Trainer,
    hook_command,
    hook_environment,
    probe,
    refuse_unmonitorable,
)
from fluinad_monitor.monitoring.run_profile import ProfileRequest, furnish_run
from fluinad_monitor.options import StopPolicy, TrainOptions
from fluinad_monitor.outputs.board import FIRST_SCREEN
from fluinad_monitor.policies.stopping import stop_reason
from fluinad_monitor.storage import StrPath

log = logging.getLogger(__name__)

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "RAYON_NUM_THREADS",
)


@dataclass(frozen=True)
class Launch:
    command: list[str]
    environment: dict[str, str] = field(default_factory=os.environ.copy)
    lock: Lock = field(default_factory=lambda: Lock(None))


def train(sockeye_args: Sequence[StrPath], options: TrainOptions | None = None) -> int:
    """Run `sockeye.train` with these arguments under the monitor, and return its exit status."""
    launch = prepare(list(map(str, sockeye_args)), options or TrainOptions())
    if not launch:
        return 0
    held = [] if launch.lock.descriptor is None else [launch.lock.descriptor]
    try:
        return subprocess.run(launch.command, env=launch.environment, pass_fds=held).returncode
    finally:
        launch.lock.release()


def prepare(sockeye_args: list[str], options: TrainOptions) -> Launch | None:
    """Check, fit and lock. None if a stopping rule has already ended this run."""
    request = ProfileRequest(
        options.profile, options.recalibrate, options.references, options.fit, options.device
    )
    python = os.fspath(options.python or sys.executable)
    plain = Launch([python, "-m", "sockeye.train", *sockeye_args])
    trainer = probe(python, sockeye_args)
    if not trainer or trainer.arguments["dry_run"]:
        return plain
    refuse_unmonitorable(trainer, options.dev_sets)
    arguments = trainer.arguments
    layout = Layout(Path(arguments["output"]).absolute())
    sockeye = SockeyeFolder(layout.model_dir)
    resuming = not arguments["overwrite_output"] and (sockeye.path / "training_state").exists()
    if not (resuming or arguments["overwrite_output"]) and sockeye.best.exists():
        return plain  # Sockeye refuses to train over a finished model, in its own words.
    settings = Settings(options.stop, options.select)
    if resuming and _has_stopped(layout, options.stop, lag=int(trainer.generation == 1)):
        return None

    spec: dict[str, Any] = {"stopping": bool(options.stop.rules)}
    if arguments.get("dist") and os.environ.get("RANK", "0") != "0":
        return Launch(hook_command(python, sockeye_args), hook_environment(spec))
    lock = Lock.take(layout)
    try:
        _furnish(layout, trainer, request, options, resuming=resuming)
    except BaseException:
        lock.release()
        raise
    spec |= {
        "lock": lock.descriptor,
        "folder": str(layout.root),
        "weights": str(layout.weights),
        "baseline": bool(arguments["params"]) and not resuming,
        "dev_sets": [str(dev_set.file) for dev_set in StoredDevSet.all_in(layout)],
        "timeout": options.timeout,
        **_scorer_process(layout, settings, options.device),
    }
    tensorboard = shlex.join(["tensorboard", "--logdir", arguments["output"]])
    log.info(f"for the curves, run `{tensorboard}` and open {FIRST_SCREEN}")
    return Launch(hook_command(python, sockeye_args), hook_environment(spec), lock)


def _has_stopped(layout: Layout, policy: StopPolicy, lag: int) -> bool:
    """So that a job that is started again, by a scheduler for one, does not train past its stop.

    Every rank must answer alike, so this reads nothing that rank 0 writes before training.
    """
    saved = SockeyeFolder(layout.model_dir).saved_checkpoint()
    if saved is None or not policy.rules:
        return False
    history = History(layout)
    records = [record for record in history.records if record.checkpoint <= saved - lag]
    if not (records and records[-1].stop and records[-1].checkpoint == saved - lag):
        return False
    if reason := stop_reason(records, history.flags, policy):
        log.info(f"this run ended at checkpoint {saved - lag} ({reason}); drop --stop to train on")
    return bool(reason)


def _furnish(
    layout: Layout,
    trainer: Trainer,
    request: ProfileRequest,
    options: TrainOptions,
    *,
    resuming: bool,
) -> None:
    """Put in the model folder all that the scorer will read."""
    arguments = trainer.arguments
    settings = Settings(options.stop, options.select)
    stored = StoredDevSet.all_in(layout) if resuming else []
    settings.check_dev_sets([s.name for s in stored] + [s.name for s in options.dev_sets])
    validation = arguments["validation_source"], arguments["validation_target"]
    profile = furnish_run(layout, request, arguments, validation, resuming=resuming)
    for dev_set in options.dev_sets:
        folder = layout.dev_sets / dev_set.name
        StoredDevSet(folder).store(dev_set, profile, arguments["decode_and_evaluate"])
    if resuming and restore_weights(SockeyeFolder(layout.model_dir)):
        log.info("params.best is Sockeye's own again, because training reloads from it")
    try:
        settings.write(layout)
    except OSError as error:  # A run that could resume must not be held up by our folder.
        log.warning(f"cannot write {describe(error)}")


def _scorer_process(layout: Layout, settings: Settings, device: str) -> dict[str, Any]:
    spec = {"model_dir": str(layout.model_dir), "settings": settings.to_dict(), "device": device}
    environment = dict.fromkeys(_THREAD_VARIABLES, "1")
    if device == "cpu":
        environment["CUDA_VISIBLE_DEVICES"] = ""
    module = "fluinad_monitor.monitoring.service"
    command = [sys.executable, "-m", module, orjson.dumps(spec).decode()]
    return {"scorer": command, "scorer_environment": environment}
