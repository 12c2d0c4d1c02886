"""A model folder for CTranslate2: how it is to be served, and a translator that serves it so."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fluinad_monitor.evaluation.evaluation_set import Source
from fluinad_monitor.formats import Format, Stored
from fluinad_monitor.run.checksums import checksum_of
from fluinad_monitor.run.translator import Translator
from fluinad_monitor.text.translation import NOT_TRANSLATED, Translation

SERVING_FILE = "serving.json"
# With 1, CTranslate2 ends its search once short hypotheses fill the beam, where others go on.
PATIENCE = 2
_FORMAT = Format()
_BATCH_SIZE = 16


@dataclass(frozen=True, kw_only=True)
class Serving:
    """The decoding settings with which to serve a model that was exported for CTranslate2.

    The export was tested with them, and CTranslate2's own files do not hold them.
    """

    loader: str = "Translator"  # The class in `ctranslate2`. A decoder-only model's is `Generator`.
    search: Stored  # Keyword arguments for `translate_batch` or `generate_batch`.
    # A translation may have `max_tokens`, and `tokens_per_source_token` more for each token by
    # which its source is longer than `short_source`.
    max_tokens: int
    tokens_per_source_token: float = 0
    short_source: int = 0
    max_positions: int | None = None  # The model takes no longer sequence.
    target_prefix: Sequence[str] = ()  # Tokens that each translation starts with, such as NLLB's.
    # For Hugging Face: the text around a source, the tokens of the two languages, and so on.
    prompt: Stored = field(default_factory=dict)
    vocabularies: Sequence[str] = ()  # For Marian: the files of the source's and the target's.

    def limit(self, source_length: int) -> int:
        """The most tokens that the translation of a source of this length may have."""
        beyond = max(source_length - self.short_source, 0)
        return self.max_tokens + int(self.tokens_per_source_token * beyond)

    def write(self, folder: Path) -> None:
        """Write the settings to `serving.json` in an exported folder."""
        _FORMAT.write(folder / SERVING_FILE, self)

    @classmethod
    def read(cls, folder: Path) -> "Serving":
        """Read the settings from `serving.json` in an exported folder."""
        return _FORMAT.read(folder / SERVING_FILE, cls)


@dataclass(frozen=True)
class TokenizedSource:
    """A source sentence's tokens, target prefix and output length limit, for CTranslate2."""

    tokens: list[str]
    target_prefix: list[str]
    limit: int  # The most tokens that its translation may have, with the prefix.


class ServedTranslator(Translator, ABC):
    """The base class for translators that run a model folder converted for CTranslate2.

    They use nothing from outside that folder.

    Each toolkit has a subclass, which converts its models and knows their tokens.
    """

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        super().__init__(folder)
        self.folder, self.serving, self._device = folder, Serving.read(folder), device
        self._model: Any = None

    @classmethod
    @abstractmethod
    def convert(cls, model: Path, folder: Path, quantization: str | None) -> None:
        """Convert the toolkit's `model` folder into the new `folder`. It may raise any error."""

    @abstractmethod
    def tokenize(self, sentence: str) -> TokenizedSource | None:
        """A sentence as the model's input, or None if it is too long for the model."""

    @abstractmethod
    def translation(self, tokens: list[str], source: TokenizedSource) -> Translation:
        """The text of the tokens that CTranslate2 wrote, which may start with the target prefix."""

    def identity(self) -> object:
        return ["ctranslate2", version("ctranslate2"), self._device, checksum_of(self.folder)]

    def decode(self, sources: Sequence[Source]) -> Iterator[tuple[int, Translation]]:
        to_translate = {}
        for index, source in enumerate(sources):
            tokenized = self.tokenize(source[0])
            if not tokenized:
                yield index, NOT_TRANSLATED
            elif tokenized.tokens:
                to_translate[index] = tokenized
            else:
                yield index, Translation("")
        order = sorted(to_translate, key=lambda index: -len(to_translate[index].tokens))
        for start in range(0, len(order), _BATCH_SIZE):
            indexes = order[start : start + _BATCH_SIZE]
            outputs = self._search([to_translate[index] for index in indexes])
            for index, tokens in zip(indexes, outputs, strict=True):
                yield index, self.translation(tokens, to_translate[index])

    def _search(self, batch: Sequence[TokenizedSource]) -> list[list[str]]:
        model, serving = self._loaded(), self.serving
        rows, limit = [source.tokens for source in batch], max(source.limit for source in batch)
        if serving.loader == "Generator":
            if serving.max_positions:
                limit = min(limit, serving.max_positions - max(map(len, rows)))
            results = model.generate_batch(rows, max_length=limit, **serving.search)
            return [result.sequences[0] for result in results]
        prefixes = [source.target_prefix for source in batch] if serving.target_prefix else None
        results = model.translate_batch(rows, prefixes, max_decoding_length=limit, **serving.search)
        return [result.hypotheses[0] for result in results]

    def _loaded(self) -> Any:
        if self._model is None:
            import ctranslate2

            is_generator = self.serving.loader == "Generator"
            loader = ctranslate2.Generator if is_generator else ctranslate2.Translator
            kind, _, number = self._device.partition(":")
            self._model = loader(str(self.folder), device=kind, device_index=int(number or 0))
        return self._model

    def close(self) -> None:
        self._model = None
