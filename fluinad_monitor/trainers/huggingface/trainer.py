"""A Hugging Face output folder, or one model in it, as the rest of the monitor sees it."""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Stored
from fluinad_monitor.runs.backend import Backend
from fluinad_monitor.runs.history import History
from fluinad_monitor.runs.trained_sources import TrainedSources, source_fingerprints
from fluinad_monitor.runs.trainer import Saved, Texts
from fluinad_monitor.runs.training_sample import sample_files
from fluinad_monitor.runs.translator import ModelOptions
from fluinad_monitor.storage import read_json
from fluinad_monitor.trainers.generic import GenericTrainer
from fluinad_monitor.trainers.huggingface.backend import HuggingFaceBackend
from fluinad_monitor.trainers.huggingface.earlier_prompting import (
    EarlierPrompting,
    stored_dev_pairs,
)
from fluinad_monitor.trainers.huggingface.library import PreTrainedTokenizerBase
from fluinad_monitor.trainers.huggingface.models import StoredModel, is_model
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from fluinad_monitor.trainers.huggingface.tokens import prompt_text
from fluinad_monitor.trainers.huggingface.uploads import hidden_layout

log = logging.getLogger(__name__)

BLEU_KEY = "fluinad_bleu"


class HuggingFace(GenericTrainer):
    """The output folder of a `Trainer`, or a folder with one model."""

    kind = "huggingface"
    larger_sample = "use a larger dev set, and raise the callback's `segments`"
    without_training_text = "give the callback a profile"

    def recognises_folder(self) -> bool:
        folders = (self.layout.model_dir, *self._checkpoints().values())
        return super().recognises_folder() or any(map(is_model, folders))

    def _checkpoints(self) -> dict[int, Path]:
        return self._matches("checkpoint-{step}")

    def for_writing(self) -> "HuggingFace":
        return HuggingFace(hidden_layout(self.layout.model_dir))

    def outputs(self) -> dict[int, Path]:
        return super().outputs() if self._file.exists() else {}

    def training_text(self) -> Texts | None:
        """The run's sample of it. A read-only folder of an earlier release still holds its own."""
        if all(file.is_file() for file in self.layout.training_text):
            return self.layout.training_text
        return sample_files(self.layout)

    def seen_in_training(self, sources: Sequence[str]) -> list[bool] | None:
        """The run's fingerprints are of decoded tokens, so each source is tokenised as well."""
        if not (trained := self._trained_sources()):
            return None
        if not (trained.is_whole or self._given):  # A run in training is still reading them.
            log.warning(
                f"{self.layout.model_dir} knows only {len(trained.fingerprints):,} of its training "
                "sentences, so others may be taken for unseen; the callback records them all "
                "when training ends"
            )
        seen = trained.has(sources)
        if self._are_dev_sources(sources):
            return list(map(bool, seen))
        tokenizer, promptings = self._tokenizer(), self._promptings()
        if tokenizer is not None and promptings:
            for forms in _as_trained_on(sources, tokenizer, promptings, trained.longest_prompt):
                seen |= trained.has(forms)
        return list(map(bool, seen))

    def _are_dev_sources(self, sources: Sequence[str]) -> bool:
        """The run's own dev sources need no tokenizer, which takes seconds to import."""
        dev = [source for source, _ in stored_dev_pairs(self.layout)]
        return bool(np.isin(source_fingerprints(sources), source_fingerprints(["", *dev])).all())

    def _promptings(self) -> list[Prompting]:
        """How the run prompts its model, and then how it was stored, if that was faulty."""
        run = EarlierPrompting.among([self.layout])
        return [run.mend(run.stored), run.stored] if run else []

    def _trained_sources(self) -> TrainedSources | None:
        if self.layout.fingerprints.exists():
            return TrainedSources.read(self.layout.fingerprints)
        files = self.training_text()
        return TrainedSources.of_sample(Path(files[0])) if files else None

    def _tokenizer(self) -> PreTrainedTokenizerBase | None:
        """None if the run has no saved model that can be loaded here."""
        try:
            model = StoredModel(self._default_model(), self.layout)
            with model.naming_errors():
                return model.tokenizer
        except FluinadError:
            return None

    def weights_path(self, step: int) -> Path:
        return self.layout.model_dir / f"checkpoint-{step}"

    def kept_name(self, step: int, weights: Path) -> str:
        return f"checkpoint-{step}"

    def saved_weights(self, steps: Collection[int]) -> dict[int, Saved]:
        """The trainer's own checkpoints, where their log shows that they are this history's.

        While it trains, they are left alone: the callback saves what it wants, without optimiser.
        """
        if self._given:
            return {}
        history, found = History(self.layout), {}
        for step in steps:
            entries = self._state(self.weights_path(step)).get("log_history", ())
            logged = [e.get(f"eval_{BLEU_KEY}") for e in entries if e.get("step") == step]
            if (record := history.get(step)) and record.result.bleu in logged:
                found[step] = Saved(self.weights_path(step))
        return found

    def best_step(self) -> int | None:
        """Without a metric for the best model, that is the last."""
        if not (saved := self._checkpoints()):
            return None
        return self._state(saved[max(saved)]).get("best_global_step") or max(saved)

    def _state(self, checkpoint: Path) -> Stored:
        """The last file that the trainer writes there."""
        with suppress(OSError, FluinadError):
            return dict(read_json(checkpoint / "trainer_state.json"))
        return {}

    def backend(self, options: ModelOptions) -> Backend:
        return HuggingFaceBackend(self.layout, options)

    def own_model(self) -> Path:
        return self._default_model()

    def _default_model(self, model: Path | None = None) -> Path:
        """A run that has saved no final model stands for our choice, or else for its own."""
        best = self.weights_path(self.best_step() or 0)
        folders = (model or self.layout.model_dir, self.layout.fi_best, best, self.layout.parent)
        if not (folder := next(filter(is_model, folders), None)):
            raise FluinadError(f"{self.layout.model_dir} holds no saved model")
        return folder


def _as_trained_on(
    sources: Sequence[str],
    tokenizer: PreTrainedTokenizerBase,
    promptings: Sequence[Prompting],
    longest_prompt: int,
) -> Iterator[list[str]]:
    """The sources in each form that decoding their training examples may have given."""
    how, stored = promptings[0], promptings[-1]
    prompts = [how.prompt(tokenizer, source).ids for source in sources]
    texts = [prompt_text(tokenizer, ids) for ids in prompts]
    yield list(map(how.between_affixes, texts))
    if stored.may_hold_text:
        yield [text.removeprefix(stored.prefix).removesuffix(stored.suffix) for text in texts]
    if longest_prompt:
        room = longest_prompt - len(tokenizer(how.suffix, add_special_tokens=False)["input_ids"])
        cut = [ids[:room] if len(ids) > longest_prompt else ids for ids in prompts]
        yield [how.between_affixes(prompt_text(tokenizer, ids)) for ids in cut]
