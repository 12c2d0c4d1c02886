"""Marian, which runs a script at each validation and reads one number from it."""

import logging
import math
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from fluinad_monitor.errors import FluinadError, naming_file_errors
from fluinad_monitor.monitor.follower import WAIT_FOR_JUDGE, Follower
from fluinad_monitor.monitor.furnishing import ProfileRequest
from fluinad_monitor.monitor.loop import Loop
from fluinad_monitor.options import FitOptions, SelectPolicy
from fluinad_monitor.outputs.tracking import tracker_names
from fluinad_monitor.runs.checksums import looks_whole
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.lock import Lock
from fluinad_monitor.runs.ranking import NEVER_USABLE, guarded_rate
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.runs.trainer import Saved
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.lines import Paths, TrainerFile, path_list, read_lines
from fluinad_monitor.trainers.described import Described, Description, inside

log = logging.getLogger(__name__)

_TEMPORARY_NAME = re.compile(r"marian\.\w{6}")
_CONFIG_END = ".npz.yml"
_WAIT_FOR_TRACKERS = 30
_BLEU_POINTS = 1e3  # Marian compares in single precision, which would lose a finer tie-break.


class Marian(Described):
    kind, name = "marian", "Marian"
    without_training_text = "name it with --source and --target, or give a --profile"

    def weights_path(self, step: int) -> Path | None:
        """With --overwrite there is only the latest, and its progress file says which that is."""
        for path in self.layout.model_dir.glob(f"*.iter{step}.npz"):
            return path
        for file in self.layout.model_dir.glob("*.npz.progress.yml"):
            if _read(file).get("batches") == str(step):
                return file.with_name(file.name.removesuffix(".progress.yml"))
        return None

    def saved_weights(self, steps: Collection[int]) -> dict[int, Saved]:
        return {n: one for n, one in super().saved_weights(steps).items() if looks_whole(one.path)}

    def kept_name(self, step: int, weights: Path) -> str:
        return f"model.iter{step}.npz"


def _read(path: Path) -> dict[str, Any]:
    with suppress(OSError, yaml.YAMLError, TypeError, ValueError):
        return dict(yaml.load(path.read_bytes(), yaml.BaseLoader))
    return {}


@naming_file_errors()
def marian(
    output: StrPath,
    model_dir: StrPath | None = None,
    *,
    references: Paths = None,
    src: StrPath | None = None,
    source: StrPath | None = None,
    target: StrPath | None = None,
    profile: StrPath | None = None,
    recalibrate: bool = False,
    options: FitOptions | None = None,
    policy: SelectPolicy | None = None,
    device: str = "cpu",
    log_to: Sequence[str] = (),
) -> float:
    """Record one validation output of Marian's, and return the score that Marian should maximise.

    That is 201 minus the error rate for a usable checkpoint, and for any other its chrF++.
    """
    is_temporary = _TEMPORARY_NAME.fullmatch(Path(output).name)
    if is_temporary and not model_dir:
        raise FluinadError("give Marian --valid-translation-output 'MODEL_DIR/valid.{U}.out'")
    layout, settings = (
        Layout(model_dir or Path(output).parent),
        Settings(select=policy or SelectPolicy()),
    )
    lines, names = list(read_lines(TrainerFile(output))), tracker_names(log_to)
    trainer, more = _start(layout, path_list(references), src, source, target)
    request = ProfileRequest(profile, recalibrate, more, options or FitOptions(), device)
    with Lock(layout):
        loaded = trainer.furnish(request)
        loop = Loop(Run(trainer), settings, names)
        loop.store_settings()
        # Marian can act only on a rate that is known by now.
        follower = Follower(
            loop, loaded, WAIT_FOR_JUDGE if settings.select.rate == "fi" else math.inf
        )
        numbers = [] if is_temporary else re.findall(r"[0-9]{1,18}", Path(output).name)
        step = int(numbers[-1]) if numbers else max(trainer.outputs(), default=0) + 1
        trainer.add_output(step, lines)
        try:
            record = follower.on_decode(step, may_stop=False)
        finally:
            follower.leave(_WAIT_FOR_TRACKERS)
    earlier = [other for other in loop.run.history.records if other.checkpoint < step]
    return NEVER_USABLE - guarded_rate([*earlier, record], settings.select, _BLEU_POINTS)


def _start(
    layout: Layout,
    references: list[StrPath],
    src: StrPath | None,
    source: StrPath | None,
    target: StrPath | None,
) -> tuple[Marian, list[StrPath]]:
    """The run, and its further references. Marian saves its options beside the model."""
    if bool(source) != bool(target):
        raise FluinadError("--source and --target go together")
    saved = next(map(_read, sorted(layout.model_dir.glob(f"*{_CONFIG_END}"))), {})
    valid, train = (saved.get(key) or [] for key in ("valid-sets", "train-sets"))
    if not references and len(valid) < 2:
        raise FluinadError(
            f"{layout.model_dir} has no *{_CONFIG_END} that names a source and a reference file; "
            "give --ref and --src, or have Marian save whenever it validates"
        )
    dev = (src, references[0]) if references else (src or valid[0], valid[-1])
    training = [source, target] if source and target else train[:1] + train[1:][-1:]
    files = [inside(file, layout) for file in training] if len(training) == 2 else None
    return Marian(layout, Description(training=files), dev), references[1:]
