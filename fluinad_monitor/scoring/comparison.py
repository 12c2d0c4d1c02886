"""Several systems' outputs on one test set, under one profile."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.metrics.significance import Change, paired_change
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.scoring.result import Result, Scored, Segment
from fluinad_monitor.scoring.scorer import Scorer
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.lines import Paths, path_list, read_parallel


@dataclass(frozen=True)
class System:
    name: str
    against_first: Change | None
    _scored: Scored

    @property
    def result(self) -> Result:
        return self._scored.result

    @property
    def segments(self) -> list[Segment]:
        return self._scored.segments

    def to_dict(self) -> dict[str, Any]:
        change = self.against_first and asdict(self.against_first)
        return {"name": self.name, **self.result.to_dict(), "against_first": change}


def compare(
    profile: Profile | StrPath,
    hyps: Sequence[StrPath],
    *,
    ref: Paths = None,
    src: StrPath | None = None,
) -> list[System]:
    """Score each file in `hyps`, and test each against the first on the same segments."""
    hyps, references = path_list(hyps), path_list(ref)
    if not hyps:
        raise FluinadError("there are no systems to compare")
    files = list(zip(*read_parallel([*hyps, *references, *path_list(src)]), strict=True))
    streams = files[len(hyps) : len(hyps) + len(references)]
    scorer = Scorer(profile, streams, sources=files[-1] if src else None)
    scored = [scorer.score(lines) for lines in files[: len(hyps)]]
    first, *others = (system._columns["fi"] for system in scored)
    changes = [None, *(paired_change(first, other) for other in others)]
    return list(map(System, map(str, hyps), changes, scored))
