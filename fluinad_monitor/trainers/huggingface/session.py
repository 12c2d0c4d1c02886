"""The first rank's part of the callback: it gives the loop translations and weights."""

import logging
import shutil
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fluinad_monitor.decisions.guards import translates
from fluinad_monitor.decisions.ranking import contenders, standings
from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.monitor.feed import FolderFeed
from fluinad_monitor.monitor.loop import StepReport
from fluinad_monitor.monitor.setup import Request
from fluinad_monitor.options import DevSet
from fluinad_monitor.run import data_directory
from fluinad_monitor.run.adapting import StartingPoint
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.trained_sources import TrainedSources
from fluinad_monitor.run.trainer import Saved, Texts
from fluinad_monitor.run.training_sample import MOST_ROWS, keep_sample
from fluinad_monitor.run.translator import cut_off_warnings
from fluinad_monitor.storage import remove, replacing
from fluinad_monitor.text.translation import Limits, Translation, texts_of
from fluinad_monitor.trainers.after_training import after_training
from fluinad_monitor.trainers.generic import Description
from fluinad_monitor.trainers.huggingface.backend import save_model
from fluinad_monitor.trainers.huggingface.data import Data
from fluinad_monitor.trainers.huggingface.fingerprinting import Fingerprinter
from fluinad_monitor.trainers.huggingface.generation import undisturbed
from fluinad_monitor.trainers.huggingface.library import PreTrainedModel, PreTrainedTokenizerBase
from fluinad_monitor.trainers.huggingface.limits import TokenizerLimits
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from fluinad_monitor.trainers.huggingface.ranks import whole_model
from fluinad_monitor.trainers.huggingface.rescoring import resume_on_true_text
from fluinad_monitor.trainers.huggingface.trainer import HuggingFace
from fluinad_monitor.trainers.huggingface.true_text import TextPair, loss_warning

log = logging.getLogger(__name__)

_ROWS_TO_SHOW_LOSSES = 5_000  # Of the training set, for a run that resumes.
# What a trainer's checkpoint holds only so that training can resume from it.
_TRAINING_STATE = ("optimizer.*", "scheduler.*", "scaler.pt", "rng_state*", "global_step*")


