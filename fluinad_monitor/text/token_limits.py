"""The limits of a model that takes text which is already cut into its tokens."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property

from fluinad_monitor.text.translation import Limits

_SPECIAL_TOKEN = re.compile(r"</?(?:s|unk|pad\d*)>")
_JOINER = "@@"


class TokenListLimits(Limits):
    """What a translation model cannot read or write, given its source and target tokens.

    An empty vocabulary is taken as not known.
    """

    def __init__(self, source_tokens: Collection[str], target_tokens: Collection[str]) -> None:
        self.source_tokens = frozenset(source_tokens)
        self.target_tokens = frozenset(target_tokens)

    def split(self, text: str) -> list[str]:
        """Split a line into the tokens that the toolkit sees."""
        return text.split()

    @cached_property
    def _source_characters(self) -> frozenset[str]:
        return _characters_of(self.source_tokens)

    @cached_property
    def _target_characters(self) -> frozenset[str]:
        return _characters_of(self.target_tokens)

    def unknown(self, source: str) -> list[str]:
        unknown = []
        for token in self._lacking(source, self.source_tokens):
            bare = token.removesuffix(_JOINER)
            unknown += [letter for letter in bare if letter not in self._source_characters] or [
                token
            ]
        return unknown

    def unreadable(self, source: str) -> set[str]:
        return set(_characters_of(self._lacking(source, self.source_tokens))).difference(
            self._source_characters
        )

    def unwritable(self, target: str) -> set[str]:
        return set(_characters_of(self._lacking(target, self.target_tokens))).difference(
            self._target_characters
        )

    def can_write(self, target: str) -> bool:
        return not self._lacking(target, self.target_tokens)

    def unused_share(self, sources: Iterable[str], targets: Iterable[str]) -> float | None:
        vocabulary = {token for token in self.target_tokens if not _SPECIAL_TOKEN.fullmatch(token)}
        if not vocabulary:
            return None
        unused = set(vocabulary)
        is_shared = self.source_tokens == self.target_tokens
        for side in (sources, targets) if is_shared else (targets,):
            for line in side:
                unused.difference_update(self.split(line))
        return len(unused) / len(vocabulary)

    def _lacking(self, text: str, vocabulary: frozenset[str]) -> list[str]:
        return [token for token in self.split(text) if vocabulary and token not in vocabulary]


def _characters_of(tokens: Iterable[str]) -> frozenset[str]:
    ordinary = (token for token in tokens if not _SPECIAL_TOKEN.fullmatch(token))
    return frozenset("".join(token.removesuffix(_JOINER) for token in ordinary))
