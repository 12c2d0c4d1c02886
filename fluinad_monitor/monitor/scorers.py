"""Scoring a step's translations of every dev set, without waiting long for a judge."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from fluinad_monitor.diagnosis.collapse import collapses
from fluinad_monitor.models.judge import JUDGE
from fluinad_monitor.monitor.backlog import Backlog
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.record import Record
from fluinad_monitor.runs.run import Run
from fluinad_monitor.scoring.result import Scored
from fluinad_monitor.scoring.scorer import Scorer
from fluinad_monitor.storage import digest
from fluinad_monitor.text.in_memory import sentence_list
from fluinad_monitor.text.reading import Read
from fluinad_monitor.text.schemes import LATER_SCHEMES


@dataclass(frozen=True)
class Step:
    """A step's translations, scored and not yet recorded."""

    record: Record
    scored: Scored
    dev_sets: Mapping[str, Scored]
    collapses: Mapping[tuple[str, str], str]  # Warnings, by dev set and kind.


def backlog_for(profile: Profile, layout: Layout) -> Backlog | None:
    return Backlog(profile.models[JUDGE], layout.judged) if JUDGE in profile.models else None


def profile_for(run: Run, profile: Profile) -> Profile:
    """The profile as this run reads its text."""
    records = run.history.records
    if records and not records[0].result.texts:
        return replace(profile, _unread_schemes=LATER_SCHEMES)
    return profile


@dataclass(frozen=True)
class Scorers:
    run: Run
    main: Scorer
    dev_sets: Mapping[str, Scorer]
    backlog: Backlog | None

    def check(self) -> None:
        dev_sets = {name: scorer._identity for name, scorer in self.dev_sets.items()}
        self.run.check_measurement(self.main._identity, dev_sets)

    def read(self, lines: list[str], dev_set: str | None = None) -> Read:
        seen = {name for record in self.run.history.records for name in record.result.schemes}
        return (self.dev_sets[dev_set] if dev_set else self.main)._read_in_run(lines, seen)

    def score(
        self,
        checkpoint: int,
        translations: Iterable[str],
        dev_sets: Mapping[str, Iterable[str]],
        wait: float,
    ) -> Step:
        """The step is pending unless a judge that is not behind answers in `wait` seconds."""
        started, lines = time.perf_counter(), sentence_list(translations, "translations")
        others = {n: self.read(sentence_list(t, "translations"), n) for n, t in dev_sets.items()}
        text = self.read(lines)
        is_behind = self.backlog and self.backlog.is_behind and wait < float("inf")
        judged = self._are_judged(text, others, 0 if is_behind else wait)
        return self._step(checkpoint, text, others, digest(lines), started, judged=judged)

    def _step(
        self,
        checkpoint: int,
        text: Read,
        others: Mapping[str, Read],
        output: str,
        started: float,
        *,
        judged: bool,
    ) -> Step:
        scored = self.main._score(text, judged=judged)
        more = {n: self.dev_sets[n]._score(other, judged=judged) for n, other in others.items()}
        collapsed = {
            (name, kind): f"on {name}, {warning}" if name else warning
            for name, one in {"": scored, **more}.items()
            for kind, warning in collapses(one._rows).items()
        }
        record = Record(
            checkpoint,
            replace(scored.result, warnings=[*scored.result.warnings, *collapsed.values()]),
            {name: one.result for name, one in more.items()},
            scored._flags,
            output=output,
            seconds=round(time.perf_counter() - started, 4),
            time=time.time(),
            pending=not judged,
        )
        return Step(record, scored, more, collapsed)

    def score_again(self, record: Record, wait: float) -> Step | None:
        """A pending record with the judge's part in it, from the translations that it stored."""
        if not record.dev_sets.keys() <= self.dev_sets.keys():
            return None
        others = {
            name: Read(self.run.segments.translations(record, name), result.schemes)
            for name, result in {"": record.result, **record.dev_sets}.items()
        }
        if not all(text.sentences for text in others.values()):
            return None
        text = others.pop("")
        if not self._are_judged(text, others, wait):
            return None
        started = time.perf_counter()
        return self._step(record.checkpoint, text, others, record.output, started, judged=True)

    def _are_judged(self, text: Read, others: Mapping[str, Read], wait: float) -> bool:
        if not self.backlog:
            return True
        questions = self.main._questions(text)
        questions += [q for n, other in others.items() for q in self.dev_sets[n]._questions(other)]
        return self.backlog.answer(questions, wait)