class LiveRun(HuggingFace):
    """A Hugging Face run in training, which passes its translations and weights to the monitor.

    In a folder other than the trainer's own, it scores one evaluation and keeps nothing.
    """

    def __init__(self, layout: Layout, data: Data, request: Request, wait: float) -> None:
        self._data, self._needs_text = data, not request.profile
        self._is_kept = layout.model_dir == Path(data.trainer.args.output_dir).absolute()
        self._next_step = after_training(layout, request)
        self._fingerprinter: Fingerprinter | None = None
        self._has_ended = self._loses_text = False
        with tempfile.TemporaryDirectory() as scratch:
            self._scratch = Layout(scratch, Path(scratch))
            dev = {
                name: data.write(
                    pairs, (Path(scratch, f"{name}.src"), Path(scratch, f"{name}.ref"))
                )
                for name, pairs in data.dev_pairs.items()
            }
            if request.resuming:
                request = resume_on_true_text(layout, data, dev, request)
            super().__init__(layout, Description(lines=data.lines), dev.pop(MAIN))
            further = [DevSet(name, *files) for name, files in dev.items()]
            self.feed = FolderFeed(self, replace(request, dev_sets=further), wait=wait)

    def stage(self, staged: Layout, *, resuming: bool) -> Texts | None:
        """Stage the dev set, the prompting and the fingerprints. Returns the text to fit on.

        No training text is staged. The profile is fitted on a copy in the temporary folder.
        """
        has_sample = resuming and self.training_text() is not None
        pairs = self._training_pairs(_ROWS_TO_SHOW_LOSSES if has_sample else MOST_ROWS, resuming)
        dev_pairs = [pair for one_set in self._data.dev_pairs.values() for pair in one_set]
        warning = loss_warning(self._data.tokenizer, dev_pairs, pairs)
        if warning:
            log.warning(warning)
        self._loses_text = bool(warning)
        sample = [] if has_sample else pairs
        files = self._data.write(sample, self._scratch.training_text) if sample else None
        if self._is_kept:
            self._stage_fingerprints(staged, sample, resuming=resuming)
        if self._is_kept and files:
            _keep_for_explain(files, staged)
        self._data.how.write(staged.root)
        super().stage(staged, resuming=resuming)
        return files

    def _training_pairs(self, most_rows: int, resuming: bool) -> list[TextPair]:
        """A sample of the training pairs. It is empty if they are unreadable and not needed."""
        if not (self._is_kept or self._needs_text):
            return []
        try:
            return self._data.training_pairs(most_rows)
        except FluinadError:
            if self._needs_text and not resuming:
                raise
            return []

    def _stage_fingerprints(
        self, staged: Layout, sample: list[TextPair], *, resuming: bool
    ) -> None:
        earlier = super()._trained_sources() if resuming else None
        self._fingerprinter = Fingerprinter(self._data, earlier or TrainedSources())
        if sample:
            self._fingerprinter.add_sample(sample)
        self._fingerprinter.read_a_slice()
        trained = self._trained_sources()
        if trained:
            trained.write(staged.fingerprints)

    def _trained_sources(self) -> TrainedSources | None:
        if self._fingerprinter and len(self._fingerprinter.known.fingerprints):
            return self._fingerprinter.known
        return None

    def _tokenizer(self) -> PreTrainedTokenizerBase:
        return self._data.tokenizer

    def _promptings(self) -> list[Prompting]:
        return [self._data.how]

    def _take_fingerprints(self, *, is_last: bool) -> None:
        """Go on with a training set that was too large to read at the start."""
        fingerprinter = self._fingerprinter
        if not fingerprinter:
            return
        with undisturbed(self._data.trainer.model):
            has_read = fingerprinter.read_the_rest() if is_last else fingerprinter.read_a_slice()
        if has_read:
            with self.feed.messages.warn_on_error("record which sentences were trained on"):
                fingerprinter.known.write(self.layout.fingerprints)

    def limits(self) -> Limits:
        return TokenizerLimits(self._data.tokenizer)

    def starting_point(self) -> StartingPoint | None:
        if not self._is_kept:
            return None
        parent = whole_model(self._data.trainer).name_or_path or None
        return StartingPoint(self.limits(), parent, self._loses_text)

    def step(
        self,
        step: int,
        translated: Mapping[str, Sequence[Translation]],
        model: PreTrainedModel | None,
    ) -> StepReport:
        """Score a step, and keep the `model`'s weights if they may be wanted."""
        lines = {name: texts_of(translations) for name, translations in translated.items()}
        with self.feed.messages.warn_on_error(f"store the translations of step {step}"):
            self.add_outputs(step, lines)
        report = self.feed.step(step, translated, save=lambda records: self._save(records, model))
        if translates(report.record.result):
            for warning in cut_off_warnings(translated[MAIN]):
                self.feed.messages.once(f"at step {step}, {warning}", topic="cut off")
        if step != PARENT:
            self._take_fingerprints(is_last=False)
        return report

    def _save(self, records: Sequence[Record], model: PreTrainedModel | None) -> Saved | None:
        """Save the model if it is the parent, which a blend needs, or one of the best so far.

        The trainer's own checkpoints would not do, since it may save at other steps, or never.
        """
        record, policy, folder = records[-1], self.feed.settings.select, self.layout.parent
        policy = replace(policy, rate="fi") if record.pending else policy
        if record.checkpoint != PARENT:
            if record not in contenders(standings(records, policy), policy):
                return None
            folder = self.layout.weights / self.kept_name(record.checkpoint, Path())
        if model is None:
            return None
        with replacing(folder) as draft:
            try:
                save_model(model, self._data.tokenizer, self._data.how, draft)
            except Exception as error:  # A full disk is no OSError to safetensors.
                raise OSError(describe(error)) from error
            remove(folder)
        return Saved(folder)

    def saved_weights(self, steps: Collection[int]) -> dict[int, Saved]:
        """The trainer's own checkpoints, but only once training has ended."""
        if self._has_ended:
            return HuggingFace(self.layout).saved_weights(steps)
        return {}

    def finish(self, wait: float) -> None:
        """Complete the run once training has ended, and log its next step.

        A judge gets `wait` seconds to finish.
        """
        try:
            if self.feed.is_open:
                self._has_ended = True
                self._take_fingerprints(is_last=True)
                with self.feed.messages.warn_on_error("keep the best weights"):
                    self._take_in_trainers_best()
        finally:
            self.feed.close(wait)
        if self._has_ended and any(r.checkpoint != PARENT for r in self.feed.run.history.records):
            log.info(f"Next step: {self._next_step.advice}")

    def _take_in_trainers_best(self) -> None:
        """Keep a copy of the trainer's best checkpoint if it is our choice too.

        The copy leaves out the optimiser, which is twice the model's size.
        """
        run, step = self.feed.run, self.best_step() or PARENT
        record, saved = run.history.get(step), self.saved_weights([step]).get(step)
        if not (record and saved):
            return
        if not run.weights.find(record):  # The callback had saved this step, and let go of it.
            run.weights.record_checksum(record, saved)
        choice = run.choice(self.feed.settings.select)
        if choice and choice.best_trained is record and run.weights_of(record) == saved.path:
            folder = self.layout.weights / self.kept_name(step, saved.path)
            with replacing(folder) as draft:
                shutil.copytree(saved.path, draft, ignore=shutil.ignore_patterns(*_TRAINING_STATE))
                remove(folder)
            run.weights.record_checksum(record, Saved(folder))


def _keep_for_explain(files: tuple[Path, Path], staged: Layout) -> None:
    try:
        keep_sample(files, staged)
    except OSError as error:
        log.warning(
            f"cannot keep a sample of the training text ({describe(error)}), so `fluinad explain` "
            "will need --source and --target; set XDG_DATA_HOME to keep it in another folder"
        )
    else:
        log.info(
            f"a sample of the training text is kept in {data_directory.folder()}, so that "
            "`fluinad explain` can trace errors to training pairs"
        )
