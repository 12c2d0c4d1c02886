"""Mixing Hugging Face models and translating with them. The trainer's interpreter is ours."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fluinad_monitor.errors import FluinadError, describe, missing_extra
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.trainers.huggingface import prompting
from fluinad_monitor.trainers.huggingface.generation import translate
from fluinad_monitor.trainers.huggingface.prompting import Prompting

_ADAPTER = "adapter_config.json"


def is_model(folder: Path) -> bool:
    return (folder / "config.json").is_file() or (folder / _ADAPTER).is_file()


class HuggingFaceWorkbench:
    def __init__(self, layout: Layout) -> None:
        try:
            import transformers
        except ImportError as error:
            raise missing_extra(f"the model in {layout.model_dir}", "huggingface") from error
        transformers.utils.logging.disable_progress_bar()
        self._transformers, self._layout = transformers, layout
        places = (layout.model_dir, layout.root, Layout(layout.model_dir.parent).root)
        if not (home := next((p for p in places if (p / prompting.FILE).exists()), None)):
            raise FluinadError(
                f"{layout.model_dir} is not from a monitored run, so its prompt is not known; "
                "translate with it yourself, and give the output"
            )
        self._how = Prompting.read(home)

    def mix(self, shares: Sequence[tuple[Path, float]], folder: Path) -> Path:
        """Adapters are merged first, since the mean of two products is no product of means."""
        sums: dict[str, Any] = {}
        for path, share in shares:
            tensors = (model := self._load(path)).state_dict()
            shapes = {name: tensor.shape for name, tensor in tensors.items()}
            if sums and shapes != {name: tensor.shape for name, tensor in sums.items()}:
                raise FluinadError(f"{path} holds the weights of another kind of model")
            sums = {name: sums.get(name, 0) + share * one.float() for name, one in tensors.items()}
        total = sum(share for _, share in shares)
        for name, tensor in tensors.items():
            if tensor.is_floating_point():
                tensor.copy_(sums[name] / total)
        model.save_pretrained(folder)
        self._tokenizer(shares[0][0]).save_pretrained(folder)
        self._how.write(folder)
        return folder

    def translate(self, folder: Path, rows: Sequence[Sequence[str]]) -> list[str]:
        import torch

        if not is_model(folder):  # A run that has saved no final model stands for its choice.
            folder = Layout(folder).fi_best
        model, tokenizer = self._load(folder), self._tokenizer(folder)
        model.to("cuda" if torch.cuda.is_available() else "cpu")
        prompts = [self._how.prompt(tokenizer, row[0]) for row in rows]
        return [line for _, line in sorted(translate(model, tokenizer, prompts, self._how).items())]

    def _tokenizer(self, folder: Path) -> Any:
        """A checkpoint has none if the trainer was given none."""
        has_own = (folder / "tokenizer_config.json").exists()
        return self._transformers.AutoTokenizer.from_pretrained(
            folder if has_own else self._layout.fi_best
        )

    def _load(self, folder: Path) -> Any:
        try:
            if not (folder / _ADAPTER).exists():
                return self._whole(folder)
            import peft

            base = self._whole(peft.PeftConfig.from_pretrained(folder).base_model_name_or_path)
            return peft.PeftModel.from_pretrained(base, folder).merge_and_unload()
        except Exception as error:  # The hub, the disk and the libraries fail in their own ways.
            raise FluinadError(f"cannot load {folder}: {describe(error)[:300]}") from error

    def _whole(self, name: Path | str) -> Any:
        library = self._transformers
        is_seq2seq = library.AutoConfig.from_pretrained(name).is_encoder_decoder
        kind = library.AutoModelForSeq2SeqLM if is_seq2seq else library.AutoModelForCausalLM
        return kind.from_pretrained(name, dtype="auto")
