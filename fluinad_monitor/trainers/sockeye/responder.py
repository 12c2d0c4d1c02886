"""What the scorer process does for each of the hook's requests."""

import gc
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fluinad_monitor.monitor.follower import WAIT_FOR_JUDGE, Follower
from fluinad_monitor.monitor.loop import Loop
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.ranking import guarded_rate
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.settings import Settings
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers.sockeye.trainer import Sockeye


class Responder:
    def __init__(
        self, model_dir: StrPath, settings: dict[str, Any], device: str, log_to: Sequence[str] = ()
    ) -> None:
        self._layout = Layout(model_dir)
        self._settings = Settings.from_dict(settings)
        self._device, self._log_to = device, log_to
        self._follower: Follower | None = None

    def prepare(self) -> Follower:
        if not self._follower:
            loop = Loop(Run(Sockeye(self._layout)), self._settings, self._log_to)
            loop.store_settings()
            profile = Profile.load(self._layout.profile, device=self._device)
            follower = Follower(loop, profile, WAIT_FOR_JUDGE)
            follower.notice_retraining()
            follower.complete(wait=0)
            loop.publish()
            self._follower = follower
            gc.freeze()  # All this lasts, so no collection need go through it again.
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
            follower.finish(request["seconds"] * 0.8)
        else:
            follower.notice_retraining()
            loop.publish()
        return {}
