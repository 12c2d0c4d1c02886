"""The scorer process. It answers the hook in the trainer, one JSON line for each.

Requests are `{"event": "decoded", "checkpoint": N, "may_stop": true}`, then `saved` once that
checkpoint's weights are on disk, and `finished`. Every answer carries the log lines since the last.
"""

import ctypes
import gc
import json
import logging
import os
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from fluinad_monitor.errors import describe, printable
from fluinad_monitor.formats import Stored
from fluinad_monitor.options import OwnJudge

if TYPE_CHECKING:
    from fluinad_monitor.monitor.loop import Loop

_PR_SET_PDEATHSIG = 1


class _Outbox(logging.Handler):
    """The log lines that wait for the next answer."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[tuple[int, str]] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append((record.levelno, printable(record.getMessage())))


class _Scorer:
    """The run's loop, and what it does for each request.

    It imports late, so that `main` has its guard in place during the slow part of start-up.
    """

    def __init__(self, spec: Stored) -> None:
        self._spec = spec

    @cached_property
    def loop(self) -> "Loop":
        from fluinad_monitor.monitor.loop import Loop
        from fluinad_monitor.monitor.setup import Request
        from fluinad_monitor.profiles.profile import as_fitted
        from fluinad_monitor.runs.layout import Layout
        from fluinad_monitor.runs.settings import Settings
        from fluinad_monitor.trainers.sockeye.trainer import Sockeye

        spec, layout = self._spec, Layout(self._spec["model_dir"])
        request = Request(settings=Settings.from_dict(spec["settings"]), log_to=spec["log_to"])
        profile = as_fitted(layout.profile, spec["device"]).judged_by(
            spec["judge"] and OwnJudge(**spec["judge"])
        )
        loop = Loop(Sockeye(layout), request, profile, is_locked=True)
        gc.freeze()  # All this lasts, so no collection need go through it again.
        return loop

    def answer(self, request: Stored) -> Stored:
        from fluinad_monitor.runs.ranking import guarded_rate

        loop = self.loop
        if request["event"] == "decoded":
            records = loop.step(request["checkpoint"], may_stop=request["may_stop"], is_saved=False)
            guarded = guarded_rate(records, replace(loop.settings.select, rate="fi"))
            if request["guarded"]:
                loop.messages.explain_guard("fi-guarded", guarded)
            return {
                "fi": records[-1].result.fi_percent,
                "guarded": guarded,
                "stop": records[-1].stop,
                "earlier": [(one.checkpoint, one.result.fi_percent) for one in records[:-1]],
            }
        if request["event"] == "finished":
            loop.catch_up(before=request["checkpoint"] + 1)
            loop.close(request["seconds"] * 0.4)  # It may wait so long twice.
        else:
            loop.publish()
        return {}


def main() -> None:
    if sys.platform == "linux":  # End with the trainer even when stuck, and even if it is killed.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # A library that prints must not break the protocol.
    logger = logging.getLogger("fluinad_monitor")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(outbox := _Outbox())
    judge = json.loads(os.environ.pop("FLUINAD_SCORER_JUDGE", "null"))
    scorer = _Scorer(json.loads(sys.argv[1]) | {"judge": judge})
    with suppress(Exception):  # Load while the trainer trains; a failure recurs, and is reported.
        _ = scorer.loop
    for line in sys.stdin.buffer:
        try:
            answer = scorer.answer(json.loads(line))
        except Exception as error:
            answer = {"error": describe(error)}
        lines, outbox.lines = outbox.lines, []
        answers.write(json.dumps(answer | {"log": lines}).encode() + b"\n")


if __name__ == "__main__":
    main()
