"""A Marian model's vocabularies, and what they say about the text that it can take."""

import json
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.text.token_limits import TokenListLimits

SENTENCEPIECE, FACTORED = ".spm", ".fsv"
_MAPPINGS = (".yml", ".yaml", ".json")
# Marian's parser takes these for ordinary characters. PyYAML refuses them or breaks the line, so
# they pass through it in the last private-use plane.
_ODD = [*range(9), 11, 12, *range(14, 32), *range(0x7F, 0xA0), 0x2028, 0x2029, 0xFFFE, 0xFFFF]
_HIDE = {code: 0x100000 + code for code in _ODD}
_REVEAL = {hidden: code for code, hidden in _HIDE.items()}


def read_tokens(path: Path) -> list[str]:
    """The tokens of a vocabulary in YAML, in JSON or one to a line, in the order of their ids."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
        if path.suffix not in _MAPPINGS:
            return text.removesuffix("\n").split("\n")
        if path.suffix == ".json":
            ids = json.loads(text)
        else:
            loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
            ids = yaml.load(text.translate(_HIDE), loader)
        return [token.translate(_REVEAL) for token in sorted(ids, key=lambda key: int(ids[key]))]
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise FluinadError(
            f"{path} cannot be read as a Marian vocabulary: {describe(error)}"
        ) from error


def tokens_of(sentence: str) -> list[str]:
    """A sentence's tokens as Marian splits it, which is at plain spaces alone."""
    return [token for token in sentence.split(" ") if token]


class MarianLimits(TokenListLimits):
    """Tells which text is too long for a Marian model, or has tokens outside its vocabularies.

    Marian applies a SentencePiece or factored vocabulary itself, so it has no list of tokens here.
    """

    def __init__(
        self, vocabularies: Sequence[Path], max_length: float, max_length_factor: float
    ) -> None:
        super().__init__(_whole_tokens(vocabularies[0]), _whole_tokens(vocabularies[-1]))
        self._max_length, self._factor = max_length, max_length_factor

    def split(self, text: str) -> list[str]:
        return tokens_of(text)

    def fits(self, source: str, target: str) -> bool:
        length = len(tokens_of(source)) + 1  # With the end token.
        if self.source_tokens and len(tokens_of(target)) > self._factor * length:
            return False
        return length <= self._max_length


class SentencePieceLimits(MarianLimits):
    """Tells which text is too long for a Marian SentencePiece model, or has unknown characters.

    It needs the `sentencepiece` package.
    """

    def __init__(
        self, vocabularies: Sequence[Path], max_length: float, max_length_factor: float
    ) -> None:
        from sentencepiece import SentencePieceProcessor

        super().__init__(vocabularies, max_length, max_length_factor)
        self._is_shared = vocabularies[0] == vocabularies[-1]
        self._source = SentencePieceProcessor(model_file=str(vocabularies[0]))
        self._target = SentencePieceProcessor(model_file=str(vocabularies[-1]))

    def fits(self, source: str, target: str) -> bool:
        return len(self._source.encode(source)) < self._max_length

    def unknown(self, source: str) -> list[str]:
        return sorted(self.unreadable(source))

    def unreadable(self, source: str) -> set[str]:
        return _without_piece(self._source, source)

    def unwritable(self, target: str) -> set[str]:
        return _without_piece(self._target, target)

    def can_write(self, target: str) -> bool:
        return not self.unwritable(target)

    def unused_share(self, sources: Iterable[str], targets: Iterable[str]) -> float:
        used = set[int]()
        for line in chain(targets, sources if self._is_shared else ()):
            used.update(self._target.encode(line))
        size: int = self._target.get_piece_size()
        return 1 - len(used) / size


def marian_limits(
    vocabularies: Sequence[Path], max_length: float, max_length_factor: float
) -> MarianLimits:
    """Build the checker of sentence lengths and unknown tokens that suits a Marian vocabulary.

    SentencePiece vocabularies are read only if the `sentencepiece` package is installed.
    """
    is_sentencepiece = all(file.suffix == SENTENCEPIECE for file in vocabularies)
    kind = SentencePieceLimits if is_sentencepiece and find_spec("sentencepiece") else MarianLimits
    return kind(vocabularies, max_length, max_length_factor)


def _whole_tokens(vocabulary: Path) -> list[str]:
    return [] if vocabulary.suffix in (SENTENCEPIECE, FACTORED) else read_tokens(vocabulary)


def _without_piece(segmenter: Any, text: str) -> set[str]:
    unknown = segmenter.unk_id()
    if unknown not in segmenter.encode(text):
        return set()
    return {character for character in set(text) if unknown in segmenter.encode(character)}
