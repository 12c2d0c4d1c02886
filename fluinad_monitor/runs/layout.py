"""Where the monitor keeps things in a model folder."""

import time
from itertools import count
from pathlib import Path

from fluinad_monitor.destinations import RUN_FOLDER, RUN_HISTORY, RUN_LOCK
from fluinad_monitor.storage import StrPath


class Layout:
    """With `root`, the same files in another folder: one that is being prepared, or set aside."""

    def __init__(self, model_dir: StrPath, root: Path | None = None) -> None:
        self.model_dir = Path(model_dir).absolute()  # The program may change its directory.
        self.root = root or self.model_dir / RUN_FOLDER
        self.lock = self.root / RUN_LOCK
        self.profile = self.root / "profile"
        self.recipe = self.root / "profile.recipe"
        self.history = self.root / RUN_HISTORY
        self.settings = self.root / "run.json"
        self.references = self.root / "references.json"
        self.first_step = self.root / "first_step.json"
        self.segments = self.root / "segments"
        self.weights = self.root / "weights"
        self.checksums = self.root / "weights.json"
        self.judged = self.root / "judged.jsonl"
        self.blend = self.root / "blend.json"
        self.explanation = self.root / "explanation.json"
        self.trackers = self.root / "trackers"
        self.dev_sets = self.root / "dev"
        self.discarded = self.root / "discarded"
        self.events = self.model_dir / "tensorboard" / "fluinad"
        self.fi_best = self.model_dir / "params.fi_best"

    def aside(self) -> "Layout":
        """A new place for what would otherwise be lost. Nothing ever deletes it."""
        now = time.strftime("%Y%m%d-%H%M%S")
        folders = (self.discarded / f"{now}-{number}" for number in count(1))
        return Layout(self.model_dir, next(f for f in folders if not f.exists()))
