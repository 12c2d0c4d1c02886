"""Feeding the loop from a trainer's folder, which holds its dev set and its translations."""

import math
from collections.abc import Collection, Mapping
from contextlib import nullcontext

from fluinad_monitor.evaluation.evaluation_set import EvaluationSet
from fluinad_monitor.monitor.decodes import Decodes
from fluinad_monitor.monitor.loop import BRIEFLY, Loop, Save, StepReport, lock_for_loop
from fluinad_monitor.monitor.messages import Messages
from fluinad_monitor.monitor.setup import Request, set_up
from fluinad_monitor.monitor.steps import StepScorer, Translations
from fluinad_monitor.profile.profile import Profile
from fluinad_monitor.run.evaluation_sets import further_sets, stored_probes
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.settings import Settings
from fluinad_monitor.run.trainer import Trainer


class FolderFeed:
    """Scores and records the dev-set translations that a trainer writes to its run's folder.

    It passes each file to a `Loop`, including any files that were missed earlier.

    Opening locks the folder and sets the run up as `request` asks, unless a `profile` shows that
    it is ready. `wait` is as for `Loop`. `is_locked` says that a parent process holds the lock.
    """

    def __init__(
        self,
        trainer: Trainer,
        request: Request,
        profile: Profile | None = None,
        *,
        wait: float = BRIEFLY,
        is_locked: bool = False,
    ) -> None:
        layout = trainer.layout
        with nullcontext() if is_locked else lock_for_loop(layout) as lock:
            profile = profile or set_up(trainer, request)
            self.run = Run(trainer)
            self.settings = request.settings or Settings.read(layout)
            self.messages = Messages(self.settings, trainer.larger_sample)
            scorer = StepScorer(self.run, profile, further_sets(layout).values())
            probes = stored_probes(layout)
            if probes:
                scorer.use(EvaluationSet.of_probes(probes))
            self._decodes = Decodes(scorer, self.messages)
        if request.settings:
            with self.messages.warn_on_error("store the run's settings"):
                self.settings.write(layout)
        self._loop = Loop(
            scorer,
            self.settings,
            self.messages,
            lock,
            wait=wait,
            log_to=request.log_to,
            recover=self._decodes.of_record,
        )

    @property
    def is_open(self) -> bool:
        return self._loop.is_open

    def step(
        self,
        checkpoint: int,
        translations: Translations | None = None,
        *,
        cut_off: Mapping[str, Collection[int]] | None = None,
        save: Save | None = None,
        may_stop: bool = True,
        is_saved: bool = True,
    ) -> StepReport:
        """Score the step that the trainer is at, after any earlier step that the history lacks.

        Without `translations`, they are read from the trainer's files. `cut_off` then has, by
        evaluation set, the indexes of the lines at which the decoder met its length limit.
        """
        self._fill_gaps(checkpoint, live=False)
        translations = translations or self._decodes.read(checkpoint, cut_off or {})
        report = self._loop.step(
            checkpoint, translations, save=save, may_stop=may_stop, is_saved=False
        )
        if is_saved:
            self.publish()
        return report

    def catch_up(self, before: float = math.inf, *, live: bool = False) -> bool:
        """Score all that the trainer has written so far. Returns False if it cannot be stored."""
        self._loop.mend()
        is_stored = self._fill_gaps(before, live=live)
        self.publish()
        return is_stored

    def publish(self) -> None:
        """Keep the best weights and show the choice, leaving out checkpoints since retrained."""
        self._decodes.notice_retraining()
        self._loop.publish()

    def close(self, wait: float = math.inf) -> None:
        """Give the judge up to `wait` seconds to finish, and let go of the run."""
        self._loop.close(wait)

    def abandon(self, wait: float = math.inf) -> None:
        """Let go of the run as it stands. Only the trackers are waited for."""
        self._loop.abandon(wait)

    def __enter__(self) -> "FolderFeed":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            self.abandon()
        else:
            self.close()

    def _fill_gaps(self, before: float, *, live: bool) -> bool:
        """Score the missed steps, up to the first that cannot be stored.

        Going on, a full disk would have the trainer wait for ever more of them at each checkpoint.
        """
        self._decodes.notice_retraining(before)
        missed = self._decodes.unscored(before, live=live)
        return all(self._loop.missed_step(number, translations) for number, translations in missed)
