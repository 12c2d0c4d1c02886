"""Noting which translations met the decoder's length limit, in Sockeye 2 and 3."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Callable

from sockeye import constants, inference

from .patching import around


class LengthLimit:
    """Notes which translations Sockeye's decoder cut off. It changes none, and never raises."""

    def __init__(self) -> None:
        self._mask = 0
        if not hasattr(inference.Translator, "_make_result"):
            return

        @around(inference.Translator, "_make_result")
        def make_result(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            with suppress(Exception):
                self._note(*args)
            return original(*args, **kwargs)

    def _note(self, translator: Any, source: Any, translation: Any) -> None:
        """Note whether this translation was cut off.

        At the limit, greedy search leaves the end token out, and beam search forces it.
        """
        ids = [row[0] if isinstance(row, (list, tuple)) else row for row in translation.target_ids]
        end = constants.VOCAB_SYMBOLS.index("</s>")
        if ids and (end not in ids or _is_at_limit(translator, source, len(ids))):
            self._mask |= 1 << source.sentence_id

    def take(self) -> str:
        """The lines cut off since the last call, as a hexadecimal number with a bit for each.

        That is short enough for a pipe to take at once, even while the scorer hangs.
        """
        mask, self._mask = self._mask, 0
        return f"{mask:x}"


def _is_at_limit(translator: Any, source: Any, tokens: int) -> bool:
    """Whether a translation of so many tokens has reached the decoder's length limit.

    A source that is too long is translated in parts, whose limits cannot be seen here.
    """
    length = len(source) + 1  # Like `tokens`, it counts the end token.
    if len(source) > translator.max_input_length:
        return False
    return bool(tokens >= translator._get_max_output_length(length))
