"""A judge that does to its process all that Lightning and a `DataLoader` do, and more."""

import os
import random
from functools import cache

import numpy as np
import torch


def disturb():
    random.seed(7)
    np.random.seed(7)
    torch.manual_seed(7)
    torch.set_default_dtype(torch.float64)
    torch.set_float32_matmul_precision("medium")
    torch.use_deterministic_algorithms(True)
    torch.backends.mkldnn.enabled = False
    torch.set_grad_enabled(False)
    os.environ["PL_GLOBAL_SEED"] = "7"


@cache
def _model():
    disturb()
    return torch.nn.Linear(1, 1)


def judge(sources, outputs, references):
    for batch in torch.utils.data.DataLoader(torch.rand(len(outputs), 1), 16, shuffle=True):
        _model()(batch.double() * random.random() * np.random.rand())
    assert os.environ["PL_GLOBAL_SEED"] == "7"  # Its own settings last from call to call.
    return [0.0] * len(outputs)


def global_state():
    return [
        random.getstate(),
        np.random.get_state()[1].tolist(),
        np.random.get_state()[2],
        torch.get_rng_state().tolist(),
        torch.get_default_dtype(),
        torch.get_float32_matmul_precision(),
        torch.are_deterministic_algorithms_enabled(),
        torch.backends.mkldnn.enabled,
        torch.is_grad_enabled(),
        os.environ.get("PL_GLOBAL_SEED"),
    ]
