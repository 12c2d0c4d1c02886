"""A Sockeye model's vocabularies and length limits."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from fluinad_monitor.formats import Stored
from fluinad_monitor.storage import StrPath, read_json
from fluinad_monitor.text.token_limits import TokenListLimits
from fluinad_monitor.trainers.sockeye.folder import SockeyeFolder

_VOCABULARIES = ("vocab.src.0.json", "vocab.trg.0.json")


class SockeyeLimits(TokenListLimits):
    """The vocabularies and length limits of a Sockeye model.

    Sockeye leaves a longer pair out of training, and translates a longer source in parts.
    """

    def __init__(self, vocabularies: Sequence[StrPath | None], lengths: Sequence[float]) -> None:
        super().__init__(*map(_tokens_in, vocabularies))
        self.lengths = lengths  # The source's and the target's, in tokens.

    @classmethod
    def of_model(cls, folder: SockeyeFolder) -> "SockeyeLimits":
        """The limits of a trained model. Its config has those in force, with the end token."""
        config = folder.path / "config"
        text = config.read_text("utf-8", "replace") if config.is_file() else ""
        matches = [re.search(rf"max_seq_len_{side}: (\d+)", text) for side in ("source", "target")]
        given = folder.arguments().get("max_seq_len") or [math.inf] * 2
        lengths = [int(m[1]) - 1 if m else n for m, n in zip(matches, given, strict=False)]
        return cls([folder.path / name for name in _VOCABULARIES], lengths)

    @classmethod
    def of_start(cls, arguments: Stored) -> "SockeyeLimits":
        """The limits of a run that is about to start with these arguments."""
        if arguments.get("prepared_data"):
            prepared = SockeyeFolder(Path(arguments["prepared_data"]))
            return cls([prepared.path / name for name in _VOCABULARIES], [math.inf] * 2)
        source, target = arguments.get("source_vocab"), arguments.get("target_vocab")
        if arguments.get("shared_vocab"):
            source = target = source or target
        return cls([source, target], arguments["max_seq_len"])

    def fits(self, source: str, target: str) -> bool:
        sides = zip((source, target), self.lengths, strict=False)
        return all(len(text.split()) <= limit for text, limit in sides)


def _tokens_in(vocabulary: StrPath | None) -> list[str]:
    return list(read_json(Path(vocabulary))) if vocabulary and Path(vocabulary).is_file() else []
