"""Every sentence's translations, packed small enough to travel inside the page."""

import base64
import gzip
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

import orjson

from fluinad_monitor.checks.check import hint_in_words, in_words
from fluinad_monitor.decisions.wording import measure_in_words
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.figures import shared_bleu
from fluinad_monitor.evaluation.record import PARENT
from fluinad_monitor.evaluation.result import Result, figure_of, has_references
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.formats import Stored
from fluinad_monitor.labels import error_rates, faults
from fluinad_monitor.labels.kinds import KINDS as WHOLE_KINDS
from fluinad_monitor.reporting import glossary
from fluinad_monitor.reporting.error_kinds import tested_kinds
from fluinad_monitor.reporting.page import terms
from fluinad_monitor.reporting.page.series import Point, Series

BUDGET_BYTES = 9_500_000  # Base64 adds a third, and the figures about 1 MB.
_MAX_CHARACTERS = 2_000
_SAMPLE_EVERY = 10
_MISSED_TERM = "term missed"
_SENTENCE_BLEU = {"bleu": "bleu_cased", "bleu_folded": "bleu"}  # A result's key, and a segment's.


class _Facts(NamedTuple):
    """What is known of one translation. The page's script takes it apart in this order."""

    labels: list[str]
    kind: str
    scores: list[float]  # The risk comes first.
    # Of each finding and hint: what it is in words, and the words to mark on each side.
    findings: list[tuple[str, list[str], list[str]]]
    kinds: Sequence[str] = ()  # The kinds of error that it is listed under.
    bleu: float = 0


@dataclass
class _Story:
    """One sentence through a run. A translation that recurs is stored once."""

    line: int
    source: str
    reference: str
    versions: dict[str, tuple[int, _Facts]] = field(default_factory=dict)
    picks: list[int] = field(default_factory=list)  # At each point, the number of its version.


@dataclass
class _Stories:
    """The translations that each sentence of one dev set has had, from point to point."""

    series: Series
    dev_set: str  # Empty for the main one.
    places: list[int]  # The points whose segments still exist.
    stories: list[_Story]
    has_dev_lines: bool = False  # Whether every segment's line in the user's file is known.
    worst: Sequence[tuple[str, Sequence[object]]] = ()  # Whose and which, on the main dev set.

    @property
    def focus(self) -> int:
        return self.series.focus if self.series.focus in self.places else self.places[-1]

    @property
    def bleu(self) -> tuple[str, str]:
        """The key and the title of the BLEU that every point has on this dev set."""
        results = (point.results.get(self.dev_set) for point in self.series.points)
        return shared_bleu(list(filter(None, results)))

    def context(self, segment: Segment) -> tuple[int, str, str]:
        """Return a segment's line number, source and reference, as the page shows them."""
        source, reference, _ = map(_cut, segment.texts)
        line = segment.dev_line if self.has_dev_lines else None
        return line or segment.line, source, reference


def pack(all_series: Sequence[Series]) -> tuple[str, bool]:
    """Compress all scored translations for the HTML report, and say if text was dropped to fit.

    Labels and scores are always kept. Text is thinned to every n-th checkpoint, unflagged first.
    """
    names = ((series, name) for series in all_series for name in series.points[-1].results)
    sets = [stories for stories in starmap(_read, names) if stories.places]
    sample = [replace(whole, stories=whole.stories[::_SAMPLE_EVERY]) for whole in sets]
    scale = sum(len(s.stories) for s in sets) / max(sum(len(s.stories) for s in sample), 1)
    stride, longest = 1, max(len(series.points) for series in all_series)
    while stride < 4 * longest and scale * len(_encode(sample, stride)) > BUDGET_BYTES:
        stride *= 2
    return base64.b64encode(_encode(sets, stride)).decode(), stride > 1


def _read(series: Series, dev_set: str) -> _Stories:
    text = _Stories(series, dev_set, [], [])
    labels = ["fluent", "inadequate", "looping", *(label.name for label in error_rates())]
    bleu_key = _SENTENCE_BLEU[text.bleu[0]]
    for place, point in enumerate(series.points):
        segments = series.segments(place, dev_set)
        if not segments:
            continue
        if not text.places:
            text.has_dev_lines = all(segment.dev_line for segment in segments)
            text.stories.extend(_Story(*text.context(segment)) for segment in segments)
        text.places.append(place)
        all_kinds = _kinds_of_error(point.results[dev_set], segments)
        for story, segment, kinds in zip(text.stories, segments, all_kinds, strict=True):
            facts = _facts(segment, labels, list(point.result.thresholds))
            facts = facts._replace(kinds=kinds, bleu=round(segment.row.get(bleu_key) or 0, 1))
            # The newest facts count, since a later version of this program may have added a label.
            number, _ = story.versions.get(segment.output, (len(story.versions), None))
            story.versions[segment.output] = number, facts
            story.picks.append(number)
    if text.places and dev_set == MAIN:
        text.worst = [
            (whose, [(*text.context(s), _cut(s.output), tuple(_facts(s, labels, []))) for s in bad])
            for whose, bad in series.worst()
        ]
    return text


