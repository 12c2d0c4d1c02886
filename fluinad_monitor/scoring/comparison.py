"""Several systems' outputs on one test set, under one profile."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.scoring.result import Result, Scored, Segment
from fluinad_monitor.scoring.scorer import Scorer
from fluinad_monitor.scoring.significance import Change, changes_as_keys, paired_changes
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.lines import path_list
from fluinad_monitor.text.reading import NO_SCHEME, Read


@dataclass(frozen=True)
class System:
    name: str
    against_first: Change | None  # In the rate that was asked for.
    _scored: Scored
    _changes: dict[str, Change] = field(default_factory=dict)  # In each error rate.
    _files: Sequence[StrPath] = ()  # What it was read from.
    _rate: str = "fi"

    @property
    def result(self) -> Result:
        return self._scored.result

    @property
    def segments(self) -> list[Segment]:
        return self._scored.segments

    def to_dict(self) -> dict[str, Any]:
        changes = changes_as_keys("against_first", self._changes)
        asked_for = self.against_first and asdict(self.against_first)
        return {"name": self.name, **self.result.to_dict(), **changes, "against_first": asked_for}


def compare_files(
    profile: Profile,
    hyps: Sequence[StrPath],
    references: Sequence[StrPath],
    src: StrPath | None,
    rate: str,
    scheme: str | None,
) -> list[System]:
    paths = [*hyps, *references, *path_list(src)]
    files = profile._reader(scheme).files(paths, wrapped=True)
    texts = list(map(list, zip(*files, strict=True)))
    streams = texts[len(hyps) : len(hyps) + len(references)]
    scorer = Scorer(profile, streams, sources=texts[-1] if src else None, scheme=NO_SCHEME)
    systems: list[System] = []
    for name, sentences, text in zip(hyps, texts, files.texts, strict=False):
        scored = scorer._score(Read(sentences, text.found), judged=True)
        changes = paired_changes(systems[0]._scored._flags, scored._flags) if systems else {}
        systems.append(System(str(name), changes.get(rate), scored, changes, paths, rate))
    return systems
