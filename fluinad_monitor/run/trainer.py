"""What the monitor may ask about a toolkit's model folder."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.readers.lines import TrainerFile, read_lines, text_lines
from fluinad_monitor.readers.reading import Reader
from fluinad_monitor.run.adapting import StartingPoint, TrainingPlan, TrainingRecipe
from fluinad_monitor.run.backend import Backend, CopyingBackend
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.fingerprints import fingerprint
from fluinad_monitor.text.translation import Limits

Texts = tuple[StrPath, StrPath]  # A source file and its target or reference file.
DevTexts = tuple[StrPath | None, StrPath]  # A dev set may do without its source.


@dataclass(frozen=True)
class Saved:
    """The path of a training step's fully saved weights, and any doubt that they are that step's.

    As far as anyone knows, they are the weights behind the step's translations.
    """

    path: Path
    doubt: str | None = None  # What is not known about that, as a sentence.


@dataclass(frozen=True)
class Mismatch:
    """Evidence that a training step translated other text than the current dev set."""

    evidence: str
    is_certain: bool


class Trainer(ABC):
    """The interface for finding dev translations, weights and text in a toolkit's run folder.

    A toolkit answers the abstract methods. The others follow from those, and it overrides
    one only where it knows better.
    """

    name = "the trainer"
    larger_sample = "use a larger dev set"  # The advice for a dev set that is too small.
    without_training_text = "build a profile with `fluinad fit` and pass it as --profile"

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    @abstractmethod
    def recognises_folder(self) -> bool:
        """Whether the model folder is this toolkit's."""

    @abstractmethod
    def outputs(self) -> dict[int, Path]:
        """Each step's file of translations of the dev set, finished or not, in step order."""

    @abstractmethod
    def decoded_text(self) -> DevTexts:
        """The source and reference files that the trainer's translations line up with."""

    @abstractmethod
    def training_text(self) -> Texts | None:
        """The source and target files that the run trains on, if the folder names them."""

    @abstractmethod
    def weights_path(self, step: int) -> Path | None:
        """The file or folder in which the toolkit saves a step's weights."""

    @abstractmethod
    def parent_weights(self) -> Path | None:
        """The weights that the run was told to start from, which may have been deleted since."""

    @abstractmethod
    def best_step(self) -> int | None:
        """The step that the toolkit itself holds to be the best."""

    @abstractmethod
    def backend(self, options: ModelOptions) -> Backend:
        """What writes and loads this toolkit's model folders."""

    def decoded_factors(self) -> list[Path]:
        """The files of source factors that go with `decoded_text`."""
        return []

    def validation_text(self) -> DevTexts:
        """The user's own dev files, of which the decoded text may be a sample."""
        return self.decoded_text()

    def validation_factors(self) -> list[Path]:
        """The files of source factors that go with `validation_text`."""
        return self.decoded_factors()

    def training_factors(self) -> list[Path] | None:
        """The source factors of `training_text`. None if its target has factors too."""
        return []

    def dev_lines(self, decoded: Sequence[Sequence[str]]) -> Sequence[int | None]:
        """Where each decoded source and reference stands in the user's own dev set, from 1."""
        return range(1, len(decoded) + 1)

    def seen_in_training(self, sources: Sequence[str]) -> list[bool] | None:
        """Whether each of these plain sentences is a source in the training text.

        None if that text cannot be read any more.
        """
        wanted = list(map(fingerprint, sources))
        try:
            files = self.training_text()
            if not files:
                return None
            lines = Reader().text(read_lines(TrainerFile(files[0], warned=True)))
            seen = set(wanted).intersection(map(fingerprint, lines))
        except FluinadError:
            return None
        return [key in seen for key in wanted]

    def saved_weights(self, steps: Collection[int]) -> dict[int, Saved]:
        """Find the saved weights of each of these steps, leaving out a step that has none."""
        paths = {step: self.weights_path(step) for step in steps}
        return {step: Saved(path) for step, path in paths.items() if path and path.exists()}

    def kept_name(self, step: int, weights: Path) -> str:
        """What the monitor's copy of these weights is called."""
        return f"{step:05d}-{weights.name}"

    def parent_origin(self) -> Path | None:
        """Where the parent came from, which may be the folder of an earlier round of training."""
        return self.parent_weights()

    def own_model(self) -> Path:
        """The model folder that the plain toolkit would take this folder to mean."""
        return self.layout.model_dir

    def limits(self) -> Limits:
        """The limits of length and vocabulary of the model that is being trained."""
        return Limits()

    def starting_point(self) -> StartingPoint | None:
        """The model that this start is about to train, if the monitor is there to see it begin."""
        return None

    def recipe(self, plan: TrainingPlan) -> TrainingRecipe | None:
        """Say how to train a model of this run further. None if only the user has that command."""
        return None

    def for_writing(self) -> "Trainer":
        """Give this run as it should be written to, after moving its files if they must move."""
        return self


class OwnLoop(Trainer):
    """The `Trainer` for a user's own training loop, whose folder has no toolkit's files.

    It holds only what `Monitor` was given.
    """

    def recognises_folder(self) -> bool:
        return True

    def outputs(self) -> dict[int, Path]:
        return {}

    def decoded_text(self) -> DevTexts:
        raise FluinadError(f"{self.layout.model_dir} holds no trainer's translations")

    def training_text(self) -> None:
        return None

    def weights_path(self, step: int) -> None:
        return None

    def parent_weights(self) -> None:
        return None

    def best_step(self) -> None:
        return None

    def backend(self, options: ModelOptions) -> Backend:
        return CopyingBackend()


class PolledTrainer(Trainer):
    """A `Trainer` for a toolkit that runs on its own, while the monitor polls its output files."""

    @abstractmethod
    def has_ended(self) -> bool:
        """Whether no more translations will come. It is asked again and again."""

    def read_output(self, step: int, file: Path) -> list[str]:
        """The lines of a step's translations, or none if the toolkit is still writing them."""
        return finished_lines(file)

    def mismatch(self, step: int, lines: Sequence[str]) -> Mismatch | None:
        """What the toolkit's own score of these translations shows, if it keeps one."""
        return None

    def missing_outputs(self) -> list[int]:
        """The steps that should have translations already, and have none."""
        return []


class StagingTrainer(Trainer):
    """A toolkit that hands us its dev set whenever training starts, to be stored with the run."""

    @abstractmethod
    def has_other_dev_set(self) -> bool:
        """Whether this start brings other text than the run has stored."""

    @abstractmethod
    def stage(self, staged: Layout, *, resuming: bool) -> Texts | None:
        """Write what this start adds to the run. Returns the training text, if that is part."""


def finished_lines(file: Path) -> list[str]:
    """Read a file's lines, or return an empty list if the file does not end with a newline."""
    lines = list(text_lines(file, "utf-8-sig", "replace"))
    if not (lines and lines[-1].endswith("\n")):
        return []
    return [line.rstrip("\r\n") for line in lines]
