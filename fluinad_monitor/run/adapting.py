"""What a toolkit is told, and what it answers, when one of its models is to be trained further."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.translation import Limits


@dataclass(frozen=True)
class StartingPoint:
    """The parent of a model that is about to be trained, and its length and vocabulary limits."""

    limits: Limits
    parent: str | None  # As `prepare --parent` takes it. None for a model that starts from nothing.
    # Whether its tokenizer loses text, if the trainer has found that out and warned of it itself.
    loses_text: bool | None = None


@dataclass(frozen=True, kw_only=True)
class TrainingPlan:
    """The parent model, text files and output folders of a training that has yet to start.

    Each text lists its source, factor and target files.
    """

    parent: Path  # The model folder to start from, which may not have been moved there yet.
    parent_today: Path  # Where that folder can be read now.
    training: Sequence[Path]
    dev: Sequence[StrPath]
    old_dev_sets: Mapping[str, Sequence[Path]]
    folder: Path  # Where the recipe's own files will be.
    model_dir: Path  # Where the run is to write.
    python: StrPath | None


@dataclass(frozen=True, kw_only=True)
class TrainingRecipe:
    """The command that carries out a `TrainingPlan`, and the file of settings that it needs."""

    command: list[str]
    settings_file: str  # Its name in the plan's folder.
    settings: bytes
    needs_model_dir: bool = False  # Whether the toolkit expects that folder to be there.
    release_flags: list[str] = field(default_factory=list)  # What the run itself cannot follow.


def dev_set_flags(dev_sets: Mapping[str, Sequence[StrPath]]) -> list[str]:
    """Build a `--dev-set NAME SOURCES REFERENCE` flag for each named dev set.

    A set's files are its source, any factors, and its reference.
    """
    words = []
    for name, (*sources, reference) in dev_sets.items():
        words += ["--dev-set", name, ",".join(map(str, sources)), str(reference)]
    return words
