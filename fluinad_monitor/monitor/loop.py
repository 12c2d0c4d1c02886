"""The one loop. At every checkpoint of any trainer it scores, records, decides and publishes."""

import logging
import math
import shlex
import time
import weakref
from collections.abc import Callable, Sequence
from dataclasses import replace

from fluinad_monitor.models.slow_lane import SlowLane
from fluinad_monitor.monitor.decodes import Decodes
from fluinad_monitor.monitor.evaluator import Evaluator, Step, Translations
from fluinad_monitor.monitor.messages import Messages
from fluinad_monitor.monitor.setup import Request, set_up
from fluinad_monitor.outputs.board import Board
from fluinad_monitor.outputs.tracking import Tracking
from fluinad_monitor.profiles.fitted import FittedProfile
from fluinad_monitor.runs.evaluation_sets import further_sets, stored_probes
from fluinad_monitor.runs.lock import Lock
from fluinad_monitor.runs.record import PARENT, Record, with_same_rates
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.runs.stopping import stop_reason
from fluinad_monitor.runs.trainer import Saved, Trainer
from fluinad_monitor.scoring.evaluation_set import MAIN, EvaluationSet
from fluinad_monitor.scoring.significance import paired_changes

# In seconds.
BRIEFLY = 1.0  # For a slow model, while a trainer waits too. Past that it goes on beside training.
_FOR_TRACKERS = 60.0

Save = Callable[[Sequence[Record]], Saved | None]  # From the records up to a step, to its weights.


