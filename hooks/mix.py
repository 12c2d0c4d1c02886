"""Writes a weighted mean of Sockeye's weights: `python mix.py OUTPUT FILE SHARE [FILE SHARE]...`.

A tensor that a later file lacks, or has in another shape, is mixed from the other files alone.
"""

from __future__ import annotations

import atexit
import gc
import os
import sys
from typing import Any, Callable, Iterable

Tensors = Any  # By name.


def mean(files: Iterable[tuple[Tensors, float]], cast: Callable[[Any, Any], Any]) -> Tensors:
    """One file is in memory at a time. `cast(tensor, None)` gives it in single precision."""
    sums: Tensors = {}
    kinds, totals = {}, {}
    for place, (tensors, share) in enumerate(files):
        shared = 0
        for name, tensor in tensors.items():
            if place == 0:
                sums[name], kinds[name], totals[name] = cast(tensor, None) * 0, tensor.dtype, 0.0
            if name in sums and sums[name].shape == tensor.shape:
                sums[name] += share * cast(tensor, None)
                totals[name] += share
                shared += 1
        if shared <= len(sums) / 2:
            sys.exit(f"{sys.argv[2 + 2 * place]} holds the weights of another kind of model")
    return {name: cast(sums[name] / totals[name], kinds[name]) for name in sums}


def main() -> None:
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
