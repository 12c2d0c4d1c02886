"""A Marian model's vocabularies, and what they say about the text that it can take."""

import json
from functools import cached_property
from pathlib import Path

import yaml

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.text.translation import Limits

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
        raise FluinadError(f"{path} is no Marian vocabulary: {describe(error)}") from error


def tokens_of(sentence: str) -> list[str]:
    """Marian splits at plain spaces alone."""
    return [token for token in sentence.split(" ") if token]


class MarianLimits(Limits):
    """What a decoder's length limits and its source vocabulary allow.

    Marian applies a SentencePiece or factored vocabulary itself, so its tokens are not known here.
    """

    def __init__(self, vocabulary: Path, max_length: float, max_length_factor: float) -> None:
        self._vocabulary = vocabulary
        self._max_length, self._factor = max_length, max_length_factor
        self._has_whole_tokens = vocabulary.suffix not in (SENTENCEPIECE, FACTORED)

    @cached_property
    def tokens(self) -> frozenset[str]:
        return frozenset(read_tokens(self._vocabulary) if self._has_whole_tokens else ())

    @cached_property
    def _characters(self) -> frozenset[str]:
        return frozenset("".join(self.tokens))

    def fits(self, source: str, target: str) -> bool:
        length = len(tokens_of(source)) + 1  # With the end token.
        if self._has_whole_tokens and len(tokens_of(target)) > self._factor * length:
            return False
        return length <= self._max_length

    def unknown(self, source: str) -> list[str]:
        lacking = []
        for token in tokens_of(source):
            if self.tokens and token not in self.tokens:
                lacking += [letter for letter in token if letter not in self._characters] or [token]
        return lacking
