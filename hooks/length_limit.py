"""Noting which translations met the decoder's length limit, in Sockeye 2 and 3."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Callable

from sockeye import constants, inference

from .patching import around


class LengthLimit:
    """An observer of Sockeye's decoder. It changes no translation, and never raises."""

    def __init__(self) -> None:
        self._mask = 0
        if not hasattr(inference.Translator, "_make_result"):
            return

        @around(inference.Translator, "_make_result")
        def make_result(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            with suppress(Exception):
                self._note(*args[1:])
            return original(*args, **kwargs)

    def _note(self, source: Any, translation: Any) -> None:
        """Sockeye strips the end token, which an output that met the length limit lacks."""
        ids = [row[0] if isinstance(row, list) else row for row in translation.target_ids]
        if ids and constants.VOCAB_SYMBOLS.index("</s>") not in ids:
            self._mask |= 1 << source.sentence_id

    def take(self) -> str:
        """The lines cut off since the last call, as a hexadecimal number with a bit for each.

        That is short enough for a pipe to take at once, even while the scorer hangs.
        """
        mask, self._mask = self._mask, 0
        return f"{mask:x}"
