"""Where the monitor keeps things in a model folder."""

import os
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from fluinad_monitor.destinations import HIDDEN, RUN_FOLDER, RUN_FOLDERS, RUN_HISTORY, RUN_LOCK
from fluinad_monitor.storage import StrPath


class Layout:
    """The paths of the files that the monitor keeps in a run's model folder.

    With `root`, the same files in another folder: one that is being prepared, or set aside. In a
    `hidden` layout, each name at the top of the model folder starts with an underscore.
    """

    def __init__(
        self, model_dir: StrPath, root: Path | None = None, *, hidden: bool = False
    ) -> None:
        self.model_dir = Path(model_dir).absolute()  # The program may change its directory.
        self.is_hidden = hidden or _is_hidden(self.model_dir)
        self.root = root or self.top(RUN_FOLDER)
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
        self.choice = self.root / "choice.json"
        self.decodes = self.root / "decodes"
        self.mixture = self.root / "mixture"  # What an earlier release left there after a kill.
        self.explanation = self.root / "explanation.json"
        self.reviews = self.root / "reviews.json"
        self.trackers = self.root / "trackers"
        self.dev_sets = self.root / "dev"
        self.probes = self.root / "probes"
        # For a trainer whose folder does not say how its run was made.
        self.description = self.root / "trainer.json"
        self.dev_text = self.root / "dev.source", self.root / "dev.reference"
        self.sample = self.root / "sample.json"
        self.fingerprints = self.root / "fingerprints.npz"
        # Where an earlier release kept the sample itself. It is moved out when the run is opened.
        self.training_text = self.root / "training.source", self.root / "training.target"
        self.rescored = self.root / "rescored"  # Histories from before the dev text was corrected.
        self.outputs = self.root / "outputs"
        self.parent = self.root / "parent"
        self.parent_checksum = self.root / "parent.json"
        self.prompting = self.root / "fluinad_prompting.json"
        self.reloads = self.root / "reloads.json"
        self.wandb = self.root / "wandb"
        self.discarded = self.root / "discarded"
        self.events = self.top("tensorboard") / "fluinad"
        self.fi_best = self.model_dir / "params.fi_best"

    @property
    def own(self) -> list[Path]:
        """All that the monitor may write in `root`. Anything else there is the user's."""
        named = (*vars(self).values(), *self.dev_text, *self.training_text)
        return [path for path in named if isinstance(path, Path) and path.parent == self.root]

    def top(self, name: str) -> Path:
        """Give the path of a file or folder of ours that stands directly in the model folder."""
        return self.model_dir / (HIDDEN + name if self.is_hidden else name)

    def find(self, stored: str) -> Path:
        """Resolve a path that the run has stored, which may date from before it was hidden."""
        first, _, rest = stored.partition("/")
        return self.root / rest if first in RUN_FOLDERS else self.model_dir / stored

    def aside(self) -> "Layout":
        """Give a new place for files that would otherwise be lost. Nothing ever deletes it."""
        now = time.strftime("%Y%m%d-%H%M%S")
        folders = (self.discarded / f"{now}-{number}" for number in count(1))
        return Layout(self.model_dir, next(f for f in folders if not f.exists()))


def link_plain_name(folder: Path) -> None:
    """Make a symbolic link to a folder such as `_fluinad`, named without the underscore.

    So `output/fluinad/profile` still works.

    Nothing happens on a file system that has no links.
    """
    with suppress(OSError):
        folder.with_name(folder.name.removeprefix(HIDDEN)).symlink_to(folder.name)


def _is_hidden(model_dir: Path) -> bool:
    plain, hidden = (model_dir / name for name in RUN_FOLDERS)
    if os.path.islink(plain):
        return os.readlink(plain) == hidden.name
    return os.path.isdir(hidden) and not os.path.isdir(plain)
