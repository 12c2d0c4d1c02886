"""What the scorer process does for each of the hook's requests."""

import shlex
from dataclasses import replace
from typing import Any

from fluinad_monitor.monitor.follower import Follower
from fluinad_monitor.monitor.loop import Loop
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.ranking import guarded_rate
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers.sockeye.trainer import Sockeye

_WAIT_FOR_JUDGE = 1.0  # Seconds. A slower judge goes on beside training.


class Responder:
    def __init__(self, model_dir: StrPath, settings: dict[str, Any], device: str) -> None:
        self._layout = Layout(model_dir)
        self._settings = Settings.from_dict(settings)
        self._device = device
        self._follower: Follower | None = None

    def prepare(self) -> Follower:
        if not self._follower:
            loop = Loop(Run(Sockeye(self._layout)), self._settings)
            loop.store_settings()
            profile = Profile.load(self._layout.profile, device=self._device)
            follower = Follower(loop, profile, _WAIT_FOR_JUDGE)
            follower.notice_retraining()
            follower.complete(wait=0)
            loop.publish()
            self._follower = follower
        return self._follower

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        follower = self.prepare()
        loop = follower.loop
        if request["event"] == "decoded":
            follower.complete(wait=0)
            record = follower.on_decode(request["checkpoint"], may_stop=request["may_stop"])
            loop.show()  # Until `saved`, a file under this checkpoint's name is an earlier run's.
            earlier = [r for r in loop.run.history.records if r.checkpoint < record.checkpoint]
            return {
                "fi": record.result.fi_percent,
                "guarded": guarded_rate(
                    [*earlier, record], replace(self._settings.select, rate="fi")
                ),
                "stop": record.stop,
                "earlier": [(r.checkpoint, r.result.fi_percent) for r in earlier],
            }
        if request["event"] == "finished":
            follower.catch_up(before=request["checkpoint"] + 1)
            if waiting := follower.complete(request["seconds"] / 2):
                loop.warn_once(
                    f"{waiting} checkpoints still wait for the judge; to finish them, run "
                    f"`fluinad watch --once {shlex.quote(str(self._layout.model_dir))}`"
                )
        else:
            follower.notice_retraining()
        loop.publish()
        return {}
