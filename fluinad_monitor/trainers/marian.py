"""Marian, which runs a script at each validation and reads one number from it."""

import math
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import yaml

from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.formats import Stored
from fluinad_monitor.monitor import background
from fluinad_monitor.monitor.loop import BRIEFLY, Loop
from fluinad_monitor.monitor.setup import Request
from fluinad_monitor.options import FitOptions, SelectPolicy
from fluinad_monitor.runs.checksums import looks_whole
from fluinad_monitor.runs.history import History
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.ranking import NEVER_USABLE, guarded_rate
from fluinad_monitor.runs.settings import GivenPolicies, starts_over
from fluinad_monitor.runs.trainer import Saved
from fluinad_monitor.scoring.evaluation_set import MAIN
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.bilingual import parallel_text, with_references
from fluinad_monitor.text.lines import Paths, TrainerFile, read_lines
from fluinad_monitor.trainers.generic import Description, GenericTrainer, inside

_TEMPORARY_NAME = re.compile(r"marian\.\w{6}")
_FIELD = re.compile(r"\\\{[A-Z]\\\}")  # Of a template that has been escaped.
_CONFIG_END = ".npz.yml"
_PROGRESS_END = ".progress.yml"
_WAIT_AT_THE_END = 30  # Seconds, for a slow model and again for trackers.
_BLEU_POINTS = 1e3  # Marian compares in single precision, which would lose a finer tie-break.


class Marian(GenericTrainer):
    """The folder of a Marian model."""

    kind, name = "marian", "Marian"
    without_training_text = "name it with --source and --target, or give a --profile"

    def step_of(self, output: Path) -> int:
        """The updates behind a validation, which Marian does not tell its script.

        They are in the file's name if that has `{U}`. Otherwise they are in the progress file if
        Marian has just saved, and failing that they are counted on from the last validation.
        """
        options, outputs = _saved_options(self.layout), self.outputs()
        template = Path(options.get("valid-translation-output", "")).name
        pattern = re.escape(template).replace(r"\{U\}", r"(\d{1,18})", 1)
        if "{U}" in template and (match := re.fullmatch(_FIELD.sub(r"\\d+", pattern), output.name)):
            return int(match[1])
        last, every = max(outputs, default=0), _updates(options.get("valid-freq"))
        if not (progress := next(self.layout.model_dir.glob(f"*.npz{_PROGRESS_END}"), None)):
            is_named = not _TEMPORARY_NAME.fullmatch(output.name)
            numbers = re.findall(r"\d{1,18}(?!\d|-tokens)", output.name) if is_named else []
            return int(numbers[-1]) if numbers else last + 1
        saved = _updates(_read(progress).get("batches")) or 0
        is_new = not last or saved > last or _changed(progress) > _changed(outputs[last])
        if every:
            is_now = not saved % every
        else:  # It validates by epochs or by labels.
            is_now = options.get("valid-freq") == options.get("save-freq")
        if is_new and is_now:
            return saved
        return ((saved if is_new else last) // (every or 1) + 1) * (every or 1)

    def weights_path(self, step: int) -> Path | None:
        """With --overwrite there is only the latest, and its progress file says which that is."""
        for path in self.layout.model_dir.glob(f"*.iter{step}.npz"):
            return path
        for file in self.layout.model_dir.glob(f"*.npz{_PROGRESS_END}"):
            if _read(file).get("batches") == str(step):
                return file.with_name(file.name.removesuffix(_PROGRESS_END))
        return None

    def saved_weights(self, steps: Collection[int]) -> dict[int, Saved]:
        return {n: one for n, one in super().saved_weights(steps).items() if looks_whole(one.path)}

    def kept_name(self, step: int, weights: Path) -> str:
        return f"model.iter{step}.npz"


def _read(path: Path) -> Stored:
    with suppress(OSError, yaml.YAMLError, TypeError, ValueError):
        return dict(yaml.load(path.read_bytes(), yaml.BaseLoader))
    return {}


def _saved_options(layout: Layout) -> Stored:
    """Marian saves its options beside the model."""
    return next(map(_read, sorted(layout.model_dir.glob(f"*{_CONFIG_END}"))), {})


def _updates(amount: object) -> int | None:
    """Of an amount that Marian gives in updates, as `500` or `5ku`, and not in epochs or labels."""
    match = re.fullmatch(r"(\d{1,15})([kM]?)u?", str(amount))
    return int(match[1]) * {"": 1, "k": 10**3, "M": 10**6}[match[2]] if match else None


def _changed(file: Path) -> int:
    return file.stat().st_mtime_ns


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
    """Record one validation output of Marian's, and return the score that Marian should maximise.

    That is 201 minus the error rate for a usable checkpoint, and for any other at most 100.
    The run keeps each field of its policy that `policy` leaves out, unless it starts over.
    """
    if _TEMPORARY_NAME.fullmatch(Path(output).name) and not model_dir:
        raise FluinadError("give Marian --valid-translation-output 'MODEL_DIR/valid.{U}.out'")
    layout = Layout(model_dir or Path(output).parent)
    lines = list(read_lines(TrainerFile(output)))
    src, references = with_references(src, references)
    trainer, more = _start(layout, references, src, source, target)
    step = trainer.step_of(Path(output))
    resuming = not starts_over(History(layout).records, step)
    settings = GivenPolicies(select=policy).for_run(layout, resuming=resuming)
    request = Request(
        profile=profile,
        recalibrate=recalibrate,
        options=options or FitOptions(),
        references=more,
        settings=settings,
        device=device,
        log_to=log_to,
    )
    background.stop(layout)
    # Marian can act only on a rate that is known by now.
    wait = BRIEFLY if settings.select.rate == "fi" else math.inf
    with Loop(trainer, request, wait=wait) as loop:
        trainer.add_outputs(step, {MAIN: lines})
        records = loop.step(step, may_stop=False)
        loop.close(_WAIT_AT_THE_END)
    if any(record.pending for record in loop.run.history.records):
        background.start(layout, request)
    return NEVER_USABLE - guarded_rate(records, settings.select, _BLEU_POINTS)


def _start(
    layout: Layout,
    references: list[StrPath],
    src: StrPath | None,
    source: StrPath | None,
    target: StrPath | None,
) -> tuple[Marian, list[StrPath]]:
    """The run, and its further references."""
    saved = _saved_options(layout)
    valid, train = (saved.get(key) or [] for key in ("valid-sets", "train-sets"))
    if not references and len(valid) < 2:
        raise FluinadError(
            f"{layout.model_dir} has no *{_CONFIG_END} that names a source and a reference file; "
            "give --ref and --src, or have Marian save whenever it validates"
        )
    dev = (src, references[0]) if references else (src or valid[0], valid[-1])
    training = parallel_text(source, target) or train[:1] + train[1:][-1:]
    files = [inside(file, layout) for file in training] if len(training) == 2 else None
    return Marian(layout, Description(training=files), dev), references[1:]
