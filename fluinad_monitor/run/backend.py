"""A toolkit's back end: it makes a model folder of weights, and loads one as a user would."""

import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import Source
from fluinad_monitor.run.checksums import checksum_of
from fluinad_monitor.run.translator import Translator
from fluinad_monitor.text.translation import Limits, Translation

Shares = Sequence[tuple[Path, float]]  # Weights, each with its share of a weighted mean.


class Backend(ABC):
    """The interface for writing weights as a toolkit's model folder, and loading that folder.

    `release`, `blend`, `compare` and `probe` use it.
    """

    can_average = False  # Otherwise `export` only ever gets one set of weights.
    why_no_translator: str | None = None  # Set where `load` cannot work here, with the remedy.

    @abstractmethod
    def export(self, shares: Shares, folder: Path) -> None:
        """Make `folder`, a model that the plain toolkit loads, of the weighted mean of weights.

        The same weights must give the same bytes, since translations are cached by content.
        """

    @abstractmethod
    def weights_in(self, folder: Path) -> Path:
        """Give the file or folder in a model folder that holds its weights."""

    @abstractmethod
    def load(self, folder: Path) -> Translator:
        """Make a translator for a model folder, with no settings but that folder's own defaults."""

    @abstractmethod
    def settings(self) -> object:
        """Give all besides the weights that decides how an export translates, as data for JSON.

        None means that this is not known, and so that its translations are never cached.
        """


class CopyingBackend(Backend):
    """A back end for unknown toolkits, which copies a checkpoint but cannot translate with it."""

    why_no_translator = (
        "no known toolkit can translate with these weights; give `release` a command that does, "
        "as in --command 'translate {weights}'"
    )

    def export(self, shares: Shares, folder: Path) -> None:
        ((weights, _),) = shares
        folder.mkdir()
        if weights.is_dir():
            shutil.copytree(weights, folder / "weights")
        else:
            shutil.copyfile(weights, folder / f"weights{weights.suffix}")

    def weights_in(self, folder: Path) -> Path:
        return next(folder.glob("weights*"))

    def load(self, folder: Path) -> Translator:
        raise FluinadError(f"{folder}: {self.why_no_translator}")

    def settings(self) -> object:
        return None


def weights_identity(settings: object, shares: Shares) -> object:
    """Give the key that translations are cached under: the settings and the weights' checksums."""
    return [settings, [[checksum_of(path), round(share, 15)] for path, share in shares]]


class ExportingTranslator(Translator):
    """A translator that writes its weights as a temporary model folder on first use.

    The export goes to a temporary folder inside `scratch`, or else the system's, until `close`.
    """

    def __init__(
        self, name: str, backend: Backend, shares: Shares, scratch: Path | None = None
    ) -> None:
        super().__init__(name)
        self._backend, self._shares, self._scratch = backend, shares, scratch
        self._resources = ExitStack()

    @cached_property
    def _loaded(self) -> Translator:
        place = tempfile.TemporaryDirectory(".tmp", ".mixture.", self._scratch)
        folder = Path(self._resources.enter_context(place), "model")
        self._backend.export(self._shares, folder)
        translator = self._resources.enter_context(self._backend.load(folder))
        translator.name = self.name  # Its errors should not name the temporary folder.
        return translator

    @property
    def limits(self) -> Limits:
        return self._loaded.limits

    def identity(self) -> object:
        settings = self._backend.settings()
        return None if settings is None else weights_identity(settings, self._shares)

    def refuse_other_subwords(self, sources: Sequence[Source]) -> None:
        self._loaded.refuse_other_subwords(sources)

    def decode(self, sources: Sequence[Source]) -> Iterator[tuple[int, Translation]]:
        return self._loaded.decode(sources)

    def close(self) -> None:
        vars(self).pop("_loaded", None)
        self._resources.close()
