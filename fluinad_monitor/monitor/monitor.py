"""The monitor for any training loop."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.monitor.evaluator import Translations
from fluinad_monitor.monitor.loop import Loop
from fluinad_monitor.monitor.setup import Request
from fluinad_monitor.options import SelectPolicy, StopPolicy, check_dev_set_name, check_range
from fluinad_monitor.profiles.fitted import FittedProfile
from fluinad_monitor.profiles.profile import Profile, as_fitted
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.ranking import standings
from fluinad_monitor.runs.record import PARENT, Record
from fluinad_monitor.runs.settings import GivenPolicies, starts_over
from fluinad_monitor.runs.trainer import OwnLoop, Saved
from fluinad_monitor.scoring.evaluation_set import MAIN, EvaluationSet
from fluinad_monitor.scoring.result import Result
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.in_memory import References, reference_streams, sentence_list
from fluinad_monitor.text.training_text import MAX_HELD_OUT, HeldOut
from fluinad_monitor.text.translation import translations_of

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Update:
    """What a `Monitor` found at one step."""

    result: Result
    dev_sets: dict[str, Result]
    stop: str | None  # Why training should end now, or None.
    selected: int | None  # The step that selection would choose so far.


class Monitor:
    """A monitor for your own training loop, with the same history and curves as `fluinad train`.

    `dev_sets` maps a name to the references of a further dev set, which gets its own thresholds.
    An update waits up to `judge_wait` seconds for the profile's judge. Past that it returns with no
    critical rate, which the history gets later, and at the latest from `close`. A run that goes on
    keeps each field of its policies that `stop` and `select` leave out; one that starts over does
    not.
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
        stop: StopPolicy | None = None,
        select: SelectPolicy | None = None,
        judge_wait: float = 30.0,
        log_to: Sequence[str] = (),
    ) -> None:
        check_range("judge-wait", judge_wait, 0)
        fitted, layout = as_fitted(profile), Layout(model_dir)
        self._policies = GivenPolicies(stop, select)
        settings = self._policies.for_run(layout, resuming=layout.history.exists())
        self._further = _named(dev_sets).keys()
        settings.check_dev_sets(self._further)
        sets = [EvaluationSet.of(references, sources)]
        sets += [_calibrated(fitted, name, text) for name, text in _named(dev_sets).items()]
        self._request = Request(settings=settings, log_to=log_to)
        self._open = partial(Loop, OwnLoop(layout), profile=fitted, sets=sets, wait=judge_wait)
        self._loop = self._open(self._request)
        self._has_trained = False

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
        loop, given = self._loop, _named(dev_sets)
        if not loop.is_open:
            raise FluinadError("this monitor is closed, or belongs to the process that made it")
        if unknown := given.keys() - self._further:
            raise FluinadError(f"the monitor was given no dev set named {unknown.pop()!r}")
        saved = None if weights is None else _saved(weights, loop.run.layout)
        given = {MAIN: translations, **given}
        lines = {
            name: translations_of(sentence_list(text, "translations"))
            for name, text in given.items()
        }
        record = self._step(_whole(step), lines, saved)
        ranked = standings(self._loop.run.history.records, self._loop.settings.select)
        selected = ranked[0].checkpoint if ranked else None
        return Update(
            result=record.result, dev_sets=record.dev_sets, stop=record.stop, selected=selected
        )

    def _step(self, step: int, lines: Translations, saved: Saved | None) -> Record:
        """Only its first trained step shows whether a run goes on or starts over.

        A new run gets its own policies after that step has set the earlier run's weights aside,
        since under those policies some of them might be deleted.
        """
        loop, settings = self._loop, self._loop.settings
        if not self._has_trained and starts_over(loop.run.history.records, step):
            settings = self._policies.for_run(loop.run.layout, resuming=False)
        may_stop = settings.stop == loop.settings.stop
        record = loop.step(step, lines, save=lambda records: saved, may_stop=may_stop)[-1]
        self._has_trained |= step != PARENT
        if settings != loop.settings:
            loop.close(0)
            self._loop = self._open(replace(self._request, settings=settings))
        return record

    def close(self) -> None:
        """Wait for the judge, if it is behind, and let go of the folder."""
        self._loop.close()

    def __enter__(self) -> "Monitor":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._loop.__exit__(failure)


def _named(dev_sets: Mapping[str, T] | None) -> dict[str, T]:
    if not (dev_sets is None or hasattr(dev_sets, "keys")):
        raise FluinadError("dev_sets must map each set's name to its sentences")
    return {} if dev_sets is None else dict(dev_sets)


def _calibrated(profile: FittedProfile, name: str, references: References) -> EvaluationSet:
    check_dev_set_name(name)
    if not (streams := reference_streams(references)):
        raise FluinadError(f"the dev set {name} has no references")
    sentences = profile.reader().in_step_with(streams[0]).sentences
    calibration = profile.calibrated_on(HeldOut(sentences[:MAX_HELD_OUT])).manifest.calibration
    return EvaluationSet(name=name, sources=None, references=streams, calibration=calibration)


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
