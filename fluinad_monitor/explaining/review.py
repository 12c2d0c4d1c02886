"""Asking a translator how far a run's flags can be trusted."""

import logging
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from fluinad_monitor.destinations import check_destination, writing
from fluinad_monitor.errors import FluinadError, describe, public
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.explaining.sampling import Review, draw, estimate
from fluinad_monitor.explaining.sheet import MAX_ROWS, SheetFacts, read_workbook, workbook
from fluinad_monitor.formats import Stored
from fluinad_monitor.next_step import fluinad_command, shown
from fluinad_monitor.options import check_range
from fluinad_monitor.run.recommended import model_of
from fluinad_monitor.run.reviews import MeasuredRate, store_rate, translations_key
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers import scored_run
from fluinad_monitor.trainers.checkpoints import segments_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WrittenSheet:
    """The path of a spreadsheet written for human review, and which model's translations it has."""

    file: Path
    weights: str  # Whose translations it has, as in "checkpoint 8".
    checkpoint: int | None  # None for an average or a blend.
    next_step: str
    next_command: list[str] | None = None  # Always None, since a blank sheet cannot be read back.

    def to_dict(self) -> Stored:
        """Give what `fluinad review MODEL_DIR -o FILE --format json` prints."""
        return asdict(self) | {"file": str(self.file)}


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
    """Write a spreadsheet of a model's translations for a human translator to mark right or wrong.

    It has the `riskiest` segments, and a random `sample` of the rest.

    The model is the run's release, or else what `select` recommends, unless `checkpoint` names
    another; the sheet says which. `dev_set` names one of the run's further dev sets, to take the
    place of the main one.
    """
    return write_sheet(model_dir, output, checkpoint, riskiest, sample, seed, dev_set).file


def write_sheet(
    model_dir: StrPath,
    output: StrPath,
    checkpoint: int | None,
    riskiest: int,
    sample: int,
    seed: int,
    dev_set: str | None,
) -> WrittenSheet:
    """Write a translator's review spreadsheet, and return its path, its model and the next step.

    The arguments are those of `review`.
    """
    check_range("riskiest", riskiest, 0, MAX_ROWS // 2)
    check_range("sample", sample, 3, MAX_ROWS // 2)
    if os.path.isfile(output):
        raise FluinadError(f"{output} exists, and may hold someone's verdicts; name a new file")
    check_destination(output)
    model = model_of(scored_run(model_dir), checkpoint)
    segments = segments_of(model, dev_set or MAIN)
    facts = {
        "run": os.fspath(model_dir),
        "weights": model.title,
        "checkpoint": model.checkpoint,
        "signature": model.record.results[dev_set or MAIN].signature,
        "dev set": dev_set,
        "translations": f"sha256:{translations_key(segments)}",
    }
    known = {name: fact for name, fact in facts.items() if fact is not None}
    content = workbook(*draw(segments, riskiest, sample, seed), known)
    with writing(output) as file:
        file.write(content)
    reading = shown(fluinad_command("review", "--read", output))
    step = f"Have a translator fill in the verdicts. After that, {reading} gives the error rate."
    return WrittenSheet(Path(output), model.title, model.checkpoint, step)


@public
def read_review(sheet: StrPath, model_dir: StrPath | None = None) -> Review:
    """Read a translator's filled-in spreadsheet, and estimate the model's true error rate.

    It also estimates how many of the automatically flagged translations are really wrong.

    The rate is stored with the run, whose views then give it beside the critical rate. `model_dir`
    is that run, if it is no longer where it was when the sheet was written.
    """
    verdicts, sizes, facts = read_workbook(Path(sheet))
    if not verdicts:
        raise FluinadError(
            f"{sheet} has no verdicts yet; fill the column 'verdict' with right or wrong"
        )
    measured = replace(estimate(verdicts, sizes), weights=facts.weights)
    try:
        _store(measured, facts, model_dir or facts.run)
    except (FluinadError, OSError) as error:
        log.warning(
            f"the measured rate is not stored with its run: {describe(error)}; to store it, give "
            "the run's folder beside --read"
        )
    return measured


def _store(measured: Review, facts: SheetFacts, model_dir: StrPath) -> None:
    """A sheet has been through other hands, so the run must be seen to have its translations."""
    run = scored_run(model_dir)
    model = model_of(run, facts.checkpoint)
    segments = segments_of(model, facts.dev_set)
    key = translations_key(segments)
    is_same = facts.translations == f"sha256:{key}"
    if not facts.translations:  # An earlier release wrote the sheet.
        is_same = facts.signature == model.record.results[facts.dev_set].signature
    if not is_same or len(segments) != measured.segments:
        raise FluinadError(f"{model_dir} does not have the translations that are on the sheet")
    rate = MeasuredRate(
        measured.reviewed, measured.error_percent, measured.error_low, measured.error_high
    )
    store_rate(run.layout, key, rate)
