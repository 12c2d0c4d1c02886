"""Converting a released model to the format that serves it, and testing that conversion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.runs.backend import Backend
from fluinad_monitor.runs.translator import Translator
from fluinad_monitor.scoring.evaluation import Evaluation


@dataclass(frozen=True)
class Export:
    """The outcome of one conversion."""

    form: str  # As `--export` names it.
    folder: Path | None  # Inside the model's folder, and relative to it. None if it was refused.
    account: str  # In whole sentences.


def check_exports(forms: Sequence[str], backend: Backend) -> None:
    """Refuse at once what cannot be converted."""
    if forms:
        raise FluinadError(f"--export {forms[0]}: there is no such format")


def make_exports(
    forms: Sequence[str],
    backend: Backend,
    model: Path,
    released: Evaluation,
    evaluate: Callable[[Translator], Evaluation],
) -> list[Export]:
    """Convert the folder `model`, and keep each conversion that is no worse than `released`."""
    return []
