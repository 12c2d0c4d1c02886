"""Writing the weights of a model folder: a copy of one checkpoint's, or a mean of several."""

import gc
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.storage import read_json
from fluinad_monitor.trainers.huggingface.adapters import merge, tied_layers
from fluinad_monitor.trainers.huggingface.library import PreTrainedModel
from fluinad_monitor.trainers.huggingface.models import StoredModel

if TYPE_CHECKING:
    import torch

_ONE_FILE = "model.safetensors"
_INDEX = "model.safetensors.index.json"
_SLICE = 2**20  # How many numbers of a tensor are in float32 at a time.
_SHARD = "2GB"


def write_weights(shares: Sequence[tuple[StoredModel, float]], folder: Path) -> None:
    """Save the weighted average of Hugging Face models to a folder, with a model config.

    The result has the first model's class and precision.

    Adapters are merged first, since the mean of two products is no product of means. Only one
    model is in memory at a time: the sums are on disk, beside `folder`.
    """
    if any(stored.learns_a_prompt for stored, _ in shares):
        raise FluinadError(
            "prompt tuning changes none of the model's weights, so they cannot be written as a "
            "model folder or blended; use the adapter itself"
        )
    (first, first_share), *others = shares
    if not others and _copy(first, folder):
        return
    with tempfile.TemporaryDirectory(".tmp", ".sums.", folder.parent) as scratch:
        sums = _Sums(Path(scratch))
        for stored, share in others:
            sums.add(_plain_model(stored)[0], share, stored.name)
            gc.collect()  # A model refers to itself.
        model, has_parted_tables = _plain_model(first)
        if others:
            sums.put_mean_in(model, first_share, first.name)
    expected = _untie(model) if has_parted_tables else None
    model.generation_config = type(model.generation_config)()  # Its own may be unfit for saving.
    model.save_pretrained(folder, max_shard_size=_SHARD)
    del model
    gc.collect()
    if expected is not None and not _logits(StoredModel(folder).load()).allclose(expected):
        raise FluinadError(
            f"the adapter {first.name} changes only one of two tied embedding tables, which a "
            f"{first.config.model_type} model cannot store apart; ship the adapter itself, or "
            "train with no adapter on lm_head and the embeddings"
        )


def _copy(stored: StoredModel, folder: Path) -> bool:
    """Copy a model's files of weights. False if it is an adapter, or not in safetensors files."""
    source = Path(stored.name)
    if stored.adapter:
        return False
    if (source / _ONE_FILE).is_file():
        names = [_ONE_FILE]
    elif (source / _INDEX).is_file():
        shards = read_json(source / _INDEX)["weight_map"].values()
        names = [_INDEX, *{Path(shard).name for shard in shards}]
    else:
        return False
    for name in ("config.json", *names):
        shutil.copyfile(source / name, folder / name)
    return True


def _plain_model(stored: StoredModel) -> tuple[PreTrainedModel, bool]:
    """The model without adapter or quantisation, and whether merging parted its tied tables."""
    model = stored.load()
    if getattr(model, "hf_quantizer", None) and not stored.adapter:
        with suppress(NotImplementedError):
            model = model.dequantize()
    if getattr(model, "hf_quantizer", None):
        raise FluinadError(
            f"{stored.base} is quantised in a way that transformers cannot undo, so its weights "
            "cannot be merged or averaged"
        )
    with stored.naming_errors():
        return merge(model) if stored.adapter else (model, False)


class _Sums:
    """Weighted sums of models' tensors, each in a file of float32."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._files: dict[str, Path] = {}
        self._ties: list[dict[str, int]] = []  # For each model, where each tensor is in memory.
        self._total = 0.0

    def add(self, model: PreTrainedModel, share: float, name: str) -> None:
        tensors = self._tensors(model, name)
        for key, tensor in tensors.items():
            with self._files[key].open("r+b" if self._total else "wb") as file:
                for start, _, total in self._slices(key, tensor, share):
                    file.seek(start * total.element_size())
                    file.write(total.numpy().data)
        self._ties.append({key: tensor.data_ptr() for key, tensor in tensors.items()})
        self._total += share

    def put_mean_in(self, model: PreTrainedModel, share: float, name: str) -> None:
        """Add this last model, and replace its own weights by the mean."""
        first_keys: dict[int, str] = {}
        for key, tensor in self._tensors(model, name).items():
            first_key = first_keys.setdefault(tensor.data_ptr(), key)
            if first_key == key:
                for _, numbers, total in self._slices(key, tensor, share):
                    numbers.copy_(total / (self._total + share))
            elif any(places[key] != places[first_key] for places in self._ties):
                raise FluinadError(
                    f"{name} cannot be averaged with the other models: it ties the tensor {key} to "
                    f"{first_key}, and they do not"
                )

    def _tensors(self, model: PreTrainedModel, name: str) -> dict[str, "torch.Tensor"]:
        for parameter in model.parameters():
            parameter.data = parameter.data.contiguous()
        weights = model.state_dict().items()
        tensors = {key: t for key, t in weights if t.is_floating_point() and t.numel()}
        shapes = {key: tuple(tensor.shape) for key, tensor in tensors.items()}
        if not self._shapes:
            self._shapes = shapes
            self._files = {key: self._folder / str(n) for n, key in enumerate(shapes)}
        if shapes != self._shapes:
            raise FluinadError(
                f"{name} cannot be averaged with the weights of another kind of model"
            )
        return tensors

    def _slices(
        self, key: str, tensor: "torch.Tensor", share: float
    ) -> Iterator[tuple[int, "torch.Tensor", "torch.Tensor"]]:
        """Each slice's start, its numbers, and the sum with their share added."""
        import torch

        for start in range(0, tensor.numel(), _SLICE):
            numbers = tensor.view(-1)[start : start + _SLICE]
            total = share * numbers.to("cpu", torch.float32)
            if self._total:
                offset = start * total.element_size()
                stored = np.fromfile(self._files[key], np.float32, len(total), offset=offset)
                total += torch.from_numpy(stored)
            yield start, numbers, total


def _untie(model: PreTrainedModel) -> "torch.Tensor":
    """Have the model saved with each table apart. Returns logits that must stay the same."""
    import torch

    expected = _logits(model)
    for group in tied_layers(model):
        for layer in group[1:]:
            layer.weight = torch.nn.Parameter(layer.weight.detach().clone())
    for config in (model.config, model.config.get_text_config()):
        config.tie_word_embeddings = False
    return expected


def _logits(model: PreTrainedModel) -> "torch.Tensor":
    import torch

    inputs = {"input_ids": torch.arange(4, 8)[None]}
    if model.config.is_encoder_decoder:
        inputs["decoder_input_ids"] = inputs["input_ids"]
    with torch.no_grad():
        return model.to("cpu").eval()(**inputs).logits.float()
