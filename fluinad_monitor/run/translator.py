"""A translator: sources in, translations out, with what the decoder knows of each."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from fluinad_monitor.evaluation.evaluation_set import Source
from fluinad_monitor.options import Command
from fluinad_monitor.progress import with_time_left
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.translation import Limits, Translation

_SomeTranslator = TypeVar("_SomeTranslator", bound="Translator")


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """The user's options for translating with a model, such as its device, prompt and languages.

    Each toolkit takes what it can use.
    """

    python: StrPath | None = None  # The interpreter that has the toolkit.
    device: str | None = None  # By default, where it was trained, or a GPU if there is one.
    prompt: str | None = None
    languages: Sequence[str] = ()  # The source's and the target's, in the model's own codes.
    command: Command | None = None  # It translates with `{weights}`, in place of the toolkit.
    like_run: Path | None = None  # A run whose prompt suits a model that has none of its own.


class Translator(ABC):
    """The base class for anything that translates source sentences, such as a model or command.

    Making one refuses at once what cannot work. The model is loaded at the first translation,
    and stays loaded until `close`.
    """

    def __init__(self, name: object) -> None:
        self.name = str(name)

    @property
    def limits(self) -> Limits:
        """The model's limits of length and vocabulary, as far as they are known."""
        return Limits()

    def identity(self) -> object:
        """The checksums of the model's weights and settings, as data for JSON.

        Translations are cached under it. With None, which means that it is not known, they are not.
        """
        return None

    def refuse_other_subwords(self, sources: Sequence[Source]) -> None:  # noqa: B027
        """Raise if these sources were cut into subwords that are not this model's."""

    @abstractmethod
    def decode(self, sources: Sequence[Source]) -> Iterator[tuple[int, Translation]]:
        """Yield each source's index and translation, as they become ready."""

    def translate(self, sources: Sequence[Source]) -> list[Translation]:
        """Translate the sources, with a display of progress, and return them in their order."""
        label = f"translating with {self.name}"
        costs = [len(source[0]) + 1 for source in sources]
        by_place = dict(with_time_left(self.decode(sources), label, costs))
        return [by_place[place] for place in range(len(sources))]

    def translate_sets(self, sets: Mapping[str, Sequence[Source]]) -> dict[str, list[Translation]]:
        """Translate several named sets in one pass, since a command loads its model each time."""
        translations = iter(
            self.translate([source for sources in sets.values() for source in sources])
        )
        return {name: list(islice(translations, len(sources))) for name, sources in sets.items()}

    def close(self) -> None:  # noqa: B027
        """Let go of the model."""

    def __enter__(self: _SomeTranslator) -> _SomeTranslator:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def cut_off_warnings(translations: Sequence[Translation]) -> list[str]:
    """Give a warning if any of the translations reached the decoder's length limit."""
    lines = [str(line) for line, output in enumerate(translations, 1) if output.is_cut_off]
    if not lines:
        return []
    return [
        f"{len(lines)} of {len(translations)} translations reached the decoder's length limit and "
        f"were cut off, as in line {', '.join(lines[:3])}; the model loops there, or the limit is "
        "too low"
    ]
