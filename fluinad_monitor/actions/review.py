"""Asking a translator how far a run's flags can be trusted."""

import os
from pathlib import Path

from fluinad_monitor.actions.checkpoints import checkpoint_of
from fluinad_monitor.destinations import check_destination, writing
from fluinad_monitor.diagnosis.review import Review, draw, estimate
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.options import check_range
from fluinad_monitor.outputs.sheet import MAX_ROWS, read_workbook, workbook
from fluinad_monitor.scoring.evaluation_set import MAIN
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers import scored_run


@public
def review(
    model_dir: StrPath,
    output: StrPath,
    *,
    checkpoint: int | None = None,
    riskiest: int = 50,
    sample: int = 100,
    seed: int = 1,
    dev_set: str | None = None,
) -> Path:
    """Write a sheet of a checkpoint's `riskiest` segments and a random `sample` of the rest.

    `dev_set` names one of the run's further dev sets, to take the place of the main one.
    """
    check_range("riskiest", riskiest, 0, MAX_ROWS // 2)
    check_range("sample", sample, 3, MAX_ROWS // 2)
    if os.path.isfile(output):
        raise FluinadError(f"{output} exists, and may hold someone's verdicts; name a new file")
    check_destination(output)
    record, segments = checkpoint_of(scored_run(model_dir), checkpoint, dev_set or MAIN)
    facts = {"run": os.fspath(model_dir), "checkpoint": record.checkpoint}
    facts["signature"] = record.results[dev_set or MAIN].signature
    facts |= {"dev set": dev_set} if dev_set else {}
    content = workbook(*draw(segments, riskiest, sample, seed), facts)
    with writing(output) as file:
        file.write(content)
    return Path(output)


@public
def read_review(sheet: StrPath) -> Review:
    """The flags' precision and the true error rate, from a sheet with verdicts in it."""
    verdicts, sizes = read_workbook(Path(sheet))
    if not verdicts:
        raise FluinadError(f"{sheet} has no verdicts yet; fill that column with right or wrong")
    return estimate(verdicts, sizes)
