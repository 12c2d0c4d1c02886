"""The one loop. At every checkpoint of any trainer it scores, records, decides and publishes."""

import logging
import math
import shlex
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from fluinad_monitor.decisions.ranking import NEVER_USABLE, guarded_rate
from fluinad_monitor.decisions.stopping import stop_reason
from fluinad_monitor.evaluation.evaluation import Outputs
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.record import PARENT, Record, with_same_rates
from fluinad_monitor.evaluation.significance import paired_changes
from fluinad_monitor.monitor.messages import Messages
from fluinad_monitor.monitor.steps import ScoredStep, StepScorer, Translations
from fluinad_monitor.options import SelectPolicy
from fluinad_monitor.outputs.board import Board
from fluinad_monitor.outputs.tracking import Tracking
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.lock import Lock
from fluinad_monitor.run.settings import Settings
from fluinad_monitor.run.trainer import Saved

# In seconds.
BRIEFLY = 1.0  # For a slow model, while a trainer waits too. Past that it goes on beside training.
_FOR_TRACKERS = 60.0

Save = Callable[[Sequence[Record]], Saved | None]  # From the records up to a step, to its weights.
Recover = Callable[[Record], Outputs | None]  # From a record, to the translations behind it.


@dataclass(frozen=True)
class StepReport:
    """What the monitor tells a trainer after a checkpoint: scores so far, and whether to stop."""

    records: Sequence[Record]
    policy: SelectPolicy

    @property
    def record(self) -> Record:
        return self.records[-1]

    @property
    def stop(self) -> str | None:
        """Why training should end at this step, or None."""
        return self.record.stop

    def guarded(
        self, rate: str | None = None, dev_set: str = MAIN, *, bleu_points: float = 1e5
    ) -> float:
        """Give an error rate in a form that is safe to minimise: by default, the policy's rate.

        Ties go to BLEU, of which `bleu_points` weigh as much as one point of the rate.
        """
        if dev_set not in self.record.results:
            return NEVER_USABLE
        records = self.records
        if dev_set != MAIN:
            records = [
                replace(record, result=record.dev_sets[dev_set])
                for record in records
                if dev_set in record.dev_sets
            ]
        policy = replace(self.policy, rate=rate or self.policy.rate)
        return guarded_rate(records, policy, bleu_points)


@contextmanager
def lock_for_loop(layout: Layout) -> Iterator[Lock]:
    """Lock a run's folder while monitoring is set up, and unlock it if the block raises.

    In that case, any folders that were made for the lock are removed too. Otherwise the lock stays
    held after the block, for the `Loop` to release.
    """
    lock = Lock(layout)
    try:
        yield lock
    except BaseException:
        lock.withdraw()
        raise


