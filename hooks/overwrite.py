"""`--overwrite-output` empties the model folder, which already holds the new profile and lock."""

from __future__ import annotations

import os
from typing import Any, Callable

from .patching import around, harmless


def survive_overwrite(train_module: Any, folder: str | None) -> None:
    @around(train_module, "check_resume")
    def check_resume(original: Callable[..., Any], args: Any, *rest: Any, **kwargs: Any) -> Any:
        if not (folder and args.overwrite_output):
            return original(args, *rest, **kwargs)
        aside = f"{os.path.dirname(folder)}.fluinad-{os.getpid()}"
        with harmless("set the profile aside"):
            os.rename(folder, aside)
        try:
            return original(args, *rest, **kwargs)
        finally:
            with harmless("put the profile back"):
                os.renames(aside, folder)
