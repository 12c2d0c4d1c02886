"""Everything that comes before `sockeye.train` starts under the hook."""

import inspect
import json
import logging
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from fluinad_monitor.decisions.stopping import stop_reason
from fluinad_monitor.errors import FluinadError, printable, public
from fluinad_monitor.evaluation.evaluation_set import PROBES
from fluinad_monitor.formats import Stored, fields_of
from fluinad_monitor.judges.own_judge import name_of
from fluinad_monitor.monitor.setup import Request, Setup
from fluinad_monitor.options import OwnJudge, StopPolicy, TrainOptions
from fluinad_monitor.outputs.board import FIRST_SCREEN
from fluinad_monitor.readers.training_text import TooLittleTextError
from fluinad_monitor.run.evaluation_sets import set_file
from fluinad_monitor.run.history import History
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.lock import Lock
from fluinad_monitor.run.settings import GivenPolicies, Settings
from fluinad_monitor.run.weights import Weights
from fluinad_monitor.standard_streams import fill_closed_streams
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers.after_training import after_training
from fluinad_monitor.trainers.command import segmenter_of
from fluinad_monitor.trainers.sockeye.preflight import (
    hook_command,
    hook_environment,
    preflight,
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
    """The command line, environment variables and run-folder lock for starting Sockeye."""

    command: list[str]
    environment: dict[str, str] = field(default_factory=os.environ.copy)
    lock: Lock | None = None

    @property
    def descriptors(self) -> list[int]:
        """The file descriptors that the trainer must inherit, so that it holds the run's lock."""
        return [self.lock.descriptor] if self.lock and self.lock.descriptor is not None else []


@public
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
    """Set a run up for monitoring, and return the command that starts Sockeye's training.

    It checks Sockeye's arguments, locks the run's folder and fits the profile.

    Returns None if a stopping rule has already ended this run.
    """
    request = Request(**fields_of(options), segmenter=segmenter_of(options.segment))
    policies = GivenPolicies(options.stop, options.select)
    _by_name(options.fit.own_judge)
    python = os.fspath(options.python or sys.executable)
    plain = Launch([python, "-m", "sockeye.train", *sockeye_args])
    start = preflight(python, sockeye_args)
    if not start or start.arguments["dry_run"]:
        return plain
    refuse_unmonitorable(start, options.dev_sets)
    arguments = start.arguments
    sockeye = Sockeye(Layout(arguments["output"]), arguments)
    resuming = not arguments["overwrite_output"] and sockeye.folder.state.exists()
    if _is_finished_model(sockeye, arguments):
        return plain  # Sockeye refuses to train over that, in its own words.
    # Every rank gets the same, since rank 0 stores these only once all have joined the training.
    settings = policies.for_run(sockeye.layout, resuming=resuming)
    if resuming and _has_stopped(sockeye, settings.stop, lag=int(start.generation == 1)):
        return None

    spec: Stored = {"stopping": bool(settings.stop.rules)}
    if arguments.get("dist") and os.environ.get("RANK", "0") != "0":
        return Launch(hook_command(python, sockeye_args), hook_environment(spec))
    sample = arguments["decode_and_evaluate"]
    request = replace(request, resuming=resuming, sample=sample, settings=settings)
    lock = Lock(sockeye.layout)
    try:
        spec |= _stage(sockeye, arguments, request, lock)
    except BaseException as error:
        lock.withdraw()
        is_relied_on = settings.stop.rules or arguments["optimized_metric"] == "fi-guarded"
        if is_relied_on or not isinstance(error, TooLittleTextError):
            raise
        log.warning(
            f"Sockeye will train without the monitor: {error}. To monitor this run, make a profile "
            "from more text with `fluinad fit`, and give it as --profile"
        )
        return plain
    spec |= {"timeout": options.timeout, **_scorer_process(sockeye.layout, options, settings)}
    spec["next_step"] = printable(after_training(sockeye.layout, options).advice)
    tensorboard = shlex.join(["tensorboard", "--logdir", arguments["output"]])
    log.info(f"to see the error rates as curves, run `{tensorboard}` and open {FIRST_SCREEN}")
    return Launch(hook_command(python, sockeye_args), hook_environment(spec), lock)


def _is_finished_model(sockeye: Sockeye, arguments: Stored) -> bool:
    folder = sockeye.folder
    return folder.best.exists() and not (folder.state.exists() or arguments["overwrite_output"])


def _has_stopped(sockeye: Sockeye, policy: StopPolicy, lag: int) -> bool:
    """Whether a stopping rule ended this run, so that a job that is restarted must not train on.

    Every rank must answer alike, so this reads nothing that rank 0 writes before training.
    """
    saved = sockeye.folder.saved_checkpoint()
    if saved is None or not policy.rules:
        return False
    records = [r for r in History(sockeye.layout).records if r.checkpoint <= saved - lag]
    if not (records and records[-1].stop and records[-1].checkpoint == saved - lag):
        return False
    reason = stop_reason(records, policy)
    if reason:
        log.info(
            f"nothing is trained, because this run ended at checkpoint {saved - lag} by a --stop "
            f"rule ({reason}); to train on, give --stop none"
        )
    return bool(reason)


def _stage(sockeye: Sockeye, arguments: Stored, request: Request, lock: Lock) -> Stored:
    """Stage all that the scorer will read. The hook moves it in once Sockeye accepts the run."""
    layout, resuming, setup = sockeye.layout, request.resuming, Setup(sockeye, request)
    moves = setup.moves(overwriting=arguments["overwrite_output"])
    moves += [(layout.model_dir / name, None) for name in _HALF_SAVED_STATES]
    undoing = sockeye.best_link.undoing(Weights(sockeye).is_scored) if resuming else []
    if undoing:
        log.info(
            "params.best will point at Sockeye's own choice again, in place of that of `fluinad "
            "select --apply`, because training reloads from it"
        )
        moves = undoing + moves
    further = list(setup.further)
    if setup.probes and not setup.probes.appended:
        further.append(PROBES)
    return {
        "lock": lock.descriptor,
        "folder": layout.root,
        "moves": moves,
        "staged": layout.root if lock.created else setup.staged.root,
        "weights": layout.weights,
        "reloads": layout.reloads,
        "baseline": bool(arguments["params"]) and not resuming,
        "dev_sets": [set_file(layout, name) for name in further],
    }


def _by_name(judge: OwnJudge | None) -> Stored | None:
    """The judge as data for the scorer, which is another process and imports a function itself."""
    if not judge:
        return None
    if isinstance(judge.judge, str):
        return asdict(judge)
    name = name_of(judge.judge)
    if name.startswith("__main__:") or "<" in name or not inspect.isfunction(judge.judge):
        raise FluinadError(
            "under Sockeye, a judge must be a function at the top of a module other than your "
            "main script, because another process has to import it"
        )
    return {"judge": name}


def _scorer_process(layout: Layout, options: TrainOptions, settings: Settings) -> Stored:
    spec = {
        "model_dir": str(layout.model_dir),
        "settings": asdict(settings),
        "device": options.device,
        "log_to": options.log_to,
    }
    environment = dict.fromkeys(_THREAD_VARIABLES, "1")
    # Any user of the machine can read a command line, and a judge's URL may hold a token.
    environment["FLUINAD_SCORER_JUDGE"] = json.dumps(_by_name(options.fit.own_judge))
    if options.device == "cpu":
        environment["CUDA_VISIBLE_DEVICES"] = ""
    command = [sys.executable, "-m", f"{__package__}.service", json.dumps(spec)]
    return {"scorer": command, "scorer_environment": environment}
