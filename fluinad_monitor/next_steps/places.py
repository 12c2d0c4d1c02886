"""Where the result of a next step goes: beside the run, so that a later call sees it there."""

import os
from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path

from fluinad_monitor.next_steps.flags import short_path
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.storage import StrPath


def beside_run(layout: Layout, ending: str) -> str:
    """Give an output path next to a run's folder, named as that folder plus `ending`."""
    folder = Path(os.path.abspath(layout.model_dir))
    name = f"{folder.name}{ending}"
    above = next(place for place in folder.parents if place.exists())
    return short_path(folder.with_name(name)) if os.access(above, os.W_OK) else name


def earlier_results(layout: Layout, ending: str) -> Iterator[str]:
    """Yield existing paths named as a run's folder plus `ending`, including numbered variants."""
    first = beside_run(layout, ending)
    stem, suffix = os.path.splitext(first)
    if os.path.exists(first):
        yield first
        yield from takewhile(os.path.exists, (f"{stem}-{number}{suffix}" for number in count(2)))


def is_since(result: StrPath, event: Path) -> bool:
    """Whether the file `result` is at least as new as the file `event`, or `event` is missing."""
    return not event.exists() or os.path.getmtime(result) >= event.stat().st_mtime
