"""A Sockeye model's vocabulary and length limit."""

import math
import re

from fluinad_monitor.storage import read_json
from fluinad_monitor.text.translation import Limits
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder


class SockeyeLimits(Limits):
    """What the folder's files say. Sockeye cuts a longer source into parts."""

    def __init__(self, folder: SockeyeFolder) -> None:
        vocabulary, config = folder.path / "vocab.src.0.json", folder.path / "config"
        self.vocabulary = frozenset(read_json(vocabulary) if vocabulary.is_file() else ())
        self._characters = frozenset("".join(self.vocabulary))
        # The config has the limits that are in force, with the end token, once training has begun.
        text = config.read_text("utf-8", "replace") if config.is_file() else ""
        found = [re.search(rf"max_seq_len_{side}: (\d+)", text) for side in ("source", "target")]
        given = folder.arguments().get("max_seq_len") or [math.inf] * 2
        self._lengths = [int(m[1]) - 1 if m else n for m, n in zip(found, given, strict=False)]

    def fits(self, source: str, target: str) -> bool:
        sides = zip((source, target), self._lengths, strict=False)
        return all(len(text.split()) <= limit for text, limit in sides)

    def unknown(self, source: str) -> list[str]:
        lacking = (
            token for token in source.split() if self.vocabulary and token not in self.vocabulary
        )
        return [
            piece
            for token in lacking
            for piece in [c for c in token if c not in self._characters] or [token]
        ]
