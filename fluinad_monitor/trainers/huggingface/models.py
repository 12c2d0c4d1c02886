"""Hugging Face models in a folder or on the hub: finding, loading and mixing them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe, missing_extra
from fluinad_monitor.runs.backend import Shares
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.storage import StrPath, read_json
from fluinad_monitor.trainers.huggingface.library import (
    PretrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from fluinad_monitor.trainers.huggingface.prompting import FILE, Prompting

_ADAPTER = "adapter_config.json"
_WEIGHTS = ("*.safetensors", "pytorch_model*.bin")


def is_model(folder: Path) -> bool:
    """Other toolkits write a `config.json` too."""
    if (folder / _ADAPTER).is_file():
        return True
    with suppress(OSError, FluinadError, TypeError):
        has_weights = any(file for pattern in _WEIGHTS for file in folder.glob(pattern))
        return has_weights and "model_type" in read_json(folder / "config.json")
    return False


class StoredModel:
    """A whole model or an adapter, by its folder or its name on the hub. Its code is never run.

    What a checkpoint lacks is taken from the `run` that it belongs to.
    """

    def __init__(self, name: StrPath, run: Layout | None = None) -> None:
        if not (find_spec("transformers") and find_spec("torch")):
            raise missing_extra(f"the model {name}", "huggingface")
        import transformers

        transformers.utils.logging.disable_progress_bar()
        self._library, self.name, self._homes = transformers, os.fspath(name), []
        self.runs: list[Layout] = []  # Those that it may belong to.
        if (folder := Path(name)).is_dir():
            self.runs = runs = [*filter(None, [run]), Layout(folder.absolute().parent)]
            self._homes = [folder, *(p for one in runs for p in (one.root, one.fi_best))]
            self._homes += [one.model_dir for one in runs if folder.name.startswith("checkpoint-")]
        with self.naming_errors():
            adapter = transformers.utils.find_adapter_config_file(self.name)
            self._adapter = read_json(Path(adapter)) if adapter else {}
            self._base = self._adapter["base_model_name_or_path"] if adapter else self.name
            self._where = {"revision": self._adapter.get("revision"), "trust_remote_code": False}
            self.config: PretrainedConfig = transformers.AutoConfig.from_pretrained(
                self._base, **self._where
            )

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        """The hub, the disk and the libraries each fail in their own way."""
        try:
            yield
        except Exception as error:
            what = self.name if self._homes else f"{self.name} (no such file, so from the hub)"
            raise FluinadError(f"cannot translate with {what}: {describe(error)[:300]}") from error

    @cached_property
    def prompting(self) -> Prompting | None:
        """That of the monitored run that made it."""
        return next((Prompting.read(home) for home in self._homes if (home / FILE).exists()), None)

    @cached_property
    def tokenizer(self) -> PreTrainedTokenizerBase:
        """A checkpoint has none if the trainer was given none."""
        homes = (home for home in self._homes if (home / "tokenizer_config.json").exists())
        found = self._library.AutoTokenizer.from_pretrained(
            next(homes, self._base), trust_remote_code=False
        )
        if not set(found.get_vocab().values()) - set(found.added_tokens_decoder):
            raise FluinadError("it has no tokenizer; save one into its folder")
        return found

    @property
    def learns_a_prompt(self) -> bool:
        return bool(self._adapter.get("num_virtual_tokens"))

    def load(self) -> PreTrainedModel:
        """An adapter is merged into its base, unless it is a learnt prompt."""
        library, is_seq2seq = self._library, self.config.is_encoder_decoder
        kind = library.AutoModelForSeq2SeqLM if is_seq2seq else library.AutoModelForCausalLM
        with self.naming_errors():
            model = kind.from_pretrained(self._base, dtype="auto", **self._where)
            if not self._adapter:
                return model
            import peft

            if self.prompting and self.prompting.generation is not None:
                settings = self.prompting.generation
                model.generation_config = library.GenerationConfig.from_dict(settings)
            model.resize_token_embeddings(self._vocabulary_size(model), mean_resizing=False)
            adapted = peft.PeftModel.from_pretrained(model, self.name)
            return adapted if self.learns_a_prompt else adapted.merge_and_unload()

    def _vocabulary_size(self, base: PreTrainedModel) -> int | None:
        """What the base was resized to before it got this adapter, if it was."""
        import peft

        table, saved = base.get_input_embeddings(), peft.load_peft_weights(self.name, "cpu")
        weights = base.named_parameters(remove_duplicate=False)
        names = {f"base_model.model.{name}" for name, one in weights if one is table.weight}
        sizes = [len(one) for key, one in saved.items() if key.replace(".base_layer", "") in names]
        size = sizes[0] if sizes else max(len(self.tokenizer), len(table.weight))
        return None if size == len(table.weight) else size


def mixed(shares: Shares, run: Layout) -> PreTrainedModel:
    """Adapters are merged first, since the mean of two products is no product of means."""
    import torch

    sums: dict[str, torch.Tensor] = {}
    settings = None
    for path, share in shares:
        if (stored := StoredModel(path, run)).learns_a_prompt:
            raise FluinadError("prompt tuning changes no weights, so there is nothing to blend")
        tensors = (model := stored.load()).state_dict()
        settings = settings or model.generation_config
        shapes = {name: tensor.shape for name, tensor in tensors.items()}
        if sums and shapes != {name: tensor.shape for name, tensor in sums.items()}:
            raise FluinadError(f"{path} holds the weights of another kind of model")
        sums = {name: sums.get(name, 0) + share * one.float() for name, one in tensors.items()}
    total = sum(share for _, share in shares)
    for name, tensor in tensors.items():
        if tensor.is_floating_point():
            tensor.copy_(sums[name] / total)
    model.generation_config = settings
    return model
