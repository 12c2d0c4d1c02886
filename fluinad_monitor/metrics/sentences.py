"""One side of a test set, and what has been worked out about it so far."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar, cast

import numpy as np

from fluinad_monitor.models.kind import Models
from fluinad_monitor.text.interned import Interned
from fluinad_monitor.text.keys import token_keys
from fluinad_monitor.text.pipeline import MAX_CHARACTERS, MAX_TOKENS, normalize, tidy
from fluinad_monitor.text.ragged import Array, Ragged, objects

Role = Literal["output", "reference", "source"]
Rows = TypeVar("Rows", Array, Ragged, Interned)


@dataclass(frozen=True, eq=False)
class Sentences:
    """One side of a batch (outputs, sources or references) as text, tokens and cached values."""

    models: Models
    role: Role
    text: Array  # As a person would read it.
    plain: Array  # Normalised and in lower case.
    spaced: Interned  # `plain`, split at its spaces.
    interned: Interned  # `plain`, split into tokens.
    words: Array  # The tokens, as a list for each sentence.
    tokens: Ragged  # The tokens, as keys.
    truncated: Array  # Whether each is so long that only its beginning is scored.
    is_cut_off: Array  # Whether the decoder said that it cut each one off.
    part_of: "tuple[Sentences, Array] | None" = None  # The batch and rows that these are from.
    features: dict[object, Any] = field(default_factory=dict)

    @classmethod
    def read(
        cls, models: Models, role: Role, lines: Sequence[str], cut_off: Collection[int] = ()
    ) -> "Sentences":
        """Normalise and tokenise lines. `cut_off` has the indices that the decoder cut off."""
        pipeline = models.source_pipeline if role == "source" else models.pipeline
        texts = [tidy(line[:MAX_CHARACTERS]) for line in lines]
        plain = list(map(normalize, texts))
        spaced, whole = pipeline.split_all(plain)
        truncated = np.fromiter(map(len, lines), int) > MAX_CHARACTERS
        truncated |= whole.ids.lengths > MAX_TOKENS
        kept = whole.where(whole.ids.positions < MAX_TOKENS) if truncated.any() else whole
        tokens = kept, objects(kept.lists()), token_keys(kept, output=role == "output")
        is_cut_off = np.isin(np.arange(len(lines)), list(cut_off))
        return cls(
            models, role, objects(texts), objects(plain), spaced, *tokens, truncated, is_cut_off
        )

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, rows: Array) -> "Sentences":
        names = (
            "text",
            "plain",
            "spaced",
            "interned",
            "words",
            "tokens",
            "truncated",
            "is_cut_off",
        )
        parts = {name: getattr(self, name)[rows] for name in names}
        return replace(self, **parts, part_of=(self, rows), features={})

    def under(self, models: Models) -> "Sentences":
        """The same sentences for use with other models, with no features cached yet."""
        return replace(self, models=models, part_of=None, features={})

    def known(self, compute: "Callable[[Sentences], Rows]") -> Rows:
        """Compute a feature of these sentences, or take it from the cache or from their batch."""
        if compute not in self.features:
            if self.part_of:
                whole, rows = self.part_of
                self.features[compute] = whole.known(compute)[rows]
            else:
                self.features[compute] = compute(self)
        return cast(Rows, self.features[compute])


def feature(compute: Callable[[Sentences], Rows]) -> Callable[[Sentences], Rows]:
    """Decorate a function of a batch of sentences so that it is computed once for each batch.

    So references are prepared once for a whole run, and metrics share what they have in common.
    The result must not refer to the sentences: a cycle through an array of objects is never freed.
    """

    return lambda sentences: sentences.known(compute)
