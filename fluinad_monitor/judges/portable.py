"""Packing a function for another process, if it would do the same there as here.

A function that uses a list, a loaded model or any other object would get only a copy of it. That
would double a model's memory, and hide each side's changes from the other, so it is not packed.
"""

import dis
import functools
import inspect
import io
import logging
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from numbers import Number
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle  # type: ignore[import-untyped]

_CONSTANT = (type(None), str, bytes, Number, PurePath, re.Pattern, logging.Logger)
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_CACHED_FUNCTION = type(functools.cache(len))


def packed(function: Callable[..., Any]) -> bytes | None:
    """Pickle a function and its constants for another process, or give None if it has state.

    The result is None too if the function cannot be pickled.
    """
    module = sys.modules.get(getattr(function, "__module__", ""))
    if not (module and _is_stateless(function, module.__name__, set())):
        return None
    # By value, since the program may have changed a constant since it imported the module.
    was_registered = module.__name__ in cloudpickle.list_registry_pickle_by_value()
    cloudpickle.register_pickle_by_value(module)
    try:
        with io.BytesIO() as file:
            _Pickler(file).dump(function)
            return file.getvalue()
    except Exception:  # Pickling fails in many ways, and then the function stays here.
        return None
    finally:
        if not was_registered:
            cloudpickle.unregister_pickle_by_value(module)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """It also takes a function under `functools.cache`, the usual way to load a model once."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _CACHED_FUNCTION):
            return _with_cache, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _with_cache(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _is_stateless(value: Any, home: str, seen: set[int]) -> bool:
    """Whether a value is a constant, a library's, or a function of `home` that uses only such."""
    if id(value) in seen or isinstance(value, _CONSTANT) or _is_of_a_library(value, home):
        return True
    seen.add(id(value))
    if isinstance(value, tuple | frozenset):
        return all(_is_stateless(item, home, seen) for item in value)
    if isinstance(value, _CACHED_FUNCTION):
        return not value.cache_info().currsize and _is_stateless(value.__wrapped__, home, seen)
    if not inspect.isfunction(value) or value.__module__ != home:
        return False
    return all(_is_stateless(used, home, seen) for used in _values_used_by(value))


def _is_of_a_library(value: object, home: str) -> bool:
    """Whether it is an installed module, or a class or function that one defines at its top.

    The program's other modules do not count, since it may have changed their variables.
    """
    if isinstance(value, ModuleType):
        name = value.__name__
    elif isinstance(value, type | FunctionType | BuiltinFunctionType):
        name = "" if "<" in value.__qualname__ else value.__module__ or ""
    else:
        return False
    if name in (home, "__main__"):
        return False
    file = PurePath(getattr(sys.modules.get(name), "__file__", None) or "")
    return name.split(".")[0] in sys.stdlib_module_names or bool(_LIBRARY_FOLDERS & set(file.parts))


def _values_used_by(function: FunctionType) -> Iterator[object]:
    yield from function.__defaults__ or ()
    yield from (function.__kwdefaults__ or {}).values()
    yield from vars(function).values()
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The variable has no value yet.
            yield cell.cell_contents
    for name in _global_names(function.__code__):
        yield function.__globals__.get(name)


def _global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)
