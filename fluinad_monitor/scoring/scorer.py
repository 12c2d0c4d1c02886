"""Scoring many outputs for one test set that is held in memory."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.profiles.profile import Profile, as_profile
from fluinad_monitor.scoring.batch import BATCH_SIZE, Batch
from fluinad_monitor.scoring.result import Scored
from fluinad_monitor.scoring.tally import Tally, full_signature
from fluinad_monitor.storage import StrPath

References = Sequence[str] | Sequence[Sequence[str]]


class Scorer:
    """Prepares references and sources once, then scores any number of translations of them.

    `references` is a list of sentences, or several such lists. Without any, `sources` are needed.
    """

    def __init__(
        self,
        profile: Profile | StrPath,
        references: References | None = None,
        *,
        sources: Sequence[str] | None = None,
    ) -> None:
        self._profile = as_profile(profile)
        streams = reference_streams(references)
        sizes = [len(lines) for lines in (*streams, *([] if sources is None else [sources]))]
        if not any(sizes):
            raise FluinadError("scoring needs references (--ref), sources (--src) or both")
        if len(set(sizes)) > 1:
            raise FluinadError(f"references and sources must be equally many, not {sizes}")
        self._size, self._references = sizes[0], len(streams)
        self.signature = full_signature(self._profile, len(streams))
        self._batches = []
        for start in range(0, self._size, BATCH_SIZE):
            part = slice(start, start + BATCH_SIZE)
            lines = [stream[part] for stream in streams], None if sources is None else sources[part]
            self._batches.append((part, Batch(self._profile, *lines, first_line=start + 1)))

    def score(self, translations: Sequence[str]) -> Scored:
        if isinstance(translations, str):
            raise FluinadError("translations must be a list of sentences, not one string")
        if len(translations) != self._size:
            raise FluinadError(f"got {len(translations)} translations for {self._size} segments")
        tally = Tally(self._profile, self._references)
        parts = []
        for part, batch in self._batches:
            tally.add(scored := batch.score(translations[part]))
            if scored.columns:
                parts.append(scored.columns)
        result = tally.result()
        return Scored(result, {name: np.concatenate([p[name] for p in parts]) for name in parts[0]})


def reference_streams(references: References | None) -> list[Sequence[str]]:
    if isinstance(references, str):
        raise FluinadError("references must be a list of sentences, not one string")
    if references is not None and len(references) and isinstance(references[0], str):
        return [cast(Sequence[str], references)]
    return [] if references is None else list(references)
