"""The first rank's part of the callback: it gives the loop translations and weights."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.monitor.loop import Loop
from fluinad_monitor.monitor.setup import Request
from fluinad_monitor.options import DevSet
from fluinad_monitor.runs.guards import translates
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.runs.ranking import contenders, standings
from fluinad_monitor.runs.record import PARENT, Record
from fluinad_monitor.runs.trainer import Saved, Texts
from fluinad_monitor.runs.translator import cut_off_warnings
from fluinad_monitor.scoring.evaluation_set import MAIN
from fluinad_monitor.storage import remove, replacing
from fluinad_monitor.text.translation import Limits, Translation, texts_of
from fluinad_monitor.trainers.generic import Description, inside
from fluinad_monitor.trainers.huggingface.data import Data
from fluinad_monitor.trainers.huggingface.library import PreTrainedModel
from fluinad_monitor.trainers.huggingface.tokens import TokenizerLimits
from fluinad_monitor.trainers.huggingface.trainer import HuggingFace, save_model


class Session(HuggingFace):
    """A run that is being trained in this process, with its open loop."""

    def __init__(self, layout: Layout, data: Data, request: Request, wait: float) -> None:
        self._data, self._needs_text = data, not request.profile
        with tempfile.TemporaryDirectory() as scratch:
            dev = {
                name: data.write(one, (Path(scratch, f"{name}.src"), Path(scratch, f"{name}.ref")))
                for name, one in data.dev.items()
            }
            super().__init__(layout, Description(lines=data.lines), dev.pop(MAIN))
            further = [DevSet(name, *files) for name, files in dev.items()]
            self.loop = Loop(self, replace(request, dev_sets=further), wait=wait)

    def stage(self, staged: Layout, *, resuming: bool) -> Texts | None:
        """The training text is kept for `explain`."""
        training = None
        try:
            if not resuming:
                training = self._data.write(self._data.training(), staged.training_text)
        except FluinadError:
            if self._needs_text:
                raise
        if training or (resuming and self.layout.training_text[1].exists()):
            names = [inside(file, self.layout) for file in self.layout.training_text]
            self.description = replace(self.description, training=names)
        self._data.how.write(staged.root)
        super().stage(staged, resuming=resuming)
        return training

    def limits(self) -> Limits:
        return TokenizerLimits(self._data.tokenizer)

    def step(
        self, step: int, found: Mapping[str, Sequence[Translation]], model: PreTrainedModel | None
    ) -> list[Record]:
        """Score a step, and keep the `model`'s weights if they may be wanted."""
        lines = {name: texts_of(translations) for name, translations in found.items()}
        with self.loop.messages.warn_on_error(f"store the translations of step {step}"):
            self.add_outputs(step, lines)
        records = self.loop.step(step, found, save=lambda records: self._save(records, model))
        for warning in cut_off_warnings(found[MAIN]) if translates(records[-1].result) else ():
            self.loop.messages.once(f"at step {step}, {warning}", topic="cut off")
        return records

    def _save(self, records: Sequence[Record], model: PreTrainedModel | None) -> Saved | None:
        """The trainer may save at other steps, or never. A blend needs the parent."""
        record, policy, folder = records[-1], self.loop.settings.select, self.layout.parent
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
