"""A run's sample of its training text, for a trainer that has no files of that text.

The sample is in the user's data directory. The run's folder has only the names of its two files.
"""

from collections.abc import Iterable
from pathlib import Path

from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.formats import Format
from fluinad_monitor.run import data_directory
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.storage import read_json, write_json

FORMAT = Format()
MOST_ROWS = 200_000
_SUFFIXES = (".source", ".target")


def keep_sample(files: Iterable[Path], layout: Layout) -> None:
    """Copy a sample of a run's training text to the user's data directory, and note its names.

    The files are `training.source`, `training.target` or both.
    """
    names = _names(layout)
    for file in files:
        names[file.suffix] = data_directory.keep(file.read_bytes(), file.suffix)
    write_json(layout.sample, FORMAT.stamp({"files": names}))


def sample_files(layout: Layout) -> tuple[Path, Path] | None:
    """Give the source and target files of a run's saved training sample, or None if missing.

    They are in the data directory of the user who trained the run.
    """
    source, target = (data_directory.find(_names(layout).get(suffix)) for suffix in _SUFFIXES)
    if source and target:
        return source, target
    return None


def _names(layout: Layout) -> dict[str, str]:
    if not layout.sample.exists():
        return {}
    try:
        return dict(FORMAT.upgrade(read_json(layout.sample), layout.sample)["files"])
    except (KeyError, TypeError, ValueError) as error:
        raise FluinadError(f"{layout.sample} is damaged: {describe(error)}") from error
