"""Every segment's translations, packed small enough to travel inside the page."""

import base64
import gzip
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import NamedTuple

import orjson

from fluinad_monitor.checks.check import hint_in_words, in_words
from fluinad_monitor.evaluation.result import has_references
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.labels import error_rates
from fluinad_monitor.reporting.page import terms
from fluinad_monitor.reporting.page.series import Series

BUDGET_BYTES = 9_500_000  # Base64 adds a third, and the figures about 1 MB.
_MAX_CHARACTERS = 2_000
_SAMPLE_EVERY = 10


class _Facts(NamedTuple):
    """The page's script takes these apart in this order."""

    labels: list[str]
    kind: str
    scores: list[float]  # The risk comes first.
    # Of each finding and hint: its kind, what it is in words, and the words to mark on each side.
    findings: list[tuple[str, str, list[str], list[str]]]


@dataclass
class _Story:
    """One segment through a run. A translation that recurs is stored once."""

    line: int
    source: str
    reference: str
    versions: dict[str, tuple[int, _Facts]] = field(default_factory=dict)
    picks: list[int] = field(default_factory=list)


@dataclass
class _Stories:
    """The translations that each segment of one dev set has had, from point to point."""

    series: Series
    dev_set: str  # Empty for the main one.
    places: list[int]  # The points whose segments still exist.
    stories: list[_Story]
    has_dev_lines: bool = False  # Whether every segment's line in the user's file is known.
    worst: Sequence[tuple[str, Sequence[object]]] = ()  # Whose and which, on the main dev set.

    @property
    def focus(self) -> int:
        return self.series.focus if self.series.focus in self.places else self.places[-1]

    def context(self, segment: Segment) -> tuple[int, str, str]:
        source, reference, _ = map(_cut, segment.texts)
        return (self.has_dev_lines and segment.dev_line) or segment.line, source, reference


def pack(all_series: Sequence[Series]) -> tuple[str, bool]:
    """The page's data, and whether some translations' text had to be left out.

    Labels and scores are always kept. Text is thinned to every n-th checkpoint, unflagged first.
    """
    sets = ((s, name) for s in all_series for name in ("", *s.points[-1].dev_sets))
    runs = [run for run in starmap(_read, sets) if run.places]
    sample = [replace(run, stories=run.stories[::_SAMPLE_EVERY]) for run in runs]
    scale = sum(len(run.stories) for run in runs) / max(sum(len(r.stories) for r in sample), 1)
    stride, longest = 1, max(len(series.points) for series in all_series)
    while stride < 4 * longest and scale * len(_encode(sample, stride)) > BUDGET_BYTES:
        stride *= 2
    return base64.b64encode(_encode(runs, stride)).decode(), stride > 1


def _read(series: Series, dev_set: str) -> _Stories:
    run = _Stories(series, dev_set, [], [])
    labels = ["fluent", "inadequate", "looping", *(label.name for label in error_rates())]
    for place, point in enumerate(series.points):
        if not (segments := series.segments(place, dev_set)):
            continue
        if not run.places:
            run.has_dev_lines = all(segment.dev_line for segment in segments)
            run.stories.extend(_Story(*run.context(segment)) for segment in segments)
        run.places.append(place)
        for story, segment in zip(run.stories, segments, strict=True):
            facts = _facts(segment, labels, list(point.result.thresholds))
            known = story.versions.setdefault(segment.output, (len(story.versions), facts))
            if known[1] != facts:  # A later release has added a label.
                story.versions[segment.output] = known[0], facts
            story.picks.append(known[0])
    if run.places and not dev_set:
        run.worst = [
            (whose, [(*run.context(s), _cut(s.output), tuple(_facts(s, labels, []))) for s in some])
            for whose, some in series.worst()
        ]
    return run


def _facts(segment: Segment, labels: Sequence[str], tests: Sequence[str]) -> _Facts:
    return _Facts(
        [label for label in labels if segment.row.get(label, label == "fluent")],
        segment.kind or "",
        [round(segment.score(name), 1 if name == "bleu" else 2) for name in ("risk", *tests)],
        [
            (found["kind"], _cut(describe(found)), found["written"], found["expected"])
            for describe, evidence in ((in_words, segment.findings), (hint_in_words, segment.hints))
            for found in evidence
        ],
    )


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}…"


def _encode(runs: Sequence[_Stories], stride: int) -> bytes:
    packed = []
    for run in runs:
        series = run.series
        points = [series.points[place] for place in run.places]
        result = points[-1].dev_sets.get(run.dev_set, points[-1].result)
        notable = [place for place, p in enumerate(points) if p.roles or p.checkpoint is None]
        rival = next((n for n, p in enumerate(points) if series.trainers_best in p.roles), 0)
        packed.append(
            {
                "run": series.name,
                "devSet": run.dev_set,
                "isRun": series.is_run,
                # Without references, FI is too often wrong to open on.
                "rate": "critical"
                if result.findings and not has_references(result)
                else series.rate,
                "names": [point.name for point in points],
                # What each is set against at first: progress shows against the one before.
                "baselines": [
                    0 if run.dev_set else rival if p.checkpoint is None else n - 1
                    for n, p in enumerate(points)
                ],
                "points": [point.title for point in points],
                "focus": run.places.index(run.focus),
                "worst": run.worst,
                "scores": terms.columns(result.thresholds),
                "segments": [
                    [s.line, s.source, s.reference, _texts(s, notable, stride)] for s in run.stories
                ],
                # Apart from the text, since numbers beside numbers compress better.
                "facts": [[tuple(f) for _, f in story.versions.values()] for story in run.stories],
                "picks": [story.picks for story in run.stories],
            }
        )
    return gzip.compress(orjson.dumps(packed), compresslevel=5, mtime=0)


def _texts(story: _Story, notable: list[int], stride: int) -> list[str | None]:
    always = {*story.picks[::stride], *(story.picks[place] for place in notable)}
    if_flagged, errors = set(story.picks[:: max(1, stride // 4)]), {r.name for r in error_rates()}
    return [
        _cut(text)
        if number in always or (number in if_flagged and errors & {*facts.labels})
        else None
        for text, (number, facts) in story.versions.items()
    ]
