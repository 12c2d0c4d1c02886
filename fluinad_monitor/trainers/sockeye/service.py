"""The scorer process. It answers the hook in the trainer, one JSON line for each.

Requests are `{"event": "decoded", "checkpoint": N, "may_stop": true}`, then `saved` once that
checkpoint's weights are on disk, and `finished`. Every answer carries the log lines since the last.
"""

import ctypes
import json
import logging
import os
import signal
import sys
from contextlib import suppress
from typing import Any

from fluinad_monitor.errors import describe, printable

_PR_SET_PDEATHSIG = 1


class _Outbox(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[tuple[int, str]] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append((record.levelno, printable(record.getMessage())))


def main() -> None:
    if sys.platform == "linux":  # End with the trainer even when stuck, and even if it is killed.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # A library that prints must not break the protocol.
    logger = logging.getLogger("fluinad_monitor")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(outbox := _Outbox())
    spec = json.loads(sys.argv[1])

    # Imported late, so that the guard above is in place during the slow part of start-up.
    from fluinad_monitor.trainers.sockeye.responder import Responder

    responder = Responder(**spec)
    with suppress(Exception):  # Load while the trainer trains; a failure recurs, and is reported.
        responder.prepare()
    for line in sys.stdin.buffer:
        answer: dict[str, Any]
        try:
            answer = responder.answer(json.loads(line))
        except Exception as error:
            answer = {"error": describe(error)}
        lines, outbox.lines = outbox.lines, []
        answers.write(json.dumps(answer | {"log": lines}).encode() + b"\n")


if __name__ == "__main__":
    main()