def _kinds_of_error(result: Result, segments: Sequence[Segment]) -> list[list[str]]:
    """Each segment's kinds of error. Those that a verdict can name come from its own tests."""
    kinds = tested_kinds(result, segments, hints=True)
    tested = {fault.title for fault in faults() if fault.name in segments[0].row}
    for listed_under, segment in zip(kinds, segments, strict=True):
        if segment.kind and segment.kind not in tested:
            listed_under.append(segment.kind)
        if segment.has("terms_missed"):
            listed_under.append(_MISSED_TERM)
    return kinds


def _facts(segment: Segment, labels: Sequence[str], tests: Sequence[str]) -> _Facts:
    return _Facts(
        [label for label in labels if segment.row.get(label, label == "fluent")],
        segment.kind or "",
        [round(segment.score(name), 1 if name == "bleu" else 2) for name in ("risk", *tests)],
        [
            (_cut(describe(finding)), finding["written"], finding["expected"])
            for describe, evidence in ((in_words, segment.findings), (hint_in_words, segment.hints))
            for finding in evidence
        ],
    )


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}…"


def _encode(sets: Sequence[_Stories], stride: int) -> bytes:
    packed = [_packed(text, stride) for text in sets]
    return gzip.compress(orjson.dumps(packed), compresslevel=5, mtime=0)


def _packed(text: _Stories, stride: int) -> Stored:
    series, stories = text.series, text.stories
    points = [series.points[place] for place in text.places]
    results = [point.results[text.dev_set] for point in points]
    notable = [place for place, p in enumerate(points) if p.roles or p.checkpoint is None]
    bleu_key, bleu_title = text.bleu
    bleus = [figure_of(result, bleu_key) for result in results]
    facts = [[facts for _, facts in story.versions.values()] for story in stories]
    kinds = {kind for versions in facts for version in versions for kind in version.kinds}
    # Without references, FI is too often wrong to open on.
    is_fi_doubtful = results[-1].findings and not has_references(results[-1])
    return {
        "run": series.name,
        "devSet": text.dev_set,
        "text": series.text(text.dev_set),
        "isRun": series.is_run,
        "rate": "critical" if is_fi_doubtful else "any",
        "points": [point.title for point in points],
        "names": [point.name for point in points],
        "shortNames": _short_names(points, is_run=series.is_run),
        "checkpoints": sum(point.checkpoint is not None for point in points),
        "baselines": _baselines(series, points),
        "focus": text.places.index(text.focus),
        "worst": text.worst,
        "scores": terms.columns(results[-1].thresholds),
        "bleu": None if None in bleus else {"title": bleu_title, "scores": bleus},
        "kinds": {kind: _kind_in_words(kind) for kind in sorted(kinds)},
        "segments": [[s.line, s.source, s.reference, _texts(s, notable, stride)] for s in stories],
        # Apart from the text, since numbers beside numbers compress better.
        "facts": [list(map(tuple, versions)) for versions in facts],
        "picks": [story.picks for story in stories],
    }


def _kind_in_words(kind: str) -> str:
    """A kind that a verdict can name gets the verdict's own words."""
    if kind == _MISSED_TERM:
        return "translations that miss a term"
    is_tested = kind not in WHOLE_KINDS or any(kind == fault.title for fault in faults())
    return measure_in_words(kind) if is_tested else glossary.KINDS[kind]


def _short_names(points: Sequence[Point], *, is_run: bool) -> list[str]:
    """The names that stand beside each translation. Systems lose the folder that they share."""
    labels = [point.label for point in points]
    if not is_run:
        above = (f"{parent}{os.sep}" for parent in Path(labels[0]).parents)
        shared = (folder for folder in above if all(label.startswith(folder) for label in labels))
        folder = next(shared, "")
        return [label.removeprefix(folder) or label for label in labels]
    special = {None: labels[-1], PARENT: "the parent"}
    return [special.get(point.checkpoint, f"checkpoint {point.label}") for point in points]


def _baselines(series: Series, points: Sequence[Point]) -> list[int]:
    """The place of what each point is first compared with: the parent, or the first system.

    In a run with no parent it is the checkpoint before, and for a mixture the trainer's best.
    """
    if not series.is_run or points[0].checkpoint == PARENT:
        return [0] * len(points)
    best = next((n for n, point in enumerate(points) if series.trainers_best in point.roles), 0)
    return [best if point.checkpoint is None else n - 1 for n, point in enumerate(points)]


def _texts(story: _Story, notable: list[int], stride: int) -> list[str | None]:
    always = {*story.picks[::stride], *(story.picks[place] for place in notable)}
    if_flagged, errors = set(story.picks[:: max(1, stride // 4)]), {r.name for r in error_rates()}
    return [
        _cut(text)
        if number in always or (number in if_flagged and errors & {*facts.labels})
        else None
        for text, (number, facts) in story.versions.items()
    ]
