"""Every segment's translations, packed small enough to travel inside the page."""

import base64
import gzip
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from fluinad_monitor.outputs.page.series import Series

BUDGET_BYTES = 9_500_000  # Base64 adds a third, and the figures about 1 MB.
_MAX_CHARACTERS = 2_000
_SAMPLE_EVERY = 10


@dataclass
class _Story:
    """One segment through a run. A translation that recurs is stored once."""

    line: int
    source: str
    reference: str
    versions: dict[str, tuple[int, list[Any]]] = field(default_factory=dict)
    picks: list[int] = field(default_factory=list)


def pack(all_series: Sequence[Series]) -> tuple[str, bool]:
    """The page's data, and whether some translations' text had to be left out.

    Labels and scores are always kept. Text is thinned to every n-th checkpoint, unflagged first.
    """
    stories = [_stories(series) for series in all_series]
    sample = [run[::_SAMPLE_EVERY] for run in stories]
    scale = sum(map(len, stories)) / sum(map(len, sample))
    stride, longest = 1, max(len(series.points) for series in all_series)
    while stride < 4 * longest and scale * len(_encode(all_series, sample, stride)) > BUDGET_BYTES:
        stride *= 2
    return base64.b64encode(_encode(all_series, stories, stride)).decode(), stride > 1


def _stories(series: Series) -> list[_Story]:
    stories: list[_Story] = []
    for place, point in enumerate(series.points):
        segments = series.segments(place)
        stories = stories or [
            _Story(s["line"], _cut(s["source"] or ""), _cut(s["reference"] or "")) for s in segments
        ]
        for story, s in zip(stories, segments, strict=True):
            if s["output"] not in story.versions:
                scores = [
                    round(s[name], 1 if name == "bleu" else 2) for name in point.result.thresholds
                ]
                labels = 4 * s["fi"] + 2 * s["fluent"] + s["inadequate"]
                facts = [labels, s["kind"] or "", round(s["risk"], 2), *scores]
                story.versions[s["output"]] = len(story.versions), facts
            story.picks.append(story.versions[s["output"]][0])
    return stories


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}…"


def _encode(all_series: Sequence[Series], stories: list[list[_Story]], stride: int) -> bytes:
    runs = []
    for series, run in zip(all_series, stories, strict=True):
        notable = [place for place, p in enumerate(series.points) if p.roles or not series.is_run]
        runs.append(
            {
                "name": series.name,
                "isRun": series.is_run,
                "points": [point.title for point in series.points],
                "focus": series.focus,
                "scores": list(series.points[0].result.thresholds),
                "segments": [
                    [s.line, s.source, s.reference, _texts(s, notable, stride)] for s in run
                ],
                # Apart from the text, since numbers beside numbers compress better.
                "facts": [[facts for _, facts in story.versions.values()] for story in run],
                "picks": [story.picks for story in run],
            }
        )
    return gzip.compress(orjson.dumps(runs), compresslevel=5, mtime=0)


def _texts(story: _Story, notable: list[int], stride: int) -> list[str | None]:
    always = {*story.picks[::stride], *(story.picks[place] for place in notable)}
    if_flagged = set(story.picks[:: max(1, stride // 4)])
    return [
        _cut(text) if number in always or (facts[0] >= 4 and number in if_flagged) else None
        for text, (number, facts) in story.versions.items()
    ]