class Loop:
    """Scores and records each checkpoint of one run, and decides whether training should stop.

    Open it, give it each `step`, and `close` it.

    It reads no trainer's translations. It releases the `lock` at its end, and has none if a parent
    process holds that. A step may `wait` so many seconds for a judge. `recover` is asked for the
    translations of a checkpoint that must be scored again, if its segment files are gone.
    """

    def __init__(
        self,
        scorer: StepScorer,
        settings: Settings,
        messages: Messages,
        lock: Lock | None,
        *,
        wait: float = BRIEFLY,
        log_to: Sequence[str] = (),
        recover: Recover = lambda record: None,
    ) -> None:
        self._scorer, self._run, self._settings = scorer, scorer.run, settings
        self._messages, self._wait, self._recover = messages, wait, recover
        self._lock = lock
        self._unlock = weakref.finalize(self, _release, lock)
        self._board = Board(self._run)
        self._trackers = [Tracking(name, self._run.layout) for name in log_to]
        self._new_parent: ScoredStep | None = None
        # The checkpoints whose unjudged segments are asked about again, once in each process.
        records = self._run.history.records if scorer.has_judge else ()
        self._unjudged = {record.checkpoint for record in records if _has_judge_gaps(record)}
        self._complete(wait=0)

    @property
    def is_open(self) -> bool:
        """Whether the loop may still write. It may not once closed, or in a forked child."""
        return self._unlock.alive and (not self._lock or self._lock.held)

    def step(
        self,
        checkpoint: int,
        translations: Translations,
        *,
        save: Save | None = None,
        may_stop: bool = True,
        is_saved: bool = True,
    ) -> StepReport:
        """Score the step that the trainer is at. Later steps in the history are set aside.

        If the weights are not saved yet, call `publish` once they are: until then, a file under
        this checkpoint's name is an earlier attempt's.
        """
        step = self._score(checkpoint, translations)
        self._complete(wait=0)
        records = self._advance(step, save, may_stop)
        if is_saved:
            self.publish()
        else:
            self._draw_curves()
        return StepReport(records, self._settings.select)

    def missed_step(self, checkpoint: int, translations: Translations) -> bool:
        """Score a step that the trainer may have left behind. False if it cannot be stored."""
        self._record(self._score(checkpoint, translations))
        return self._run.history.get(checkpoint) is not None

    def mend(self) -> None:
        """Wait for the judge as a step would, and write deleted segment files again."""
        self._complete(self._wait, restoring=True)

    def publish(self) -> None:
        """Take in the weights that the trainer has saved, keep the best, and show the choice."""
        with self._messages.warn_on_error("keep the best weights"):
            self._run.weights.record_new_checksums(self._run.history.records)
        self._choose()

    def close(self, wait: float = math.inf) -> None:
        """Give the judge up to `wait` seconds to finish, and let go of the run.

        The trackers get as long, but at most a minute.
        """
        try:
            if self.is_open:
                self._complete(wait)
                self._choose()
                self._warn_of_pending_records()
        finally:
            self.abandon(wait)

    def abandon(self, wait: float = math.inf) -> None:
        """Let go of the run as it stands. Only the trackers are waited for."""
        if self.is_open:
            self._scorer.close()
            deadline = time.monotonic() + min(wait, _FOR_TRACKERS)
            for tracker in self._trackers:
                tracker.close(deadline - time.monotonic())
        self._unlock()

    def _score(self, checkpoint: int, translations: Translations) -> ScoredStep:
        self._scorer.check_profile()
        if not self._scorer.fits_history:
            self._run.start_afresh(checkpoint)
        self._scorer.check_comparable()
        return self._scorer.score(checkpoint, translations, self._wait)

    def _advance(self, step: ScoredStep, save: Save | None, may_stop: bool) -> list[Record]:
        """Many loops validate at step 0 whenever they start, so that alone rewinds nothing."""
        history, checkpoint = self._run.history, step.record.checkpoint
        trained = [record.checkpoint for record in history.records if record.checkpoint != PARENT]
        if checkpoint == PARENT and trained:
            parent = history.get(PARENT)
            if not parent:
                return self._record(step, save)
            if parent.output != step.record.output:
                self._messages.once(
                    "step 0 is already recorded with other translations; the new ones count only "
                    "if the run starts over"
                )
                self._new_parent = step
            return [step.record]
        if self._new_parent and trained and checkpoint <= trained[0]:
            self._record(self._new_parent, rewinds=True)
        self._new_parent = None
        return self._record(step, save, rewinds=True, may_stop=may_stop)

    def _record(
        self,
        step: ScoredStep,
        save: Save | None = None,
        *,
        rewinds: bool = False,
        may_stop: bool = False,
    ) -> list[Record]:
        history, checkpoint, messages = self._run.history, step.record.checkpoint, self._messages
        earlier = [record for record in history.records if record.checkpoint < checkpoint]
        *earlier, record = with_same_rates([*earlier, self._against_parent(step.record)])
        if may_stop:
            record = replace(record, stop=stop_reason([*earlier, record], self._settings.stop))
        if not earlier:
            messages.explain_figures(record)
        messages.announce(record, step)
        messages.warn_of_collapse(step, earlier)
        messages.warn_of_forgetting(record, history.get(PARENT))
        messages.warn_of_probes(record, history.get(PARENT))
        with messages.warn_on_error(f"store checkpoint {checkpoint}"):
            if rewinds:
                later = [r.checkpoint for r in history.records if r.checkpoint > checkpoint]
                self._run.discard([checkpoint, *later], f"the trainer is back at {checkpoint}")
            weights = None
            with messages.warn_on_error(f"save the weights of step {checkpoint}"):
                weights = save([*earlier, record]) if save else None
            self._run.add(record, step.evaluation, weights)
            self._board.hand_over(checkpoint, step.evaluation)
        return [*earlier, record]

    def _complete(self, wait: float, *, restoring: bool = False) -> None:
        """Score again what waits for a slow model or is out of date, as far as `wait` allows.

        With `restoring`, deleted segment files are written again too.
        """
        if not self._scorer.fits_history:
            return
        deadline = time.monotonic() + wait
        for old in self._run.history.records:
            is_outdated = self._scorer.would_score_otherwise(old)
            is_due = old.pending or is_outdated or old.checkpoint in self._unjudged
            is_deleted = restoring and not self._run.segments.path(old.checkpoint).exists()
            if not (is_due or is_deleted):
                continue
            step = self._score_again(old, deadline, is_outdated)
            if step and not self._store_again(old, step, is_due):
                return

    def _score_again(self, old: Record, deadline: float, is_outdated: bool) -> ScoredStep | None:
        outputs = self._translations_of(old)
        if is_outdated:
            self._say_that_checks_changed(can_score=bool(outputs))
        if not outputs:
            return None
        return self._scorer.score_again(old, outputs, deadline - time.monotonic())

    def _translations_of(self, record: Record) -> Outputs | None:
        if not record.results.keys() <= self._scorer.evaluator.scorers.keys():
            return None
        stored = {name: self._run.segments.translations(record, name) for name in record.results}
        if all(output.sentences for output in stored.values()):
            return stored
        return self._recover(record)

    def _store_again(self, old: Record, step: ScoredStep, is_due: bool) -> bool:
        with self._messages.warn_on_error(f"store checkpoint {old.checkpoint}"):
            if is_due:
                record = replace(self._against_parent(step.record), stop=old.stop)
                self._run.add(record, step.evaluation, None)
                self._board.hand_over(old.checkpoint, step.evaluation)
                self._unjudged.discard(old.checkpoint)
                if old.pending:
                    self._messages.announce(record, step)
            else:
                self._run.restore_segments(old, step.evaluation)
            return True
        return False

    def _say_that_checks_changed(self, *, can_score: bool) -> None:
        changed = "the checks or BLEU have changed since this run was last scored"
        if can_score:
            self._messages.once(f"{changed}, so its outputs are scored again", level=logging.INFO)
        else:
            self._messages.once(
                f"{changed}, and some of its outputs are gone; the curves that have changed "
                "start anew without those checkpoints"
            )

    def _warn_of_pending_records(self) -> None:
        waiting = sum(record.pending for record in self._run.history.records)
        if waiting:
            folder = shlex.quote(str(self._run.layout.model_dir))
            self._messages.once(
                f"{waiting} checkpoints still wait for the judge; "
                f"`fluinad watch --once {folder}` finishes them"
            )

    def _against_parent(self, record: Record) -> Record:
        parent = self._run.history.get(PARENT)
        if record.checkpoint == PARENT or not parent:
            return record
        before, after = (same.flags for same in with_same_rates([parent, record]))
        return replace(record, against_parent=paired_changes(before, after))

    def _choose(self) -> None:
        """Bring the kept weights, TensorBoard and the trackers into line with the history."""
        with self._messages.warn_on_error("keep the best weights"):
            self._run.keep_contenders(self._settings.select)
        self._draw_curves()
        with self._messages.warn_on_error("write to TensorBoard"):
            self._board.show_choice(self._settings.select)

    def _draw_curves(self) -> None:
        with self._messages.warn_on_error("write to TensorBoard"):
            self._board.sync()
        if self._run.history.records:
            for tracker in self._trackers:
                tracker.notify()


def _release(lock: Lock | None) -> None:
    if lock:
        lock.release()


def _has_judge_gaps(record: Record) -> bool:
    return any(result.to_dict().get("judge_gaps") for result in record.results.values())
