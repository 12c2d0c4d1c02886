"""Any toolkit that writes its translations of the dev set to a file at each validation."""

import os
import statistics
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import psutil
import yaml

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.readers.lines import TrainerFile, read_lines
from fluinad_monitor.readers.wrappers import DUMP, unwrapped, wrapper_of
from fluinad_monitor.run.backend import Backend, CopyingBackend
from fluinad_monitor.run.checksums import looks_whole
from fluinad_monitor.run.evaluation_sets import read_decoded
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.trainer import PolledTrainer, Saved, finished_lines
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers.generic import STEP, Description, GenericTrainer, inside

# In seconds. A file or a folder that has been still for so long is no longer being written.
_STILL = 60
_BEFORE_A_SECOND_OUTPUT = 1800
_IN_VALIDATIONS = 3


class OutputFiles(GenericTrainer, PolledTrainer):
    """A training run of any toolkit, followed through the dev-set translations that it writes.

    `watch --outputs` names those files.
    """

    kind = "files"
    without_training_text = "name it with --source and --target, or give a --profile"

    @classmethod
    def start(
        cls,
        layout: Layout,
        outputs: StrPath,
        weights: StrPath | None,
        dev: tuple[StrPath | None, StrPath],
        training: Sequence[StrPath] | None,
        languages: Sequence[str] | None,
    ) -> "OutputFiles":
        """Open a run with the files that the user has named.

        Any that is not named is as it was at the last start, or as Joey NMT's config has it.
        """
        for flag, pattern in (("outputs", outputs), ("weights", weights)):
            if pattern and STEP not in os.fspath(pattern):
                raise FluinadError(
                    f"--{flag} needs {STEP} in place of the number in each file's name, as in "
                    f"DIR/{STEP}.hyps"
                )
        known = cls(layout).description if cls(layout).recognises_folder() else _from_joey(layout)
        description = Description(
            outputs=inside(outputs, layout),
            weights=inside(weights, layout) if weights else known.weights,
            training=[inside(file, layout) for file in training] if training else known.training,
            languages=languages if training else known.languages,
        )
        return cls(layout, description, dev)

    def read_output(self, step: int, file: Path) -> list[str]:
        lines = finished_lines(file)
        if not lines:
            if not self._is_finished_without_line_end(step, file):
                return []
            lines = list(read_lines(TrainerFile(file, warned=True)))
        # What has a line for each segment is unwrapped later, if it needs to be.
        wrapper = wrapper_of([line for line in lines if line.strip()])
        if not (wrapper and wrapper.name in ("n-best", "fairseq", DUMP)):
            return lines
        sentences = list(unwrapped(wrapper, lines, file))
        size = len(read_decoded(self)) if wrapper.name == DUMP else 0
        # A step that is validated again is added to the end of its dump.
        return sentences[-size:] if size and not len(sentences) % size else sentences

    def has_other_dev_set(self) -> bool:
        """Whether this start names another dev set. With a history, that is an error.

        The user names this dev set, so a change is a mistake, and not the trainer's own doing.
        """
        is_other = super().has_other_dev_set()
        if is_other and self.layout.history.exists():
            raise FluinadError(
                f"{self.layout.history} was scored with other sources or references, so new "
                "results would not compare; give the same --src and --ref as before, or move "
                f"{self.layout.root} away to start afresh"
            )
        return is_other

    def _is_finished_without_line_end(self, step: int, file: Path) -> bool:
        """Whether a file of translations is complete, although its last line has no end.

        Some toolkits do not end their last line, so this goes by what else they have done.
        """
        if time.time() - file.stat().st_mtime > _STILL:
            return True
        outputs = self.outputs()
        earlier = [other.read_bytes() for n, other in outputs.items() if n < step][-2:]
        is_habit = earlier and not any(text.endswith(b"\n") for text in earlier)
        return bool(is_habit or step < max(outputs))

    def has_ended(self) -> bool:
        if any(map(self._writes_here, psutil.process_iter())):
            return False
        times = sorted(file.stat().st_mtime for file in self.outputs().values())
        gaps = [later - earlier for earlier, later in pairwise(times)]
        patience = _IN_VALIDATIONS * statistics.median(gaps) if gaps else _BEFORE_A_SECOND_OUTPUT
        last = max(times, default=self.layout.model_dir.stat().st_mtime)
        return time.time() - last > max(patience, _STILL)

    def _writes_here(self, process: psutil.Process) -> bool:
        """Whether another process is writing a file in the model folder, such as a log."""
        with suppress(psutil.Error, OSError):
            if process != psutil.Process() and process not in psutil.Process().parents():
                written = (Path(file.path) for file in process.open_files() if file.mode != "r")
                return self.layout.model_dir.resolve() in (file.parent for file in written)
        return False

    def weights_path(self, step: int) -> Path | None:
        pattern = self.description.weights
        return self.path(pattern, step) if pattern else None

    def best_step(self) -> None:
        return None

    def backend(self, options: ModelOptions) -> Backend:
        return CopyingBackend()

    def saved_weights(self, steps: Collection[int]) -> dict[int, Saved]:
        def is_whole(path: Path) -> bool:
            changes = (file.stat().st_mtime for file in (path, *path.rglob("*")))
            return time.time() - max(changes) > _STILL if path.is_dir() else looks_whole(path)

        return {
            step: saved
            for step, saved in super().saved_weights(steps).items()
            if is_whole(saved.path)
        }


def _from_joey(layout: Layout) -> Description:
    """The run's files, as the config that Joey NMT copies into its model folder names them."""
    with suppress(OSError, yaml.YAMLError, LookupError, TypeError):
        data = yaml.load((layout.model_dir / "config.yaml").read_bytes(), yaml.BaseLoader)["data"]
        files = (f"{data['train']}.{data[side]['lang']}" for side in ("src", "trg"))
        return Description(weights=f"{STEP}.ckpt", training=[inside(f, layout) for f in files])
    return Description()
