"""What happens at every checkpoint of any trainer: score, record, decide and publish."""

import logging
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from fluinad_monitor.errors import describe
from fluinad_monitor.monitor.scorers import Scorers, Step
from fluinad_monitor.outputs.board import Board
from fluinad_monitor.outputs.tables import checks_off_text, log_line
from fluinad_monitor.outputs.tracking import Tracking, tracker_names
from fluinad_monitor.runs.guards import translates
from fluinad_monitor.runs.record import PARENT, Record
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.runs.stopping import stop_reason
from fluinad_monitor.runs.trainer import Saved
from fluinad_monitor.scoring.significance import paired_changes

log = logging.getLogger(__name__)


class Loop:
    """A full or read-only disk costs it a warning and a gap, and never stops the trainer."""

    def __init__(self, run: Run, settings: Settings, log_to: Sequence[str] = ()) -> None:
        self.run, self.settings = run, settings
        self._board = Board(run, settings.select)
        self._trackers = [Tracking(name, run.layout) for name in tracker_names(log_to)]
        self._warned: set[str] = set()
        self._collapsed: set[object] = set()

    def record(
        self, step: Step, weights: Saved | None = None, *, live: bool, may_stop: bool = True
    ) -> Record:
        """A `live` step is where the trainer is now: it replaces later ones, and may end the run.

        Any other fills a gap.
        """
        history, checkpoint = self.run.history, step.record.checkpoint
        earlier = [record for record in history.records if record.checkpoint < checkpoint]
        record = self._against_parent(step.record)
        if live and may_stop:
            record = replace(record, stop=stop_reason([*earlier, record], self.settings.stop))
        self._announce(record, step)
        self._warn_of_collapse(step, earlier)
        with self.harmless(f"store checkpoint {checkpoint}"):
            if live:
                later = [r.checkpoint for r in history.records if r.checkpoint > checkpoint]
                self.run.discard([checkpoint, *later], f"the trainer is back at {checkpoint}")
            self.run.add(record, step.scored, step.dev_sets, weights)
        return record

    def complete(self, scorers: Scorers, wait: float = 0) -> None:
        """Finish the pending records that the judge catches up with in `wait` seconds."""
        deadline = time.monotonic() + wait
        for old in [record for record in self.run.history.records if record.pending]:
            if step := scorers.score_again(old, deadline - time.monotonic()):
                record = replace(self._against_parent(step.record), stop=old.stop)
                self._announce(record, step)
                with self.harmless(f"store checkpoint {record.checkpoint}"):
                    self.run.add(record, step.scored, step.dev_sets, None)

    def _against_parent(self, record: Record) -> Record:
        if record.checkpoint == PARENT or not (parent := self.run.history.get(PARENT)):
            return record
        return replace(record, against_parent=paired_changes(parent.flags, record.flags))

    def _announce(self, record: Record, step: Step) -> None:
        log.info(log_line(record, self.settings.select.rate))
        for warning in step.scored.result.warnings:
            self.warn_once(warning, topic=re.sub(r"\d+|, as in .*", "", warning))
        notes = {"reading the output as": " + ".join(record.result.schemes)}
        notes["checks that are off:"] = checks_off_text(record.result)
        for note in (f"{topic} {text}" for topic, text in notes.items() if text):
            if note not in self._warned:
                self._warned.add(note)
                log.info(note)

    def _warn_of_collapse(self, step: Step, earlier: Sequence[Record]) -> None:
        """Once when it begins. A new model starts out like that, which is worth only a note."""
        is_young = len(earlier) < self.settings.stop.warmup
        is_young &= not any(translates(record.result) for record in (*earlier, step.record))
        begun = {(is_young, *kind): warning for kind, warning in step.collapses.items()}
        for warning in (text for key, text in begun.items() if key not in self._collapsed):
            message = f"at checkpoint {step.record.checkpoint} {warning}"
            if is_young:
                log.info(f"{message}; that is usual so early")
            else:
                log.warning(f"{message}; `fluinad explain` looks for the cause")
        self._collapsed = set(begun)

    def publish(self) -> None:
        """Bring the kept weights and TensorBoard into line with the history."""
        self.keep_weights()
        self.show()

    def keep_weights(self) -> None:
        with self.harmless("keep the best weights"):
            self.run.keep_contenders(self.settings.select)

    def show(self) -> None:
        with self.harmless("write to TensorBoard"):
            self._board.sync()
        for tracker in self._trackers:
            tracker.notify()

    def close(self, wait: float = 60) -> None:
        """Give the trackers so many seconds to catch up."""
        deadline = time.monotonic() + wait
        for tracker in self._trackers:
            tracker.close(deadline - time.monotonic())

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
