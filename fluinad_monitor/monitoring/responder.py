"""What the scorer process does for each request."""

from pathlib import Path
from typing import Any

from fluinad_monitor.history.layout import Layout
from fluinad_monitor.history.settings import Settings
from fluinad_monitor.monitoring.follower import Follower
from fluinad_monitor.policies.ranking import guarded_fi
from fluinad_monitor.profiles.profile import Profile


class Responder:
    def __init__(self, model_dir: Path, settings: dict[str, Any], device: str) -> None:
        self._layout = Layout(model_dir)
        self._settings = Settings.from_dict(settings, self._layout)
        self._device = device
        self._follower: Follower | None = None

    def prepare(self) -> Follower:
        if not self._follower:
            profile = Profile.load(self._layout.profile, device=self._device)
            self._follower = Follower(self._layout, profile, self._settings)
            self._follower.recorder.show()
        return self._follower

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        follower = self.prepare()
        if request["event"] == "decoded":
            record = follower.on_decode(request["checkpoint"], may_stop=request["may_stop"])
            follower.recorder.show()
            earlier = [r for r in follower.recorder.history.records if r is not record]
            return {
                "fi": record.result.fi_percent,
                "guarded": guarded_fi([*earlier, record], self._settings.select),
                "stop": record.stop,
                "earlier": [(r.checkpoint, r.result.fi_percent) for r in earlier],
            }
        if request["event"] == "finished":
            follower.catch_up(before=request["checkpoint"] + 1)
            follower.recorder.show()
        follower.keep_contenders()
        return {}
