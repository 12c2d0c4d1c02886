"""A Hugging Face output folder, or one model in it, as the rest of the monitor sees it."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Stored
from fluinad_monitor.runs.history import History
from fluinad_monitor.runs.trainer import Saved, Shares
from fluinad_monitor.runs.translator import ModelOptions
from fluinad_monitor.storage import read_json
from fluinad_monitor.trainers.generic import GenericTrainer
from fluinad_monitor.trainers.huggingface.generation import Generator
from fluinad_monitor.trainers.huggingface.library import PreTrainedModel, PreTrainedTokenizerBase
from fluinad_monitor.trainers.huggingface.models import StoredModel, is_model, mixed
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from fluinad_monitor.trainers.huggingface.translator import HuggingFaceTranslator
from fluinad_monitor.trainers.huggingface.uploads import hidden_layout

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
            log = self._state(self.weights_path(step)).get("log_history", ())
            logged = [e.get(f"eval_{BLEU_KEY}") for e in log if e.get("step") == step]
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

    def translator(self, options: ModelOptions, model: Path | None = None) -> HuggingFaceTranslator:
        """A run that has saved no final model stands for our choice, or else for its own."""
        best = self.weights_path(self.best_step() or 0)
        folders = (model or self.layout.model_dir, self.layout.fi_best, best, self.layout.parent)
        if not (folder := next(filter(is_model, folders), None)):
            raise FluinadError(f"{self.layout.model_dir} holds no saved model")
        return HuggingFaceTranslator(StoredModel(folder, self.layout), options)

    def mix(self, shares: Shares, model: Path, options: ModelOptions) -> Path:
        """Its generation config is the run's, so that plain transformers decodes as we do."""
        weights, first = mixed(shares, self.layout), StoredModel(shares[0][0], self.layout)
        how = HuggingFaceTranslator(first, options).how
        config = Generator(weights, first.tokenizer, how).config(how.languages)
        save_model(weights, first.tokenizer, how, model)
        config.to_json_file(model / "generation_config.json")
        return model


def save_model(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, how: Prompting, folder: Path
) -> None:
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    how.write(folder)
