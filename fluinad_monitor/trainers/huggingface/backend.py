"""Writing and loading Hugging Face model folders."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.evaluation.record import PARENT
from fluinad_monitor.run.backend import Backend, Shares
from fluinad_monitor.run.checksums import checksum_of
from fluinad_monitor.run.history import History
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.segments import SegmentFiles
from fluinad_monitor.run.translator import ModelOptions, Translator
from fluinad_monitor.trainers.huggingface import search
from fluinad_monitor.trainers.huggingface.library import (
    GenerationConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from fluinad_monitor.trainers.huggingface.models import ADAPTER, StoredModel, saved_by_the_callback
from fluinad_monitor.trainers.huggingface.origin import LoadedFrom
from fluinad_monitor.trainers.huggingface.prompting import Prompting
from fluinad_monitor.trainers.huggingface.translator import HuggingFaceTranslator, environment
from fluinad_monitor.trainers.huggingface.weights import write_weights

_PROCESSOR_FILES = (
    "processor_config.json",
    "preprocessor_config.json",
    "video_preprocessor_config.json",
    "chat_template.json",
    "chat_template.jinja",
)
_NEAR_THE_LIMIT = 0.75  # The limit is half as long again as the longest reference.


class HuggingFaceBackend(Backend):
    """Exports a Hugging Face run's weights as model folders, and loads those as translators.

    The folders get the run's tokenizer and prompt format.
    """

    can_average = True

    def __init__(self, run: Layout, options: ModelOptions) -> None:
        self._run, self._options = run, options

    def export(self, shares: Shares, folder: Path) -> None:
        """Write a model folder whose generation config holds the search that was scored."""
        models = [(StoredModel(path, self._run), share) for path, share in shares]
        first = models[0][0]
        how = HuggingFaceTranslator(first, self._options).how
        with first.naming_errors():
            config = self._search(first, how, [self._step_of(path) for path, _ in shares])
        try:
            folder.mkdir()
            write_weights(models, folder)
            config.save_pretrained(folder)
            _save_tokenizer(first.tokenizer, how, folder)
            _copy_processor(first, folder)
            replace(how, is_exported=True).write(folder)
        except FluinadError:
            raise
        except Exception as error:  # A full disk is no OSError to safetensors or tokenizers.
            raise FluinadError(
                f"cannot write a model in {folder.parent.parent}: {describe(error)[:300]}"
            ) from error

    def _search(
        self, model: StoredModel, how: Prompting, steps: list[int | None]
    ) -> GenerationConfig:
        models_config, tokenizer = model.generation_config(), model.tokenizer
        if how.is_exported:
            return search.without_idle_settings(models_config)
        config = search.run_search(models_config, tokenizer, how)
        if how.languages:
            target = search.language_id(tokenizer, how.languages[1])
            setattr(config, search.language_setting(model.config, how), target)
        # A parent has not learnt the task, and may well begin its answer with a line break.
        if not (how.end_tokens or model.config.is_encoder_decoder or steps == [PARENT]):
            ends = {*search.token_ids(config.eos_token_id), *search.line_ends(tokenizer)}
            config.eos_token_id = sorted(ends) or None
        # For weights that ran into the run's limit, it is a part of the search that was scored.
        if any(self._has_met_the_limit(step, tokenizer, how) for step in steps):
            search.set_limit(config, model.config, how.max_new_tokens)
        else:
            search.set_limit(
                config, model.config, search.ample_limit(models_config, model.config, how)
            )
        return search.without_idle_settings(config)

    def _step_of(self, weights: Path) -> int | None:
        if weights.resolve() == self._run.parent.resolve():
            return PARENT
        number = re.fullmatch(r"checkpoint-(\d+)", weights.resolve().name)
        return int(number[1]) if number else None

    def _has_met_the_limit(
        self, step: int | None, tokenizer: PreTrainedTokenizerBase, how: Prompting
    ) -> bool:
        """Whether any of a step's translations reached the run's length limit, or came near it.

        Early histories do not say which translations were cut off, but their lengths do.
        """
        record = None if step is None else History(self._run).get(step)
        if not record:
            return False
        for name in record.results:
            lines, _, cut_off = SegmentFiles(self._run).translations(record, name)
            rows = tokenizer(lines, verbose=False)["input_ids"] if lines else []
            if cut_off or any(len(row) > _NEAR_THE_LIMIT * how.max_new_tokens for row in rows):
                return True
        return False

    def weights_in(self, folder: Path) -> Path:
        return folder

    def load(self, folder: Path) -> Translator:
        return HuggingFaceTranslator(StoredModel(folder, self._run), self._options)

    def settings(self) -> object:
        """The run's prompting, an adapter's base, the user's options and the libraries' versions.

        A checkpoint's checksum leaves out its run's prompting, and an adapter's its base.
        """
        run, options = self._run, self._options
        saved = [*saved_by_the_callback(run), *sorted(run.model_dir.glob("checkpoint-*"))]
        adapter = next((folder for folder in saved if (folder / ADAPTER).is_file()), None)
        return {
            "prompting": checksum_of(run.prompting) if run.prompting.exists() else None,
            "base": StoredModel(adapter, run).base_content() if adapter else None,
            "options": [options.prompt, list(options.languages)],
            "environment": environment(options),
        }


def _save_tokenizer(tokenizer: PreTrainedTokenizerBase, how: Prompting, folder: Path) -> None:
    """Save a tokenizer. A multilingual one is first set to the run's languages."""
    if how.languages and hasattr(tokenizer, "src_lang"):
        source, target = (language.strip("_") for language in how.languages)
        tokenizer.src_lang, tokenizer.tgt_lang = source, target
        tokenizer.init_kwargs.update(src_lang=source, tgt_lang=target)
    tokenizer.save_pretrained(folder)


def _copy_processor(model: StoredModel, folder: Path) -> None:
    """Copy the processor's files, which a model that reads images or sound is served with."""
    from transformers.utils import cached_file

    if not any(hasattr(model.config, part) for part in ("vision_config", "audio_config")):
        return
    checkpoints = [path for run in model.runs[:1] for path in run.model_dir.glob("checkpoint-*")]
    places = [str(path) for path in (*model.homes, *sorted(checkpoints))] + [model.base]
    if model.loaded_from:
        places += [str(model.loaded_from.folder() or model.loaded_from.model)]
    for place in filter(None, places):
        for name in _PROCESSOR_FILES:
            if (folder / name).exists():
                continue
            try:
                file = cached_file(place, name)
            except OSError:  # It has no such file.
                continue
            if file:
                shutil.copyfile(file, folder / name)


def save_model(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, how: Prompting, folder: Path
) -> None:
    """Save a model, its tokenizer and its prompt format to a folder, without affecting training."""
    with _fit_for_saving(model):
        model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    how.write(folder)
    LoadedFrom.of(model, tokenizer).write(folder)


@contextmanager
def _fit_for_saving(model: PreTrainedModel) -> Iterator[None]:
    """Give a model, for a while, a generation config that transformers agrees to save.

    A wrapper from PEFT has no generation config of its own, and saves none.
    """
    original = vars(model).get("generation_config")
    try:
        if original is not None:
            model.generation_config = search.without_idle_settings(original)
        yield
    finally:
        if original is not None:
            model.generation_config = original
