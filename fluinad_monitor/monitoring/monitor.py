"""The monitor for any training loop."""

import logging
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.history.layout import Layout, Lock
from fluinad_monitor.history.settings import Settings
from fluinad_monitor.history.store import History
from fluinad_monitor.monitoring.recorder import Recorder
from fluinad_monitor.options import SelectPolicy, StopPolicy, check_dev_set_name
from fluinad_monitor.policies.ranking import standings
from fluinad_monitor.profiles.calibration import MAX_SENTENCES, HeldOut
from fluinad_monitor.profiles.profile import Profile, as_profile
from fluinad_monitor.scoring.result import Result
from fluinad_monitor.scoring.scorer import References, Scorer, reference_streams
from fluinad_monitor.storage import StrPath

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Update:
    result: Result
    dev_sets: dict[str, Result]
    stop: str | None  # Why training should end now, or None.
    selected: int | None  # The step that selection would choose so far.


class Monitor:
    """Scores each step's dev output, and keeps the same history and curves as `fluinad train`.

    `dev_sets` maps a name to the references of a further dev set, which gets its own thresholds.
    """

    def __init__(
        self,
        model_dir: StrPath,
        profile: Profile | StrPath,
        references: References | None = None,
        *,
        sources: Sequence[str] | None = None,
        dev_sets: Mapping[str, References] | None = None,
        stop: StopPolicy | None = None,
        select: SelectPolicy | None = None,
    ) -> None:
        profile = as_profile(profile)
        settings = Settings(stop or StopPolicy(), select or SelectPolicy())
        scorer = Scorer(profile, references, sources=sources)
        dev_scorers = {}
        for name, lines in (dev_sets or {}).items():
            check_dev_set_name(name)
            held_out = HeldOut(reference_streams(lines)[0][:MAX_SENTENCES])
            dev_scorers[name] = Scorer(profile._calibrated_on(held_out), lines)
        settings.check_dev_sets(dev_scorers)
        self._names = set(dev_scorers)
        layout = Layout(Path(model_dir))
        self._release = weakref.finalize(self, Lock.take(layout).release)
        try:
            self._recorder = Recorder(History(layout), scorer, dev_scorers, settings)
            settings.write(layout)
        except BaseException:
            self.close()
            raise

    def update(
        self,
        step: int,
        translations: Sequence[str],
        *,
        dev_sets: Mapping[str, Sequence[str]] | None = None,
    ) -> Update:
        """Score one step. Step 0 is the parent model; a repeated step discards later ones."""
        if step < 0:
            raise FluinadError(f"a step cannot be negative, and {step} is")
        if unknown := set(dev_sets or ()) - self._names:
            raise FluinadError(f"the monitor was given no dev set named {unknown.pop()!r}")
        recorder = self._recorder
        record = recorder.record(int(step), translations, dev_sets or {}, may_stop=True)
        try:
            recorder.forget_from(step + 1)
        except OSError as error:
            log.warning(f"cannot discard the steps after {step}: {describe(error)}")
        recorder.show()
        ranked = standings(recorder.history.records, recorder.settings.select)
        selected = ranked[0].checkpoint if ranked else None
        return Update(
            result=record.result, dev_sets=record.dev_sets, stop=record.stop, selected=selected
        )

    def close(self) -> None:
        self._release()

    def __enter__(self) -> "Monitor":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
