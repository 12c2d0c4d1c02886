"""Marian's weights: an `.npz` archive of tensors, with the model's own options among them."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.run.backend import Shares

Tensor = NDArray[Any]
Tensors = Mapping[str, Tensor]
MODEL_OPTIONS = "special:model.yml"
_NO_TENSOR = "special:"


def open_weights(path: Path) -> np.lib.npyio.NpzFile:
    """Open an `.npz` file of weights. Each tensor is read only when it is asked for."""
    if not zipfile.is_zipfile(path):
        raise FluinadError(f"{path} is not a whole .npz file of Marian's weights")
    tensors: np.lib.npyio.NpzFile = np.load(path)
    return tensors


def write_weights(path: Path, tensors: Iterable[tuple[str, Tensor]]) -> None:
    """Write named tensors to an `.npz` file, holding only one in memory at a time.

    The file holds no date, so the same tensors give the same bytes.
    """
    with zipfile.ZipFile(path, "w") as archive:
        for name, tensor in tensors:
            content = io.BytesIO()
            np.save(content, np.ascontiguousarray(tensor))
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content.getbuffer())


def write_mean(path: Path, shares: Shares) -> None:
    """Write the weighted average of several Marian weights files to a new `.npz` file.

    The model options that it holds are the first file's.

    A tensor that a later file lacks, or has in another shape, is mixed from the other files alone.
    """
    with ExitStack() as files:
        models = [files.enter_context(open_weights(file)) for file, _ in shares]
        try:
            write_weights(path, _means(models, shares))
        except zipfile.BadZipFile as error:
            raise FluinadError(f"some of the weights to be mixed are damaged: {error}") from error


def _means(models: Sequence[Tensors], shares: Shares) -> Iterator[tuple[str, Tensor]]:
    used = [0] * len(models)  # How many tensors each model has given.
    for name, first in models[0].items():
        if name.startswith(_NO_TENSOR) or first.dtype.kind != "f":
            yield name, first
            continue
        weighted_sum, total_share = np.zeros(first.shape), 0.0
        for index, (model, (_, share)) in enumerate(zip(models, shares, strict=True)):
            tensor = model.get(name)
            if tensor is not None and tensor.shape == first.shape:
                weighted_sum += share * tensor.astype(np.float64)
                total_share += share
                used[index] += 1
        yield name, (weighted_sum / total_share).astype(first.dtype)
    for (file, _), count in zip(shares, used, strict=True):
        if count <= used[0] / 2:
            raise FluinadError(f"{file} holds the weights of another kind of model")


def tensor_checksums(path: Path) -> dict[str, int] | None:
    """The CRC that an `.npz` file stores for each tensor, or None if the file is not whole."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return {member.filename: member.CRC for member in archive.infolist()}
    return None
