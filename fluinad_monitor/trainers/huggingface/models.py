"""Hugging Face models in a folder or on the hub: finding them, and loading them as trained."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe, missing_extra
from fluinad_monitor.run.checksums import checksum_of
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.storage import StrPath, read_json
from fluinad_monitor.trainers.huggingface.adapters import with_adapter
from fluinad_monitor.trainers.huggingface.library import (
    GenerationConfig,
    PretrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from fluinad_monitor.trainers.huggingface.origin import LoadedFrom
from fluinad_monitor.trainers.huggingface.prompting import FILE, Prompting

ADAPTER = "adapter_config.json"
_WEIGHTS = ("*.safetensors", "pytorch_model*.bin", "adapter_model.bin")
_TOKENIZER_AND_SETTINGS = ("*.json", "*.model", "*.spm", "*.txt", "*.codes", "*.jinja")
_NO_PART_OF_A_MODEL = ("trainer_state.json", "fluinad_origin.json")


def is_model(folder: Path) -> bool:
    """Whether a folder holds a Hugging Face model or adapter, and not just any `config.json`."""
    if (folder / ADAPTER).is_file():
        return True
    with suppress(OSError, FluinadError, TypeError):
        has_weights = any(file for pattern in _WEIGHTS for file in folder.glob(pattern))
        return has_weights and "model_type" in read_json(folder / "config.json")
    return False


def saved_by_the_callback(run: Layout) -> list[Path]:
    """The parent and checkpoint model folders that `HuggingFaceCallback` has saved for a run.

    Each has the tokenizer.
    """
    return list(filter(is_model, [run.parent, *sorted(run.weights.glob("checkpoint-*"))]))


class StoredModel:
    """A Hugging Face model or PEFT adapter, in a folder or on the hub, that can be loaded.

    Code that comes with the model is never run.

    What a checkpoint lacks is taken from the `run` that it belongs to.
    """

    def __init__(self, name: StrPath, run: Layout | None = None) -> None:
        if not (find_spec("transformers") and find_spec("torch")):
            raise missing_extra(f"the model {name}", "huggingface")
        import transformers

        transformers.utils.logging.disable_progress_bar()
        self._library, self.name = transformers, os.fspath(name)
        self.runs: list[Layout] = []  # Those that it may belong to.
        self.homes: list[Path] = []  # The folders that may have its files, its own first.
        folder = Path(name)
        if folder.is_dir():
            self.runs = [*filter(None, [run]), Layout(folder.absolute().parent)]
            self.homes = _homes(folder, self.runs)
        self.loaded_from = next(filter(None, map(LoadedFrom.read, self.homes)), None)
        with self.naming_errors():
            adapter = transformers.utils.find_adapter_config_file(self.name)
            self.adapter = read_json(Path(adapter)) if adapter else {}
            self.base = self._base_of_adapter() if adapter else self.name
            self._where = {"revision": self.adapter.get("revision"), "trust_remote_code": False}
            self.config: PretrainedConfig = transformers.AutoConfig.from_pretrained(
                self.base, **self._where
            )

    def _base_of_adapter(self) -> str:
        """The folder or the name of the model that this adapter was trained on.

        An adapter's own config may name it by a relative path, or by one that it has left.
        """
        named: str = self.adapter["base_model_name_or_path"]
        if not (self.loaded_from and named):
            return named
        recorded, folder = Path(self.loaded_from.model), self.loaded_from.folder()
        is_that_base = recorded.name.lstrip("_") == Path(named).name.lstrip("_")
        return str(folder) if folder and is_that_base and is_model(folder) else named

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        """Turn any error of the hub, the disk or a library into one that names this model."""
        try:
            yield
        except Exception as error:
            what = self.name
            if not self.homes:
                what = f"{self.name} (no such file or folder, so taken for a name on the hub)"
            raise FluinadError(f"cannot translate with {what}: {describe(error)[:300]}") from error

    @cached_property
    def prompting(self) -> Prompting | None:
        """The prompting of the monitored run that made the model, or None if none did."""
        home = next((home for home in self.homes if (home / FILE).exists()), None)
        if not home:
            return None
        how = Prompting.read(home)
        return how if home == self.homes[0] else replace(how, is_exported=False)

    @cached_property
    def _tokenizer_home(self) -> str:
        """The folder or the name from which to load the tokenizer.

        A checkpoint has no tokenizer if the trainer was given none.
        """
        homes = (home for home in self.homes if (home / "tokenizer_config.json").exists())
        return str(next(homes, self.base))

    @cached_property
    def tokenizer(self) -> PreTrainedTokenizerBase:
        """The model's tokenizer, from its own folder or else from its run's."""
        tokenizer = self._library.AutoTokenizer.from_pretrained(
            self._tokenizer_home, trust_remote_code=False
        )
        if not set(tokenizer.get_vocab().values()) - set(tokenizer.added_tokens_decoder):
            raise FluinadError("it has no tokenizer; save one into its folder")
        return tokenizer

    @property
    def learns_a_prompt(self) -> bool:
        """Whether it is an adapter for prompt tuning, which changes none of the base's weights."""
        return bool(self.adapter.get("num_virtual_tokens"))

    def generation_config(self) -> GenerationConfig:
        """The model's generation config. An adapter has that of its run, or of its base."""
        kind = self._library.GenerationConfig
        if self.adapter and self.prompting and self.prompting.generation is not None:
            return kind.from_dict(self.prompting.generation)
        try:
            return kind.from_pretrained(self.base, revision=self._where["revision"])
        except OSError:  # Then `from_pretrained` takes the settings in config.json.
            if self._library.__version__.startswith("4."):
                return kind.from_model_config(self.config)
            stored, _ = self.config.get_config_dict(self.base, revision=self._where["revision"])
            return kind.from_model_config(stored)

    def contents(self) -> list[object]:
        """The checksums or hub commits of the model, of its base and of its tokenizer."""
        return [self._content(name) for name in (self.name, self.base, self._tokenizer_home)]

    def base_content(self) -> object:
        """The checksums or the hub commit of an adapter's base."""
        return self._content(self.base)

    def _content(self, name: str) -> object:
        """A folder's checksums, or the commit that the hub's cache has for a name."""
        if os.path.isdir(name):
            patterns = (*_WEIGHTS, *_TOKENIZER_AND_SETTINGS)
            files = sorted({file for pattern in patterns for file in Path(name).glob(pattern)})
            return {f.name: checksum_of(f) for f in files if f.name not in _NO_PART_OF_A_MODEL}
        is_base = name == self.base
        with self.naming_errors():
            file = self._library.utils.cached_file(
                name,
                "config.json" if is_base else ADAPTER,
                revision=self._where["revision"] if is_base else None,
            )
        return [name, Path(file).parent.name]

    def load(self) -> PreTrainedModel:
        """Load the model as it was trained. An adapter is not merged into its base."""
        with self.naming_errors():
            if not self.adapter:
                return self._whole(self._classes()[0])
            faults = []
            for kind in self._classes():
                try:
                    return self._adapted(kind)
                except (FluinadError, ValueError) as error:
                    faults.append(describe(error))
            raise FluinadError(faults[0])

    def _classes(self) -> list[type[PreTrainedModel]]:
        """The class that saved the weights, and then the one that an `Auto` class gives.

        They differ for a model that also reads images, and an adapter may be of either.
        """
        library = self._library
        is_seq2seq = self.config.is_encoder_decoder
        usual = library.AutoModelForSeq2SeqLM if is_seq2seq else library.AutoModelForCausalLM
        named = (getattr(library, name, None) for name in self.config.architectures or ())
        fitting = [
            kind
            for kind in filter(None, named)
            if getattr(kind, "config_class", None) is type(self.config) and kind.can_generate()
        ]
        return [*fitting[:1], usual]

    def _whole(self, kind: type[PreTrainedModel], **settings: object) -> PreTrainedModel:
        model, report = kind.from_pretrained(
            self.base, dtype="auto", output_loading_info=True, **self._where, **settings
        )
        parameters = {name for name, _ in model.named_parameters()}
        missing = sorted(parameters.intersection(report["missing_keys"]))
        if missing:
            raise FluinadError(
                f"{self.base} lacks {len(missing)} of the weights of a {type(model).__name__}, "
                f"such as {missing[0]}"
            )
        return model

    def _adapted(self, kind: type[PreTrainedModel]) -> PreTrainedModel:
        """Load the base as this class, with the adapter on it.

        An adapter that was trained on quantised weights gets those, and not the exact ones.
        """
        settings = {}
        quantization = self.loaded_from.quantization if self.loaded_from else None
        if quantization and not hasattr(self.config, "quantization_config"):
            bits = self._library.BitsAndBytesConfig.from_dict(quantization)
            settings["quantization_config"] = bits
        base = self._whole(kind, **settings)
        if settings or hasattr(self.config, "quantization_config"):
            with suppress(NotImplementedError):  # Such a base can translate, but not be merged.
                base = base.dequantize()
        base.generation_config = self.generation_config()
        return with_adapter(base, self.name, len(self.tokenizer))


def _homes(folder: Path, runs: list[Layout]) -> list[Path]:
    homes = [folder]
    for run in runs:
        homes += [run.root, *saved_by_the_callback(run)]
    if folder.name.startswith("checkpoint-"):
        homes += [run.model_dir for run in runs]
    return homes
