"""Keeping a judge's code from changing the random generators and settings that a trainer uses."""

import os
import pickle
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

# Under `torch.backends`. Setting one may change later ones, so they are restored in this order.
_BACKEND_FLAGS = """
    cudnn.enabled cudnn.benchmark cudnn.deterministic mkldnn.enabled mkldnn.deterministic
    cuda.matmul.allow_fp16_reduced_precision_reduction cuda.matmul.allow_fp16_accumulation
    cuda.matmul.allow_bf16_reduced_precision_reduction cuda.matmul.allow_tf32 cudnn.allow_tf32
    fp32_precision cudnn.fp32_precision cuda.matmul.fp32_precision cudnn.conv.fp32_precision
    cudnn.rnn.fp32_precision mkldnn.matmul.fp32_precision mkldnn.conv.fp32_precision
    mkldnn.rnn.fp32_precision
""".split()
_ATTENTION_KERNELS = ("flash", "mem_efficient", "math", "cudnn")
_UNREADABLE = object()

_Values = dict[str, Any]  # By the name of the setting. An environment variable's starts with `$`.


@dataclass(frozen=True)
class _Setting:
    get: Callable[[], Any]
    set: Callable[[Any], object]

    def read(self) -> Any:
        try:
            return self.get()
        except (AttributeError, RuntimeError, OSError):  # PyTorch's flags vary with its version.
            return _UNREADABLE


class SeparateState:
    """Keeps a judge's changes to random generators and global settings from the trainer."""

    def __init__(self) -> None:
        self._changes: _Values = {}

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """Run a block with the changes that it made before, and undo them all afterwards.

        The trainer must not run meanwhile, or its own changes would be undone too.
        """
        before = _read()
        try:
            _write(self._changes)
            yield
        finally:
            after = _read()
            added = {name: None for name in after.keys() - before.keys() if name.startswith("$")}
            before |= added
            self._changes = {
                name: after.get(name) for name, value in before.items() if after.get(name) != value
            }
            _write(before)

    def share(self) -> None:
        """Apply the changes to the whole process, as if the code had not been kept apart."""
        changes, self._changes = self._changes, {}
        _write(changes)


def _read() -> _Values:
    values = {name: setting.read() for name, setting in _settings().items()}
    return values | {f"${name}": value for name, value in os.environ.items()}


def _write(values: _Values) -> None:
    for name, setting in _settings().items():
        value = values.get(name, _UNREADABLE)
        if value is not _UNREADABLE and setting.read() != value:
            with suppress(OSError):  # The working directory may have been deleted.
                setting.set(value)
    for name, value in values.items():
        if name.startswith("$") and value is None:
            os.environ.pop(name[1:], None)
        elif name.startswith("$") and os.environ.get(name[1:]) != value:
            os.environ[name[1:]] = value


def _settings() -> dict[str, _Setting]:
    settings = {
        "python generator": _Setting(random.getstate, random.setstate),
        "numpy generator": _Setting(
            lambda: pickle.dumps(np.random.get_state(legacy=False)),
            lambda state: np.random.set_state(pickle.loads(state)),
        ),
        "working directory": _Setting(os.getcwd, os.chdir),
    }
    torch = sys.modules.get("torch")  # A trainer that uses it has imported it.
    if torch:
        settings |= _torch_generators(torch) | _torch_settings(torch)
    return settings


def _torch_generators(torch: Any) -> dict[str, _Setting]:
    def generator(module: Any, *device: int) -> _Setting:
        return _Setting(
            lambda: module.get_rng_state(*device).tolist(),
            lambda state: module.set_rng_state(torch.ByteTensor(state), *device),
        )

    # The seed comes first. It is all that a GPU has until it is first used.
    generators = {"torch seed": _Setting(torch.initial_seed, torch.manual_seed)}
    generators["torch generator"] = generator(torch)
    for kind in ("cuda", "xpu"):
        module = getattr(torch, kind, None)
        if module and module.is_initialized():
            for device in range(module.device_count()):
                generators[f"{kind}:{device} generator"] = generator(module, device)
    if torch.backends.mps.is_available():
        generators["mps generator"] = generator(torch.mps)
    return generators


def _torch_settings(torch: Any) -> dict[str, _Setting]:
    settings = {
        "dtype": _Setting(torch.get_default_dtype, torch.set_default_dtype),
        "threads": _Setting(torch.get_num_threads, torch.set_num_threads),
        "gradients": _Setting(torch.is_grad_enabled, torch.set_grad_enabled),
        "anomalies": _Setting(torch.is_anomaly_enabled, torch.set_anomaly_enabled),
        "determinism": _Setting(
            torch.get_deterministic_debug_mode, torch.set_deterministic_debug_mode
        ),
        "precision": _Setting(
            torch.get_float32_matmul_precision, torch.set_float32_matmul_precision
        ),
    }
    for kernel in _ATTENTION_KERNELS:
        is_enabled = getattr(torch.backends.cuda, f"{kernel}_sdp_enabled", None)
        if is_enabled:
            enable = getattr(torch.backends.cuda, f"enable_{kernel}_sdp")
            settings[f"{kernel} attention"] = _Setting(is_enabled, enable)
    for flag in _BACKEND_FLAGS:
        *path, name = flag.split(".")
        with suppress(AttributeError):
            owner = reduce(getattr, path, torch.backends)
            settings[flag] = _Setting(partial(getattr, owner, name), partial(setattr, owner, name))
    return settings