class Loop:
    """The monitor of one run: open it, give it each `step`, and `close` it.

    Opening locks the folder and sets the run up as `request` asks, unless a `profile` shows that
    it is ready. `sets` take the place of the evaluation sets in the folder. A step may `wait` so
    many seconds for slow models. `is_locked` says that a parent process holds the lock.
    """

    def __init__(
        self,
        trainer: Trainer,
        request: Request,
        profile: FittedProfile | None = None,
        *,
        sets: Sequence[EvaluationSet] = (),
        wait: float = BRIEFLY,
        is_locked: bool = False,
    ) -> None:
        layout, self._wait = trainer.layout, wait
        self._lock = None if is_locked else Lock(layout)
        self._unlock = weakref.finalize(self, self._lock.release if self._lock else bool)
        try:
            profile = profile or set_up(trainer, request)
            self.run, self.settings = Run(trainer), request.settings or Settings.read(layout)
            self.messages = Messages(self.settings, None if sets else trainer.larger_sample)
            slow = profile.models.slow
            self._lane = SlowLane(slow, layout.judged) if slow else None
            self._evaluator = Evaluator(self.run, profile, self._lane)
            self._decodes = Decodes(self.run, self._evaluator, self.messages)
            self._evaluator.use(sets or further_sets(layout).values())
            if probes := None if sets else stored_probes(layout):
                self._evaluator.use([EvaluationSet.of_probes(probes)])
            self._evaluator.check() if sets else self._decodes.read_dev_set()
        except BaseException:
            if self._lock:
                self._lock.withdraw()
            raise
        self._board = Board(self.run, self.settings.select)
        self._trackers = [Tracking(name, layout) for name in request.log_to]
        self._new_parent: Step | None = None
        # The checkpoints whose unjudged segments are asked about again, once in each process.
        records = self.run.history.records if self._lane else ()
        self._unjudged = {record.checkpoint for record in records if _has_judge_gaps(record)}
        if request.settings:
            with self.messages.warn_on_error("store the run's settings"):
                self.settings.write(layout)
        self._complete(wait=0)
        if sets:  # A program overwrites its weights, which a kill may have left unkept.
            self._keep_weights()

    @property
    def is_open(self) -> bool:
        """False in a forked child too, which must not write."""
        return self._unlock.alive and (not self._lock or self._lock.held)

    def step(
        self,
        checkpoint: int,
        translations: Translations | None = None,
        *,
        save: Save | None = None,
        may_stop: bool = True,
        is_saved: bool = True,
    ) -> list[Record]:
        """Score the step that the trainer is at, and return the records up to it.

        Without `translations`, the trainer's files are read. Later steps are set aside. If the
        weights are not saved yet, call `publish` once they are: until then, a file under this
        checkpoint's name is an earlier attempt's.
        """
        self._fill_gaps(checkpoint, live=False)
        step = self._score(checkpoint, translations or self._decodes.read(checkpoint))
        self._complete(wait=0)
        records = self._advance(step, save, may_stop)
        self.publish() if is_saved else self._show()
        return records

    def catch_up(self, before: float = math.inf, *, live: bool = False) -> bool:
        """Take in all that the trainer has written. False if it cannot be stored."""
        self._complete(self._wait, restoring=True)
        is_stored = self._fill_gaps(before, live=live)
        self.publish()
        return is_stored

    def publish(self) -> None:
        """Bring the kept weights, TensorBoard and the trackers into line with the history."""
        self._keep_weights()
        self._show()

    def close(self, wait: float = math.inf) -> None:
        """Give slow models so many seconds to finish, and trackers as long or a minute."""
        try:
            if self.is_open:
                self._complete(wait)
                self.publish()
                if waiting := sum(record.pending for record in self.run.history.records):
                    folder = shlex.quote(str(self.run.layout.model_dir))
                    self.messages.once(
                        f"{waiting} checkpoints still wait for the judge; "
                        f"`fluinad watch --once {folder}` finishes them"
                    )
        finally:
            self.abandon(wait)

    def abandon(self, wait: float = math.inf) -> None:
        """Let go of the run as it stands. Only the trackers are waited for."""
        if self.is_open:
            if self._lane:
                self._lane.close()
            deadline = time.monotonic() + min(wait, _FOR_TRACKERS)
            for tracker in self._trackers:
                tracker.close(deadline - time.monotonic())
        self._unlock()

    def __enter__(self) -> "Loop":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self.abandon() if failure else self.close()

    def _fill_gaps(self, before: float, *, live: bool) -> bool:
        """It gives up when results cannot be stored, or a full disk would have the trainer wait
        for ever more of them at each checkpoint."""
        self._decodes.notice_retraining(before)
        for checkpoint, translations in self._decodes.unscored(before, live=live):
            self._record(self._score(checkpoint, translations))
            if not self.run.history.get(checkpoint):
                return False
        return True

    def _score(self, checkpoint: int, translations: Translations) -> Step:
        signature = self._evaluator.scorers[MAIN].identity.signature
        self.run.check_settings(signature, thresholds=False)
        if not self._evaluator.fits_history:
            self.run.start_afresh(checkpoint)
        self._evaluator.check()
        return self._evaluator.score(checkpoint, translations, self._wait)

    def _advance(self, step: Step, save: Save | None, may_stop: bool) -> list[Record]:
        """Many loops validate at step 0 whenever they start, so that alone rewinds nothing."""
        history, checkpoint = self.run.history, step.record.checkpoint
        trained = [record.checkpoint for record in history.records if record.checkpoint != PARENT]
        if checkpoint == PARENT and trained:
            if not (parent := history.get(PARENT)):
                return self._record(step, save)
            if parent.output != step.record.output:
                self.messages.once(
                    "step 0 is already recorded; this one counts if the run starts over"
                )
                self._new_parent = step
            return [step.record]
        if self._new_parent and trained and checkpoint <= trained[0]:
            self._record(self._new_parent, rewinds=True)
        self._new_parent = None
        return self._record(step, save, rewinds=True, may_stop=may_stop)

    def _record(
        self, step: Step, save: Save | None = None, *, rewinds: bool = False, may_stop: bool = False
    ) -> list[Record]:
        history, checkpoint = self.run.history, step.record.checkpoint
        earlier = [record for record in history.records if record.checkpoint < checkpoint]
        *earlier, record = with_same_rates([*earlier, self._against_parent(step.record)])
        if may_stop:
            record = replace(record, stop=stop_reason([*earlier, record], self.settings.stop))
        self.messages.announce(record, step)
        self.messages.warn_of_collapse(step, earlier)
        self.messages.warn_of_forgetting(record, history.get(PARENT))
        self.messages.warn_of_probes(record, history.get(PARENT))
        with self.messages.warn_on_error(f"store checkpoint {checkpoint}"):
            if rewinds:
                later = [r.checkpoint for r in history.records if r.checkpoint > checkpoint]
                self.run.discard([checkpoint, *later], f"the trainer is back at {checkpoint}")
            weights = None
            with self.messages.warn_on_error(f"save the weights of step {checkpoint}"):
                weights = save([*earlier, record]) if save else None
            self.run.add(record, step.scored, weights)
        return [*earlier, record]

    def _complete(self, wait: float, *, restoring: bool = False) -> None:
        """Score again what waits for a slow model or is out of date, as far as `wait` allows.

        With `restoring`, deleted segment files are written again too.
        """
        deadline, segments = time.monotonic() + wait, self.run.segments
        for old in self.run.history.records if self._evaluator.fits_history else ():
            is_outdated = self._evaluator.would_score_otherwise(old)
            is_due = old.pending or is_outdated or old.checkpoint in self._unjudged
            if not (is_due or (restoring and not segments.path(old.checkpoint).exists())):
                continue
            outputs = self._decodes.of_record(old)
            if is_outdated:
                self._say_that_checks_changed(can_score=bool(outputs))
            step = outputs and self._evaluator.score_again(
                old, outputs, deadline - time.monotonic()
            )
            if step and not self._store_again(old, step, is_due):
                return

    def _store_again(self, old: Record, step: Step, is_due: bool) -> bool:
        with self.messages.warn_on_error(f"store checkpoint {old.checkpoint}"):
            if is_due:
                record = replace(self._against_parent(step.record), stop=old.stop)
                self.run.add(record, step.scored, None)
                self._unjudged.discard(old.checkpoint)
                if old.pending:
                    self.messages.announce(record, step)
            else:
                self.run.segments.write(old.checkpoint, step.scored)
            return True
        return False

    def _say_that_checks_changed(self, *, can_score: bool) -> None:
        changed = "the checks or BLEU have changed since this run was last scored"
        if can_score:
            self.messages.once(f"{changed}, so its outputs are scored again", level=logging.INFO)
        else:
            self.messages.once(
                f"{changed}, and some of its outputs are gone; the curves that have changed "
                "start anew without those checkpoints"
            )

    def _against_parent(self, record: Record) -> Record:
        if record.checkpoint == PARENT or not (parent := self.run.history.get(PARENT)):
            return record
        before, after = (one.flags for one in with_same_rates([parent, record]))
        return replace(record, against_parent=paired_changes(before, after))

    def _keep_weights(self) -> None:
        self._decodes.notice_retraining()
        with self.messages.warn_on_error("keep the best weights"):
            self.run.keep_contenders(self.settings.select)

    def _show(self) -> None:
        with self.messages.warn_on_error("write to TensorBoard"):
            self._board.sync()
        for tracker in self._trackers if self.run.history.records else ():
            tracker.notify()


def _has_judge_gaps(record: Record) -> bool:
    return any(result.to_dict().get("judge_gaps") for result in record.results.values())
