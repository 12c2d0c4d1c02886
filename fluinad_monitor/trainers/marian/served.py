"""A Marian model as CTranslate2 serves it."""

import shutil
import tempfile
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.text.translation import Limits, Translation
from fluinad_monitor.trainers.marian.config import DecoderConfig, is_on
from fluinad_monitor.trainers.marian.vocabulary import (
    FACTORED,
    SENTENCEPIECE,
    marian_limits,
    read_tokens,
    tokens_of,
)
from fluinad_monitor.trainers.marian.weights import (
    MODEL_OPTIONS,
    Tensor,
    open_weights,
    write_weights,
)
from fluinad_monitor.trainers.serving import PATIENCE, ServedTranslator, Serving, TokenizedSource

_POSITIONS = "Wpos"
_MOST_POSITIONS = 4096  # Enough for a translation at the default limits.


class ServedMarian(ServedTranslator):
    """A translator that runs a Marian model converted for CTranslate2.

    The converted model adds the source's end token itself.
    """

    @classmethod
    def convert(cls, model: Path, folder: Path, quantization: str | None) -> None:
        from ctranslate2.converters import MarianConverter

        config = DecoderConfig.of(model)
        if len(config.vocabularies) != 2 or config.vocabularies[0].suffix == FACTORED:
            raise FluinadError(
                "CTranslate2 cannot convert a Marian model that has factors or several sources"
            )
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            weights = Path(scratch, "model.npz")
            sizes = _copy_weights(config.models[0], weights)
            tables = [Path(scratch, f"{side}.yml") for side in ("source", "target")]
            for vocabulary, size, table in zip(config.vocabularies, sizes, tables, strict=True):
                _copy_vocabulary(vocabulary, size, table)
            converter = MarianConverter(str(weights), list(map(str, tables)))
            converter.convert(str(folder), quantization=quantization)
        for vocabulary in config.vocabularies:
            shutil.copyfile(vocabulary, folder / vocabulary.name)
        _serving(config).write(folder)

    @cached_property
    def _vocabularies(self) -> list[Path]:
        return [self.folder / name for name in self.serving.vocabularies]

    @cached_property
    def _segmenters(self) -> list[Any]:
        """The source's and the target's SentencePiece model, or None for a side without."""
        return [
            _sentencepiece(v) if v.suffix == SENTENCEPIECE else None for v in self._vocabularies
        ]

    @property
    def limits(self) -> Limits:
        max_length = self.serving.search["max_input_length"]
        return marian_limits(self._vocabularies, max_length, self.serving.tokens_per_source_token)

    def tokenize(self, sentence: str) -> TokenizedSource:
        segmenter = self._segmenters[0]
        if segmenter and not self.serving.prompt.get("is_segmented"):
            tokens = segmenter.encode(sentence, out_type=str)
        else:
            tokens = tokens_of(sentence)
        length = min(len(tokens), self.serving.search["max_input_length"])
        return TokenizedSource(tokens, [], self.serving.limit(length))

    def translation(self, tokens: list[str], source: TokenizedSource) -> Translation:
        """The text of the tokens. As with Marian's own decoder, none is marked as cut off."""
        segmenter = self._segmenters[1]
        return Translation(segmenter.decode(tokens) if segmenter else " ".join(tokens))


def _serving(config: DecoderConfig) -> Serving:
    factor = config.number("max-length-factor")
    return Serving(
        search={
            "beam_size": int(config.number("beam-size")),
            "patience": PATIENCE,
            "length_penalty": config.number("normalize"),
            "disable_unk": not is_on(config.options.get("allow-unk")),
            "max_input_length": int(config.number("max-length")),
        },
        max_tokens=int(factor),  # Marian counts the source's end token.
        tokens_per_source_token=factor,
        prompt={"is_segmented": True} if is_on(config.options.get("no-spm-encode")) else {},
        vocabularies=[file.name for file in config.vocabularies],
    )


def _copy_weights(weights: Path, copy: Path) -> list[int]:
    """Copy weights for the converter, and return the sizes of the model's two vocabularies."""
    with open_weights(weights) as tensors:
        text = tensors[MODEL_OPTIONS].tobytes().rstrip(b"\0")
        options = yaml.safe_load(text)
        # The converter takes exactly one NUL off the options, and Marian pads them with more.
        mended = {MODEL_OPTIONS: np.frombuffer(text + b"\0", np.int8)}
        if _POSITIONS not in tensors:
            mended[_POSITIONS] = _position_encodings(options["dim-emb"])
        unchanged = ((name, tensors[name]) for name in tensors if name not in mended)
        write_weights(copy, chain(unchanged, mended.items()))
    return list(options["dim-vocabs"])


def _position_encodings(width: int) -> Tensor:
    """Marian's sinusoids. Their last timescale is 10,000, which the converter's stop short of."""
    angles = np.arange(_MOST_POSITIONS)[:, None] / np.geomspace(1, 10_000, width // 2)
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)


def _copy_vocabulary(vocabulary: Path, size: int, copy: Path) -> None:
    """Write a token for each row of the model's embeddings, in a form that the converter parses."""
    if vocabulary.suffix == SENTENCEPIECE:
        model = _sentencepiece(vocabulary)
        tokens = model.id_to_piece(list(range(model.get_piece_size())))
    else:
        tokens = read_tokens(vocabulary)
    tokens += [f"<unused{number}>" for number in range(len(tokens), size)]
    # It reads line by line. No sentence has a line break, so such a token needs only its place.
    names = (
        t.replace("'", "''").replace("\r", "<CR>").replace("\n", "<LF>") for t in tokens[:size]
    )
    copy.write_text("".join(f"'{name}': {n}\n" for n, name in enumerate(names)), "utf-8")


def _sentencepiece(file: Path) -> Any:
    import sentencepiece

    return sentencepiece.SentencePieceProcessor(model_proto=file.read_bytes())
