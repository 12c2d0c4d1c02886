"""A Hugging Face output folder, or one model in it, as the rest of the monitor sees it."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.record import Record
from fluinad_monitor.formats import Stored
from fluinad_monitor.run.backend import Backend
from fluinad_monitor.run.history import History
from fluinad_monitor.run.trained_sources import TrainedSources, source_fingerprints
from fluinad_monitor.run.trainer import Saved, Texts
from fluinad_monitor.run.training_sample import sample_files
from fluinad_monitor.run.translator import ModelOptions
from fluinad_monitor.storage import read_json
from fluinad_monitor.trainers.generic import GenericTrainer
from fluinad_monitor.trainers.huggingface.backend import HuggingFaceBackend
from fluinad_monitor.trainers.huggingface.earlier_prompting import (
    EarlierPrompting,
    stored_dev_pairs,
)
from fluinad_monitor.trainers.huggingface.library import PreTrainedTokenizerBase
from fluinad_monitor.trainers.huggingface.models import StoredModel, is_model, saved_by_the_callback
from fluinad_monitor.trainers.huggingface.origin import parent_origin
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from fluinad_monitor.trainers.huggingface.tokens import prompt_text
from fluinad_monitor.trainers.huggingface.uploads import hidden_layout

log = logging.getLogger(__name__)

BLEU_KEY = "fluinad_bleu"


class HuggingFace(GenericTrainer):
    """Finds the checkpoints and translations in a Hugging Face output folder or model folder."""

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
        """The run's sample of its training text.

        A read-only folder of an earlier release still holds that sample itself.
        """
        if all(file.is_file() for file in self.layout.training_text):
            return self.layout.training_text
        return sample_files(self.layout)

    def seen_in_training(self, sources: Sequence[str]) -> list[bool] | None:
        """Whether each source was trained on, or None if the run has no record of that.

        The run's fingerprints are of decoded tokens, so each source is tokenised as well.
        """
        trained = self._trained_sources()
        if not trained:
            return None
        if not (trained.is_whole or self._given):  # A run in training is still reading them.
            log.warning(
                f"{self.layout.model_dir} knows only {len(trained.fingerprints):,} of its training "
                "sentences, so a test sentence that the model was trained on may count as unseen; "
                "the callback records them all when training ends"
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
        """Whether all of these sources are in the run's dev sets.

        The run's own dev sources need no tokenizer, which takes seconds to import.
        """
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
        """The run's tokenizer, or None if the run has no saved model that can be loaded here."""
        try:
            saved = saved_by_the_callback(self.layout)
            model = StoredModel(saved[0] if saved else self.own_model(), self.layout)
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
        history, saved = History(self.layout), {}
        for step in steps:
            logged = self._logged_bleu(self.weights_path(step)).get(step)
            if _has_bleu(history.get(step), logged):
                saved[step] = Saved(self.weights_path(step))
        return saved

    def best_step(self) -> int | None:
        """The trainer's best step, or its last if it has no metric for the best model."""
        saved = self._checkpoints()
        last = self._last_own_step(saved)
        if last is None:
            return None
        return self._state(saved[last]).get("best_global_step") or last

    def _last_own_step(self, saved: Mapping[int, Path]) -> int | None:
        """The last of the `saved` checkpoints that belongs to this run's history.

        An earlier round of training in this folder may have left later checkpoints.
        """
        history = History(self.layout)
        if not history.records:
            return max(saved, default=None)
        for step in sorted(saved, reverse=True):
            logged = self._logged_bleu(saved[step])
            if logged and _has_bleu(history.get(max(logged)), logged[max(logged)]):
                return step
        return max((step for step in saved if step <= history.records[-1].checkpoint), default=None)

    def _logged_bleu(self, checkpoint: Path) -> dict[int, float]:
        """The callback's BLEU at each step, as the trainer's log in a checkpoint has it."""
        key, entries = f"eval_{BLEU_KEY}", self._state(checkpoint).get("log_history", ())
        return {entry["step"]: entry[key] for entry in entries if key in entry}

    def _state(self, checkpoint: Path) -> Stored:
        """The trainer's state in a checkpoint. It is written last, so it is empty until then."""
        with suppress(OSError, FluinadError):
            return dict(read_json(checkpoint / "trainer_state.json"))
        return {}

    def backend(self, options: ModelOptions) -> Backend:
        return HuggingFaceBackend(self.layout, options)

    def parent_origin(self) -> Path | None:
        return parent_origin(self.layout)

    def own_model(self) -> Path:
        """The final model that was saved in the folder, or else the trainer's best checkpoint."""
        for folder in (self.layout.model_dir, self.weights_path(self.best_step() or 0)):
            if is_model(folder):
                return folder
        raise FluinadError(f"{self.layout.model_dir} holds no saved model")


def _has_bleu(record: Record | None, logged: float | None) -> bool:
    """Whether a BLEU in the trainer's log is that of this record.

    The first releases logged the BLEU of folded text.
    """
    if record is None or logged is None:
        return False
    return logged in (record.result.bleu, record.result.bleu_folded)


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
