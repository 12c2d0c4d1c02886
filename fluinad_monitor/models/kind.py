"""What each kind of model declares, and a profile's models once they are loaded."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from fluinad_monitor.formats import Stored
from fluinad_monitor.models.slow import SlowModel
from fluinad_monitor.options import FitOptions
from fluinad_monitor.readers.training_text import TrainingText
from fluinad_monitor.text.pipeline import Pipeline

T = TypeVar("T")


@dataclass(frozen=True)
class Fitting:
    """The training text, options, output folder and device for fitting a scoring model."""

    text: TrainingText
    options: FitOptions
    folder: Path
    device: str
    origin: dict[str, Any] = field(default_factory=dict)  # Notes for people on how it was made.


@dataclass(frozen=True, eq=False)
class ModelKind(Generic[T]):
    """How to fit, load and identify one kind of scoring model, such as the language model."""

    name: str  # Its files' names start with this.
    stage: str  # What the progress bar calls fitting it.
    # The model, and the settings that the profile stores for it and gives back to `load`.
    fit: Callable[[Fitting], tuple[T, Stored]]
    # From the folder, the settings and the device. None for a model that is not stored.
    load: Callable[[Path, Stored, str], T | None]
    wanted: Callable[[Fitting], object] = lambda fitting: True
    # The user's own models are read before the slow work, so that a bad file fails at once.
    supplied: Callable[[FitOptions], object] = lambda options: False
    # Its part of the signature, from its settings and a function that digests files by prefix.
    # By default, a digest of its own files.
    signature: Callable[[Stored, Callable[..., str]], str | None] | None = None


@dataclass(frozen=True)
class Models:
    """A scoring profile's loaded models, such as its language model, and its tokenisers."""

    pipeline: Pipeline
    source_pipeline: Pipeline
    fm_form: str
    loaded: Mapping[str, object]

    def __contains__(self, kind: ModelKind[Any]) -> bool:
        return kind.name in self.loaded

    def __getitem__(self, kind: ModelKind[T]) -> T:
        return cast(T, self.loaded[kind.name])

    @property
    def slow(self) -> dict[str, SlowModel]:
        """The models that are too slow to hold up training, by name."""
        return {name: model for name, model in self.loaded.items() if isinstance(model, SlowModel)}
