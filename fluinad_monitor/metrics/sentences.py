"""One side of a test set, and what has been worked out about it so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar, cast

import numpy as np

from fluinad_monitor.models.kind import Models
from fluinad_monitor.text.keys import token_keys
from fluinad_monitor.text.pipeline import MAX_CHARACTERS, MAX_TOKENS, normalize, tidy
from fluinad_monitor.text.ragged import Array, Ragged, objects

Role = Literal["output", "reference", "source"]
Rows = TypeVar("Rows", Array, Ragged)


@dataclass(frozen=True, eq=False)
class Sentences:
    models: Models
    role: Role
    text: Array  # As a person would read it.
    plain: Array  # Normalised and in lower case.
    words: Array  # Each sentence's list of tokens.
    tokens: Ragged  # The same, as keys.
    truncated: Array
    part_of: "tuple[Sentences, Array] | None" = None
    features: dict[object, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, models: Models, role: Role, lines: Sequence[str]) -> "Sentences":
        pipeline = models.source_pipeline if role == "source" else models.pipeline
        texts = [tidy(line[:MAX_CHARACTERS]) for line in lines]
        plain = list(map(normalize, texts))
        whole = list(map(pipeline.split, plain))
        truncated = [
            len(line) > MAX_CHARACTERS or len(tokens) > MAX_TOKENS
            for line, tokens in zip(lines, whole, strict=True)
        ]
        words = [tokens[:MAX_TOKENS] for tokens in whole]
        tokens = token_keys(words, output=role == "output")
        columns = objects(texts), objects(plain), objects(words)
        return cls(models, role, *columns, tokens, np.array(truncated, bool))

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, rows: Array) -> "Sentences":
        parts = self.text[rows], self.plain[rows], self.words[rows], self.tokens[rows]
        return Sentences(self.models, self.role, *parts, self.truncated[rows], part_of=(self, rows))

    def under(self, models: Models) -> "Sentences":
        """The same sentences, with nothing yet worked out about them."""
        return replace(self, models=models, part_of=None, features={})

    def known(self, compute: "Callable[[Sentences], Rows]") -> Rows:
        if compute not in self.features:
            if self.part_of:
                whole, rows = self.part_of
                self.features[compute] = whole.known(compute)[rows]
            else:
                self.features[compute] = compute(self)
        return cast(Rows, self.features[compute])


def feature(compute: Callable[[Sentences], Rows]) -> Callable[[Sentences], Rows]:
    """Work out something about each sentence only when it is first asked for, and only once.

    So references are prepared once for a whole run, and metrics share what they have in common.
    """

    return lambda sentences: sentences.known(compute)
