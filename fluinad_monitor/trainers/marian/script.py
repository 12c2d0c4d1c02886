"""The script that Marian runs at each validation, and reads one number from."""

import math
from collections.abc import Sequence
from pathlib import Path

from fluinad_monitor.decisions.ranking import NEVER_USABLE
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.monitor import background
from fluinad_monitor.monitor.feed import FolderFeed
from fluinad_monitor.monitor.loop import BRIEFLY
from fluinad_monitor.monitor.setup import Request
from fluinad_monitor.options import FitOptions, SelectPolicy
from fluinad_monitor.readers.bilingual import parallel_text, with_references
from fluinad_monitor.readers.lines import Paths, TrainerFile, read_lines
from fluinad_monitor.run.history import History
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.settings import GivenPolicies, starts_over
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers.generic import Description, inside, languages_of
from fluinad_monitor.trainers.marian.config import CONFIG_END
from fluinad_monitor.trainers.marian.folder import TEMPORARY_NAME, Marian, saved_options

_WAIT_AT_THE_END = 30  # Seconds, for a slow model and again for trackers.
_BLEU_POINTS = 1e3  # Marian compares in single precision, which would lose a finer tie-break.


@public
def marian(
    output: StrPath,
    model_dir: StrPath | None = None,
    *,
    references: Paths = None,
    src: StrPath | None = None,
    source: StrPath | None = None,
    target: StrPath | None = None,
    profile: StrPath | None = None,
    recalibrate: bool | None = None,
    options: FitOptions | None = None,
    policy: SelectPolicy | None = None,
    device: str = "cpu",
    log_to: Sequence[str] = (),
) -> float:
    """Score and record a Marian validation output, and return a number for Marian to maximise.

    The number is 201 minus the error rate for a usable checkpoint, and for any other at most 100.
    The run keeps each field of its policy that `policy` leaves out, unless it starts over.
    """
    if TEMPORARY_NAME.fullmatch(Path(output).name) and not model_dir:
        raise FluinadError(
            "Marian wrote its translations to a temporary file, which does not show the model's "
            "folder; give Marian --valid-translation-output 'MODEL_DIR/valid.{U}.out'"
        )
    layout = Layout(model_dir or Path(output).parent)
    lines = list(read_lines(TrainerFile(output)))
    src, references = with_references(src, references)
    trainer, further_references = _start(layout, references, src, source, target)
    step = trainer.step_of(Path(output))
    resuming = not starts_over(History(layout).records, step)
    settings = GivenPolicies(select=policy).for_run(layout, resuming=resuming)
    request = Request(
        profile=profile,
        recalibrate=recalibrate,
        fit=options or FitOptions(),
        references=further_references,
        settings=settings,
        device=device,
        log_to=log_to,
    )
    background.stop(layout)
    # Marian can act only on a rate that is known by now.
    wait = BRIEFLY if settings.select.rate == "fi" else math.inf
    with FolderFeed(trainer, request, wait=wait) as feed:
        trainer.add_outputs(step, {MAIN: lines})
        report = feed.step(step, may_stop=False)
        feed.close(_WAIT_AT_THE_END)
    if any(record.pending for record in feed.run.history.records):
        background.start(layout, request)
    return NEVER_USABLE - report.guarded(bleu_points=_BLEU_POINTS)


def _start(
    layout: Layout,
    references: list[StrPath],
    src: StrPath | None,
    source: StrPath | None,
    target: StrPath | None,
) -> tuple[Marian, list[StrPath]]:
    """The run, and its further references."""
    saved = saved_options(layout)
    valid, train = (saved.get(key) or [] for key in ("valid-sets", "train-sets"))
    if not references and len(valid) < 2:
        raise FluinadError(
            f"{layout.model_dir} has no *{CONFIG_END} that names a source and a reference file; "
            "give --ref and --src, or have Marian save whenever it validates"
        )
    dev = (src, references[0]) if references else (src or valid[0], valid[-1])
    training = parallel_text(source, target) or train[:1] + train[1:][-1:]
    files = [inside(file, layout) for file in training] if len(training) == 2 else None
    description = Description(training=files, languages=languages_of(source, target))
    return Marian(layout, description, dev), references[1:]
