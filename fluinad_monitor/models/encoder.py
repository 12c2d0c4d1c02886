"""The optional sentence-transformers model: as an encoder, or as a source of word vectors."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fluinad_monitor.errors import FluinadError, describe, missing_extra, printable
from fluinad_monitor.formats import Stored
from fluinad_monitor.models.kind import Fitting, ModelKind
from fluinad_monitor.models.table import WordTable, quantize
from fluinad_monitor.text.pipeline import UNKNOWN, normalize
from fluinad_monitor.text.ragged import Array


class Encoder:
    """A sentence-transformers model, loaded to turn texts into embedding vectors."""

    def __init__(self, name: str, device: str = "cpu") -> None:
        try:
            from sentence_transformers import SentenceTransformer
            from transformers.utils.logging import disable_progress_bar
        except ImportError as error:
            raise missing_extra(f"the model {name}", "encoder") from error
        disable_progress_bar()
        self.name = os.path.abspath(name) if os.path.isdir(name) else name
        try:
            self._model: Any = SentenceTransformer(name, device=device)
        except Exception as error:  # The hub, the disk and the device each fail in their own way.
            raise FluinadError(f"cannot load the model {name}: {describe(error)[:300]}") from error

    def encode(self, texts: Sequence[str]) -> Array:
        """The embedding of each text, one to a row."""
        texts = [text.replace(UNKNOWN, " ") for text in texts]
        return np.asarray(self._model.encode(texts, show_progress_bar=False), np.float32)

    def would_cut(self, texts: Sequence[str]) -> Array:
        """Whether each text is longer than the model reads. Static embeddings have no limit."""
        limit = self._model.max_seq_length
        if not (texts and limit and callable(self._model.tokenizer)):
            return np.zeros(len(texts), bool)
        pieces = self._model.tokenizer(list(texts), verbose=False)["input_ids"]
        return np.array([len(row) > limit for row in pieces], bool)

    def fingerprint(self) -> list[float]:
        """A few numbers that tell whether a name still stands for the same weights."""
        vector = self.encode(["A sentence to know the model by."])[0]
        return [round(float(x), 4) for x in vector[:16] / np.linalg.norm(vector)]

    def word_vectors(self, words: Iterable[str]) -> WordTable:
        """Centred input embeddings, averaged over each word's pieces.

        The table covers `words` and the model's own vocabulary, and needs no model afterwards.
        """
        from transformers import PreTrainedTokenizerFast

        first, tokenizer = self._model[0], self._model.tokenizer
        if hasattr(first, "auto_model"):
            embedding = first.auto_model.get_input_embeddings()
        elif hasattr(first, "embedding"):  # Static embeddings.
            embedding, unknown = first.embedding, getattr(tokenizer.model, "unk_token", None)
            tokenizer = PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token=unknown)
        else:
            raise FluinadError("--vectors needs a model with an input embedding table")
        table = embedding.weight.detach().cpu().float().numpy()
        table = table - table.mean(axis=0)
        model_words = (normalize(piece.lstrip("▁Ġ")) for piece in tokenizer.get_vocab())
        vocabulary = sorted({*words, *filter(str.isalpha, model_words)} - {UNKNOWN})
        vectors = np.zeros((len(vocabulary), table.shape[1]), np.float32)
        for row, pieces in enumerate(tokenizer(vocabulary, add_special_tokens=False)["input_ids"]):
            vectors[row] = table[[p for p in pieces if p != tokenizer.unk_token_id]].sum(axis=0)
        return WordTable.of(vocabulary, quantize(vectors))


def _fit(fitting: Fitting) -> tuple[Encoder, Stored]:
    encoder = Encoder(os.fspath(fitting.options.encoder or ""), fitting.device)
    return encoder, {"name": encoder.name, "fingerprint": encoder.fingerprint()}


def _load(folder: Path, settings: Stored, device: str) -> Encoder:
    encoder = Encoder(settings["name"], device)
    if not np.allclose(encoder.fingerprint(), settings["fingerprint"], rtol=0, atol=0.005):
        raise FluinadError(
            f"the model {settings['name']} has changed since {folder} was calibrated with it; "
            "fit the profile again"
        )
    return encoder


ENCODER = ModelKind(
    "encoder",
    "loading the encoder",
    _fit,
    _load,
    wanted=lambda fitting: fitting.options.encoder,
    supplied=lambda options: True,
    signature=lambda settings, files: printable(Path(settings["name"]).name),
)
