"""The scorer process. It answers the hook in the trainer, one JSON line for each.

Requests are `{"event": "decoded", "checkpoint": N, "may_stop": true}`, then `saved` once that
checkpoint's weights are on disk, and `finished`. Every answer carries the log lines since the last.
Where the hook knows it, `decoded` says which lines were `cut_off`: for each evaluation set, a
hexadecimal number with a bit for each line.
"""

import ctypes
import gc
import json
import logging
import os
import signal
import sys
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from fluinad_monitor.errors import describe, printable
from fluinad_monitor.formats import Stored
from fluinad_monitor.options import OwnJudge

if TYPE_CHECKING:
    from fluinad_monitor.monitor.feed import FolderFeed

_PR_SET_PDEATHSIG = 1


class _Outbox(logging.Handler):
    """The log lines that wait for the next answer."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[tuple[int, str]] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append((record.levelno, printable(record.getMessage())))


class _ScoringService:
    """The run's loop, and what it does for each request.

    It imports late, so that `main` has its guard in place during the slow part of start-up.
    """

    def __init__(self, spec: Stored) -> None:
        self._spec = spec

    @cached_property
    def feed(self) -> "FolderFeed":
        from fluinad_monitor.monitor.feed import FolderFeed
        from fluinad_monitor.monitor.setup import Request
        from fluinad_monitor.profile.profile import as_profile
        from fluinad_monitor.run.layout import Layout
        from fluinad_monitor.run.settings import Settings
        from fluinad_monitor.trainers.sockeye.trainer import Sockeye

        spec, layout = self._spec, Layout(self._spec["model_dir"])
        request = Request(settings=Settings.from_dict(spec["settings"]), log_to=spec["log_to"])
        profile = as_profile(layout.profile, spec["device"]).judged_by(
            spec["judge"] and OwnJudge(**spec["judge"])
        )
        feed = FolderFeed(Sockeye(layout), request, profile, is_locked=True)
        gc.freeze()  # All this lasts, so no collection need go through it again.
        return feed

    def answer(self, request: Stored) -> Stored:
        if request["event"] == "decoded":
            return self._score(request)
        if request["event"] == "finished":
            self.feed.catch_up(before=request["checkpoint"] + 1)
            self.feed.close(request["seconds"] * 0.4)  # It may wait so long twice.
        else:
            self.feed.publish()
        return {}

    def _score(self, request: Stored) -> Stored:
        report = self.feed.step(
            request["checkpoint"],
            cut_off=_cut_off_lines(request["cut_off"]),
            may_stop=request["may_stop"],
            is_saved=False,
        )
        guarded = report.guarded("fi")
        if request["guarded"]:
            self.feed.messages.explain_guard("fi-guarded", guarded)
        earlier = [(record.checkpoint, record.result.fi_percent) for record in report.records[:-1]]
        return {
            "fi": report.record.result.fi_percent,
            "guarded": guarded,
            "stop": report.stop,
            "earlier": earlier,
        }


def _cut_off_lines(masks: dict[str, str]) -> dict[str, set[int]]:
    """The indexes of the lines that were cut off, for each evaluation set.

    The hook names a further set by its folder, which for the probes is not their name.
    """
    from fluinad_monitor.evaluation.evaluation_set import PROBES

    lines = {}
    for folder, mask in masks.items():
        name = PROBES if folder == "probes" else folder.removeprefix("dev/")
        bits = reversed(f"{int(mask, 16):b}")
        lines[name] = {index for index, bit in enumerate(bits) if bit == "1"}
    return lines


def main() -> None:
    """Run the process that scores Sockeye's checkpoints, answering JSON lines on standard input.

    The requests come from the hook inside the trainer, and the process ends when the trainer does.
    """
    if sys.platform == "linux":  # End with the trainer even when stuck, and even if it is killed.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # A library that prints must not break the protocol.
    logger = logging.getLogger("fluinad_monitor")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    outbox = _Outbox()
    logger.addHandler(outbox)
    judge = json.loads(os.environ.pop("FLUINAD_SCORER_JUDGE", "null"))
    scorer = _ScoringService(json.loads(sys.argv[1]) | {"judge": judge})
    with suppress(Exception):  # Load while the trainer trains; a failure recurs, and is reported.
        _ = scorer.feed
    for line in sys.stdin.buffer:
        try:
            answer = scorer.answer(json.loads(line))
        except Exception as error:
            answer = {"error": describe(error)}
        lines, outbox.lines = outbox.lines, []
        answers.write(json.dumps(answer | {"log": lines}).encode() + b"\n")


if __name__ == "__main__":
    main()
