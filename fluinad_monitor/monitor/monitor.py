"""The monitor for any training loop."""

import logging
import math
import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from fluinad_monitor.errors import FluinadError, naming_file_errors
from fluinad_monitor.monitor.loop import Loop
from fluinad_monitor.monitor.scorers import Scorers, Step, backlog_for, profile_for
from fluinad_monitor.options import SelectPolicy, StopPolicy, check_dev_set_name, check_range
from fluinad_monitor.profiles.profile import Profile, as_profile
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.lock import Lock
from fluinad_monitor.runs.ranking import standings
from fluinad_monitor.runs.record import PARENT, Record
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.runs.trainer import Saved, Trainer
from fluinad_monitor.scoring.result import Result
from fluinad_monitor.scoring.scorer import Scorer
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.in_memory import References, reference_streams
from fluinad_monitor.text.training_text import MAX_HELD_OUT, HeldOut

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Update:
    result: Result
    dev_sets: dict[str, Result]
    stop: str | None  # Why training should end now, or None.
    selected: int | None  # The step that selection would choose so far.


class Monitor:
    """Scores each step's dev output, and keeps the same history and curves as `fluinad train`.

    `dev_sets` maps a name to the references of a further dev set, which gets its own thresholds.
    An update waits up to `judge_wait` seconds for the profile's judge. Past that it returns with no
    critical rate, which the history gets later, and at the latest from `close`.
    """

    @naming_file_errors()
    def __init__(
        self,
        model_dir: StrPath,
        profile: Profile | StrPath,
        references: References | None = None,
        *,
        sources: Iterable[str] | None = None,
        dev_sets: Mapping[str, References] | None = None,
        stop: StopPolicy | None = None,
        select: SelectPolicy | None = None,
        judge_wait: float = 30.0,
        log_to: Sequence[str] = (),
    ) -> None:
        check_range("judge-wait", judge_wait, 0)
        profile, layout, self._wait = as_profile(profile), Layout(model_dir), judge_wait
        settings = Settings(stop or StopPolicy(), select or SelectPolicy())
        self._lock = Lock(layout)
        self._release = weakref.finalize(self, self._lock.release)
        try:
            run = Run(Trainer(layout))
            profile = profile_for(run, profile)
            main = Scorer(profile, references, sources=sources)
            others = {n: _dev_scorer(profile, n, text) for n, text in _named(dev_sets).items()}
            settings.check_dev_sets(others)
            self._scorers = Scorers(run, main, others, backlog_for(profile, layout))
            self._scorers.check()
            self._loop = Loop(run, settings, log_to)
        except BaseException:
            self._lock.withdraw()
            raise
        self._loop.store_settings()
        self._loop.keep_weights()  # In case a kill came just before that.
        self._new_parent: Step | None = None

    @naming_file_errors()
    def update(
        self,
        step: int,
        translations: Iterable[str],
        *,
        dev_sets: Mapping[str, Iterable[str]] | None = None,
        weights: StrPath | None = None,
    ) -> Update:
        """Score one step. Step 0 is the parent model; a repeated step sets later ones aside.

        `weights` is the file or folder that this step was saved to. It is copied if selection may
        still want it, so the trainer is free to overwrite or delete it afterwards.
        """
        if not self._lock.held:
            raise FluinadError("this monitor is closed, or belongs to the process that made it")
        others, loop = _named(dev_sets), self._loop
        if unknown := others.keys() - self._scorers.dev_sets.keys():
            raise FluinadError(f"the monitor was given no dev set named {unknown.pop()!r}")
        saved = None if weights is None else _saved(weights, loop.run.layout)
        scored = self._scorers.score(_whole(step), translations, others, self._wait)
        loop.complete(self._scorers)
        record = self._record(scored, saved)
        loop.publish()
        ranked = standings(loop.run.history.records, loop.settings.select)
        selected = ranked[0].checkpoint if ranked else None
        return Update(
            result=record.result, dev_sets=record.dev_sets, stop=record.stop, selected=selected
        )

    def _record(self, step: Step, weights: Saved | None) -> Record:
        """Many loops validate at step 0 whenever they start, so that alone rewinds nothing."""
        loop, checkpoint = self._loop, step.record.checkpoint
        trained = [r.checkpoint for r in loop.run.history.records if r.checkpoint != PARENT]
        if checkpoint == PARENT and trained:
            if not (parent := loop.run.history.get(PARENT)):
                return loop.record(step, weights, live=False)
            if parent.output != step.record.output:
                log.warning("step 0 is already recorded; this one counts if the run starts over")
                self._new_parent = step
            return step.record
        if self._new_parent and trained and checkpoint <= trained[0]:
            loop.record(self._new_parent, live=True)
        self._new_parent = None
        return loop.record(step, weights, live=True)

    def close(self) -> None:
        """Wait for the judge, if it is behind, and let go of the folder."""
        try:
            if self._lock.held and any(record.pending for record in self._loop.run.history.records):
                self._loop.complete(self._scorers, math.inf)
                self._loop.publish()
        finally:
            self._leave()

    def _leave(self) -> None:
        if self._scorers.backlog and self._lock.held:
            self._scorers.backlog.close()
        if self._lock.held:
            self._loop.close()
        self._release()

    def __enter__(self) -> "Monitor":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._leave() if failure else self.close()


def _named(dev_sets: Mapping[str, T] | None) -> dict[str, T]:
    if not (dev_sets is None or hasattr(dev_sets, "keys")):
        raise FluinadError("dev_sets must map each set's name to its sentences")
    return {} if dev_sets is None else dict(dev_sets)


def _dev_scorer(profile: Profile, name: str, references: References) -> Scorer:
    check_dev_set_name(name)
    if not (streams := reference_streams(references)):
        raise FluinadError(f"the dev set {name} has no references")
    sentences = profile._reader().in_step_with(streams[0]).sentences
    return Scorer(profile._calibrated_on(HeldOut(sentences[:MAX_HELD_OUT])), streams)


def _whole(step: int) -> int:
    try:
        if 0 <= int(step) == step < 2**63:
            return int(step)
    except (TypeError, ValueError, OverflowError):
        pass
    raise FluinadError(f"a step is a whole number that is not negative, and {step!r} is not")


def _saved(weights: StrPath, layout: Layout) -> Saved:
    path = Path(weights).absolute()
    if not path.exists():
        raise FluinadError(f"there are no weights at {weights}; save them before the update")
    if layout.root.resolve().is_relative_to(path.resolve()):
        raise FluinadError(
            f"{weights} holds the whole run; save each step to a file or a subfolder"
        )
    return Saved(path)
