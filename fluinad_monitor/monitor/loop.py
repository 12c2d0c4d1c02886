"""What happens at every checkpoint of any trainer: score, record, decide and publish."""

import logging
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from fluinad_monitor.errors import describe
from fluinad_monitor.outputs.board import Board
from fluinad_monitor.outputs.tables import log_line
from fluinad_monitor.runs.record import PARENT, Record
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.runs.stopping import stop_reason
from fluinad_monitor.runs.trainer import Saved
from fluinad_monitor.scoring.result import Scored
from fluinad_monitor.scoring.scorer import Scorer
from fluinad_monitor.scoring.significance import paired_changes
from fluinad_monitor.storage import digest
from fluinad_monitor.text.in_memory import sentence_list

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Step:
    """A step's translations, scored and not yet recorded."""

    record: Record
    scored: Scored
    dev_sets: Mapping[str, Scored]


@dataclass(frozen=True)
class Scorers:
    main: Scorer
    dev_sets: Mapping[str, Scorer] = field(default_factory=dict)

    def check_against(self, run: Run) -> None:
        dev_sets = {name: scorer._identity for name, scorer in self.dev_sets.items()}
        run.check_measurement(self.main._identity, dev_sets)

    def score(
        self, checkpoint: int, translations: Iterable[str], dev_sets: Mapping[str, Iterable[str]]
    ) -> Step:
        started, lines = time.perf_counter(), sentence_list(translations, "translations")
        scored = self.main.score(lines)
        others = {name: self.dev_sets[name].score(text) for name, text in dev_sets.items()}
        record = Record(
            checkpoint,
            scored.result,
            {name: one.result for name, one in others.items()},
            scored._flags,
            output=digest(lines),
            seconds=round(time.perf_counter() - started, 4),
            time=time.time(),
        )
        return Step(record, scored, others)


class Loop:
    """A full or read-only disk costs it a warning and a gap, and never stops the trainer."""

    def __init__(self, run: Run, settings: Settings) -> None:
        self.run, self.settings = run, settings
        self._board = Board(run, settings.select)
        self._warned: set[str] = set()

    def record(
        self, step: Step, weights: Saved | None = None, *, live: bool, may_stop: bool = True
    ) -> Record:
        """A `live` step is where the trainer is now: it replaces later ones, and may end the run.

        Any other fills a gap.
        """
        history, checkpoint = self.run.history, step.record.checkpoint
        earlier = [record for record in history.records if record.checkpoint < checkpoint]
        record = step.record
        if earlier and earlier[0].checkpoint == PARENT:
            record = replace(record, against_parent=paired_changes(earlier[0].flags, record.flags))
        if live and may_stop:
            record = replace(record, stop=stop_reason([*earlier, record], self.settings.stop))
        log.info(log_line(record, self.settings.select.rate))
        for warning in record.result.warnings:
            self.warn_once(warning)
        with self.harmless(f"store checkpoint {checkpoint}"):
            if live:
                later = [r.checkpoint for r in history.records if r.checkpoint > checkpoint]
                self.run.discard([checkpoint, *later], f"the trainer is back at {checkpoint}")
            self.run.add(record, step.scored, step.dev_sets, weights)
        return record

    def publish(self) -> None:
        """Bring the kept weights and TensorBoard into line with the history."""
        with self.harmless("keep the best weights"):
            self.run.keep_contenders(self.settings.select)
        with self.harmless("write to TensorBoard"):
            self._board.sync()

    def store_settings(self) -> None:
        with self.harmless("store the run's settings"):
            self.settings.write(self.run.layout)

    @contextmanager
    def harmless(self, task: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.warn_once(f"cannot {task}: {describe(error)}")

    def warn_once(self, message: str, topic: str | None = None) -> None:
        if (topic or message) not in self._warned:
            self._warned.add(topic or message)
            log.warning(message)
