"""The monitor for any training loop."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.evaluation.evaluation_set import MAIN, EvaluationSet
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.result import Result
from fluinad_monitor.evaluation.scorer import Scorer
from fluinad_monitor.monitor.loop import Loop, lock_for_loop
from fluinad_monitor.monitor.messages import Messages
from fluinad_monitor.monitor.setup import stored_manifest
from fluinad_monitor.monitor.steps import StepScorer, Translations
from fluinad_monitor.options import SelectPolicy, StopPolicy, check_dev_set_name, check_range
from fluinad_monitor.outputs.tracking import tracker_names
from fluinad_monitor.profile.profile import Profile, as_profile
from fluinad_monitor.readers.in_memory import References, reference_streams, sentence_list
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.run import Run
from fluinad_monitor.run.settings import GivenPolicies, Settings, starts_over
from fluinad_monitor.run.trainer import OwnLoop, Saved
from fluinad_monitor.storage import StrPath, remove
from fluinad_monitor.text.translation import translations_of

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Update:
    """The result of `Monitor.update`: a step's scores, any reason to stop, and the best step."""

    result: Result
    dev_sets: dict[str, Result]
    stop: str | None  # Why training should end now, or None.
    selected: int | None  # The step that `select` gives so far. It is 0 if the parent is better.


class Monitor:
    """A monitor for your own training loop, with the same history and curves as `fluinad train`.

    `dev_sets` maps a name to the references of a further dev set. Each set gets thresholds from its
    own references if the profile's do not suit it; `recalibrate` makes that always or never. The
    run keeps a copy of the profile, for `release`.

    An update waits up to `judge_wait` seconds for the profile's judge. Past that it returns with no
    critical rate, which the history gets later, and at the latest from `close`. A judge function
    that uses the program's own objects is waited for in full, unless `judge_wait` is 0.

    A run that goes on keeps each field of its policies that `stop` and `select` leave out; one that
    starts over does not.
    """

    @public
    def __init__(
        self,
        model_dir: StrPath,
        profile: Profile | StrPath,
        references: References | None = None,
        *,
        sources: Iterable[str] | None = None,
        dev_sets: Mapping[str, References] | None = None,
        recalibrate: bool | None = None,
        stop: StopPolicy | None = None,
        select: SelectPolicy | None = None,
        judge_wait: float = 30.0,
        log_to: Sequence[str] = (),
    ) -> None:
        check_range("judge-wait", judge_wait, 0)
        self._layout, self._wait = Layout(model_dir), judge_wait
        self._profile, self._recalibrate = as_profile(profile), recalibrate
        self._log_to = tracker_names(log_to)
        self._policies = GivenPolicies(stop, select)
        settings = self._policies.for_run(self._layout, resuming=self._layout.history.exists())
        self._further = _named(dev_sets).keys()
        settings.check_dev_sets(self._further)
        self._sets = [EvaluationSet.of(references, sources)]
        self._sets += [_further_set(name, text) for name, text in _named(dev_sets).items()]
        self._has_trained = False
        self._open(settings)

    def _open(self, settings: Settings) -> None:
        """Nothing in the folder changes unless the results will compare with its history."""
        with lock_for_loop(self._layout) as lock:
            run = Run(OwnLoop(self._layout))
            profile = _profile_for(run, self._profile, self._recalibrate)
            scorer = StepScorer(run, profile, self._sets)
            scorer.check_comparable()
            if self._recalibrate is not None and run.history.records:
                run.check_settings(Scorer.of_set(profile, self._sets[0]).identity.signature)
        messages = Messages(settings, None)
        with messages.warn_on_error("store the run's settings"):
            settings.write(self._layout)
        with messages.warn_on_error("keep a copy of the profile"):
            if stored_manifest(self._layout) != profile.metadata:
                remove(self._layout.recipe)  # It would pass the copy off as fitted here.
                profile.copy_to(self._layout.profile)
        self._run, self._settings = run, settings
        self._loop = Loop(scorer, settings, messages, lock, wait=self._wait, log_to=self._log_to)
        self._loop.publish()  # A program overwrites its weights, which a kill may have left unkept.

    @public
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
        given = _named(dev_sets)
        if not self._loop.is_open:
            raise FluinadError("this monitor is closed, or belongs to the process that made it")
        unknown = given.keys() - self._further
        if unknown:
            raise FluinadError(f"the monitor was given no dev set named {unknown.pop()!r}")
        saved = None if weights is None else _saved(weights, self._layout)
        given = {MAIN: translations, **given}
        lines = {
            name: translations_of(sentence_list(text, "translations"))
            for name, text in given.items()
        }
        record = self._step(_whole(step), lines, saved)
        choice = self._run.choice(self._settings.select)
        selected = choice.recommended.checkpoint if choice else None
        return Update(
            result=record.result, dev_sets=record.dev_sets, stop=record.stop, selected=selected
        )

    def _step(self, step: int, lines: Translations, saved: Saved | None) -> Record:
        """Only its first trained step shows whether a run goes on or starts over.

        A new run gets its own policies after that step has set the earlier run's weights aside,
        since under those policies some of them might be deleted.
        """
        settings = self._settings
        if not self._has_trained and starts_over(self._run.history.records, step):
            settings = self._policies.for_run(self._layout, resuming=False)
        may_stop = settings.stop == self._settings.stop
        report = self._loop.step(step, lines, save=lambda records: saved, may_stop=may_stop)
        self._has_trained |= step != PARENT
        if settings != self._settings:
            self._loop.close(0)
            self._open(settings)
        return report.record

    def close(self) -> None:
        """Wait for the judge, if it is behind, and let go of the folder."""
        self._loop.close()

    def __enter__(self) -> "Monitor":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            self._loop.abandon()
        else:
            self.close()


def _named(dev_sets: Mapping[str, T] | None) -> dict[str, T]:
    if not (dev_sets is None or hasattr(dev_sets, "keys")):
        raise FluinadError("dev_sets must map each set's name to its sentences")
    return {} if dev_sets is None else dict(dev_sets)


def _profile_for(run: Run, given: Profile, recalibrate: bool | None) -> Profile:
    """A run that goes on keeps its rule for recalibrating, unless another is asked for."""
    stored = stored_manifest(run.layout) if run.history.records else None
    is_same = stored and stored == replace(given.metadata, recalibrate=stored.recalibrate)
    if stored and is_same and recalibrate is None:
        return replace(given, metadata=stored)
    return given.recalibrating(recalibrate)


def _further_set(name: str, references: References) -> EvaluationSet:
    check_dev_set_name(name)
    streams = reference_streams(references)
    if not streams:
        raise FluinadError(f"the dev set {name!r} has no references")
    return EvaluationSet(name=name, sources=None, references=streams)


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
