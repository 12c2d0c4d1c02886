"""The hook's changes to the model folder. None is made until Sockeye has accepted the run."""

from __future__ import annotations

import copy
import json
import os
import shutil
from typing import Any, Callable, Iterable

from .patching import around, warn_on_error


def remove(path: str) -> None:
    """Delete a file, a link or a whole folder, if it is there."""
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.remove(path)


def carry_out(moves: Iterable[tuple[str, str | None]]) -> None:
    """Move each source path to its target path, or delete the source if the target is None."""
    for source, target in moves:
        with warn_on_error(f"move {source}"):
            if target is None:
                remove(source)
            elif os.path.lexists(source):
                os.makedirs(os.path.dirname(target), exist_ok=True)
                os.replace(source, target)


def write_whole(path: str, write: Callable[[str], None]) -> None:
    """Write a file atomically: `write` fills a draft, which then takes the place of `path`."""
    folder, name = os.path.split(path)
    draft = os.path.join(folder, f".{name}.tmp")
    os.makedirs(folder, exist_ok=True)
    try:
        write(draft)
        os.replace(draft, path)
    finally:
        remove(draft)


def write_text(path: str, text: str) -> None:
    """Write a text file atomically."""

    def write(draft: str) -> None:
        with open(draft, "w", encoding="utf-8") as file:
            file.write(text)

    write_whole(path, write)


def read_json(path: str) -> Any:
    """The content of a JSON file."""
    with open(path, encoding="utf-8") as file:
        return json.load(file)


def spare_on_overwrite(train_module: Any, ours: str | None) -> None:
    """Patch Sockeye so that `--overwrite-output` does not delete the monitor's folder, `ours`.

    Sockeye would delete that folder before it has checked all its arguments.
    """

    @around(train_module, "check_resume")
    def check_resume(original: Callable[..., Any], args: Any, *rest: Any, **kwargs: Any) -> Any:
        if ours and args.overwrite_output:
            for entry in list(os.scandir(os.path.dirname(ours))):
                if entry.path != ours:
                    remove(entry.path)
            args = copy.copy(args)
            args.overwrite_output = False
        return original(args, *rest, **kwargs)
