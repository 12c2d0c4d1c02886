"""The monitor for any training loop."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.monitor.loop import Loop
from fluinad_monitor.monitor.setup import Request
from fluinad_monitor.options import SelectPolicy, StopPolicy, check_dev_set_name, check_range
from fluinad_monitor.profiles.fitted import FittedProfile
from fluinad_monitor.profiles.profile import Profile, as_fitted
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.ranking import standings
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.runs.trainer import Saved, Trainer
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
    critical rate, which the history gets later, and at the latest from `close`.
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
        fitted, settings = (
            as_fitted(profile),
            Settings(stop or StopPolicy(), select or SelectPolicy()),
        )
        self._further = _named(dev_sets).keys()
        settings.check_dev_sets(self._further)
        sets = [EvaluationSet.of(references, sources)]
        sets += [_calibrated(fitted, name, text) for name, text in _named(dev_sets).items()]
        request = Request(settings=settings, log_to=log_to)
        self._loop = Loop(Trainer(Layout(model_dir)), request, fitted, sets=sets, wait=judge_wait)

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
        record = loop.step(_whole(step), lines, save=lambda records: saved)[-1]
        ranked = standings(loop.run.history.records, loop.settings.select)
        selected = ranked[0].checkpoint if ranked else None
        return Update(
            result=record.result, dev_sets=record.dev_sets, stop=record.stop, selected=selected
        )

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
