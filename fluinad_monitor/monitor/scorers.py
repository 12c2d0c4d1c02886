"""Scoring a step's translations of every dev set, without waiting long for a judge."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from fluinad_monitor.models.judge import JUDGE
from fluinad_monitor.monitor.backlog import Backlog
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.record import Record
from fluinad_monitor.runs.run import Run
from fluinad_monitor.scoring.result import Scored
from fluinad_monitor.scoring.scorer import Scorer
from fluinad_monitor.storage import digest


@dataclass(frozen=True)
class Step:
    """A step's translations, scored and not yet recorded."""

    record: Record
    scored: Scored
    dev_sets: Mapping[str, Scored]


def backlog_for(profile: Profile, layout: Layout) -> Backlog | None:
    return Backlog(profile.models[JUDGE], layout.judged) if JUDGE in profile.models else None


@dataclass(frozen=True)
class Scorers:
    main: Scorer
    dev_sets: Mapping[str, Scorer]
    backlog: Backlog | None

    def check_against(self, run: Run) -> None:
        dev_sets = {name: scorer._identity for name, scorer in self.dev_sets.items()}
        run.check_measurement(self.main._identity, dev_sets)

    def score(
        self,
        checkpoint: int,
        translations: Iterable[str],
        dev_sets: Mapping[str, Iterable[str]],
        wait: float,
    ) -> Step:
        """The step is pending unless a judge that is not behind answers in `wait` seconds."""
        started, lines = time.perf_counter(), self.main._checked(translations)
        others = {name: self.dev_sets[name]._checked(text) for name, text in dev_sets.items()}
        is_behind = self.backlog and self.backlog.is_behind and wait < float("inf")
        judged = self._are_judged(lines, others, 0 if is_behind else wait)
        scored = self.main._score(lines, judged=judged)
        more = {
            name: self.dev_sets[name]._score(text, judged=judged) for name, text in others.items()
        }
        record = Record(
            checkpoint,
            scored.result,
            {name: one.result for name, one in more.items()},
            scored._flags,
            output=digest(lines),
            seconds=round(time.perf_counter() - started, 4),
            time=time.time(),
            pending=not judged,
        )
        return Step(record, scored, more)

    def score_again(self, run: Run, record: Record, wait: float) -> Step | None:
        """A pending record with the judge's part in it, from the translations that it stored."""
        if not record.dev_sets.keys() <= self.dev_sets.keys():
            return None
        texts = {name: run.segments.translations(record, name) for name in ("", *record.dev_sets)}
        lines, others = texts[""], {name: texts[name] for name in record.dev_sets}
        if all(texts.values()) and self._are_judged(lines, others, wait):
            return self.score(record.checkpoint, lines, others, wait=0)
        return None

    def _are_judged(self, lines: list[str], others: Mapping[str, list[str]], wait: float) -> bool:
        if not self.backlog:
            return True
        questions = self.main._questions(lines)
        questions += [
            q for name, text in others.items() for q in self.dev_sets[name]._questions(text)
        ]
        return self.backlog.answer(questions, wait)
