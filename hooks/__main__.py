"""Runs `sockeye.train` with the hook in place. The monitor starts it by its path."""

import importlib
import importlib.util
import os
import sys

# Sockeye 1's decoder processes import this file again, and must not start training.
if __name__ == "__main__":
    here = os.path.dirname(os.path.abspath(__file__))
    if sys.path and os.path.realpath(sys.path[0]) == os.path.realpath(here):
        sys.path[0] = os.getcwd()  # As under `python -m sockeye.train`.
    # Load this package alone: the folder above it holds the monitor's own dependencies.
    spec = importlib.util.spec_from_file_location("fluinad_hooks", f"{here}/__init__.py")
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    importlib.import_module("fluinad_hooks.entry").main()
