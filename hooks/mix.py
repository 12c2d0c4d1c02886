"""Writes a weighted mean of Sockeye's weights: `python mix.py OUTPUT FILE SHARE [FILE SHARE]...`.

A tensor that a later file lacks, or has in another shape, is mixed from the other files alone.
Tensors that are tied in the first file, such as shared embeddings, stay one tensor.
"""

from __future__ import annotations

import atexit
import gc
import os
import sys
from typing import Any, Callable, Iterable

Tensors = Any  # By name.


def first_names(tensors: Tensors) -> dict[str, str]:
    """For each tensor's name, the name of the first tensor that shares its memory."""
    by_memory: dict[object, str] = {}
    first = {}
    for name, tensor in tensors.items():
        is_torch = hasattr(tensor, "data_ptr")
        memory = (tensor.data_ptr(), tensor.shape, tensor.stride()) if is_torch else name
        first[name] = by_memory.setdefault(memory, name)
    return first


def mean(files: Iterable[tuple[Tensors, float]], cast: Callable[[Any, Any], Any]) -> Tensors:
    """The weighted average of several Sockeye weights files, with one file in memory at a time.

    `cast(tensor, None)` gives a tensor in single precision.
    """
    sums: Tensors = {}
    kinds, totals, first = {}, {}, {}
    for index, (tensors, share) in enumerate(files):
        if index == 0:
            first = first_names(tensors)
            kinds = {name: tensors[name].dtype for name in dict.fromkeys(first.values())}
            sums = {name: cast(tensors[name], None) * 0 for name in kinds}
            totals = dict.fromkeys(kinds, 0.0)
        shared = [n for n in sums if n in tensors and sums[n].shape == tensors[n].shape]
        if len(shared) <= len(sums) / 2:
            sys.exit(f"{sys.argv[2 + 2 * index]} holds the weights of another kind of model")
        for name in shared:
            sums[name] += share * cast(tensors[name], None)
            totals[name] += share
    for name in sums:
        sums[name] = cast(sums[name] / totals[name], kinds[name])
    return {name: sums[first_name] for name, first_name in first.items()}


def main() -> None:
    """Write the weighted average of the Sockeye weights files named on the command line.

    It uses MXNet or PyTorch, whichever wrote the first file.
    """
    # The collector would take a third of the time of the imports and the exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    output, paths, shares = sys.argv[1], sys.argv[2::2], map(float, sys.argv[3::2])
    with open(paths[0], "rb") as file:
        is_mxnet = file.read(2) == b"\x12\x01"
    if is_mxnet:
        import mxnet

        files = zip(map(mxnet.nd.load, paths), shares)
        mxnet.nd.save(output, mean(files, lambda tensor, kind: tensor.astype(kind or "float32")))
    else:
        import torch

        files = zip((torch.load(path, map_location="cpu") for path in paths), shares)
        torch.save(mean(files, lambda tensor, kind: tensor.to(kind or torch.float32)), output)


if __name__ == "__main__":
    if sys.path and os.path.realpath(sys.path[0]) == os.path.dirname(os.path.realpath(__file__)):
        del sys.path[0]
    main()
