"""Moving the training text that an earlier release stored out of a run's folder.

A file is replaced or removed only once its text is in the user's data directory, so a kill or a
full disk loses nothing. The next command goes on from there.
"""

import logging
import os
from collections.abc import Iterator
from glob import escape, glob
from pathlib import Path

from fluinad_monitor.destinations import RUN_FOLDERS, is_run_folder
from fluinad_monitor.errors import FluinadError, describe
from fluinad_monitor.run import data_directory
from fluinad_monitor.run.explanation_file import (
    pairs_in,
    quotes_text,
    read_explanation,
    write_explanation,
)
from fluinad_monitor.run.layout import Layout
from fluinad_monitor.run.trained_sources import TrainedSources
from fluinad_monitor.run.training_sample import keep_sample, sample_files
from fluinad_monitor.storage import read_json, remove

log = logging.getLogger(__name__)

_DRAFTS = (
    ".start.*.tmp/training.*",
    ".start.*.tmp/.training.*.tmp",
    ".training.*.tmp",
    ".explanation.json.*.tmp",
)
_warned: set[Path] = set()


def has_stray_text(layout: Layout) -> bool:
    """Whether a model folder holds training text that an earlier version of this tool put there."""
    return any(map(_holds_text, _attempts(layout)))


def move_stray_text(layout: Layout) -> None:
    """Move training text from a run's folder to the user's data directory, or warn on failure.

    The run's lock must be held.
    """
    attempts = list(filter(_holds_text, _attempts(layout)))
    faults = []
    for attempt in attempts:
        try:
            _move_out_of(attempt)
        except (OSError, FluinadError) as error:
            faults.append(describe(error))
    if faults:
        warn_that_text_stays(layout, faults[0])
    elif attempts:
        log.info(
            f"moved the training text in {layout.model_dir} to {data_directory.folder()}, "
            "so that a copy or an upload of the model folder does not take it along"
        )


def warn_that_text_stays(layout: Layout, cause: str) -> None:
    """Warn that a model folder still holds training text, once for each folder."""
    if layout.model_dir not in _warned:
        _warned.add(layout.model_dir)
        log.warning(
            f"{layout.model_dir} holds training text, which a copy or an upload would take along, "
            f"and it cannot be moved to {data_directory.folder()}: {cause}"
        )


def _attempts(layout: Layout) -> Iterator[Layout]:
    """The run, and all that was set aside in it. A copy that followed links has two runs."""
    roots = [root for root in _run_folders_in(layout.model_dir) if is_run_folder(root)]
    while roots:
        attempt = Layout(layout.model_dir, roots.pop())
        yield attempt
        for aside in _matches(attempt.discarded, "*"):
            if not aside.is_symlink():
                roots += [aside, *_run_folders_in(aside)]


def _run_folders_in(folder: Path) -> list[Path]:
    """Each once, although one name may be a link to the other."""
    places = (folder / name for name in RUN_FOLDERS)
    return list({os.path.realpath(path): path for path in places if os.path.isdir(path)}.values())


def _matches(folder: Path, pattern: str) -> list[Path]:
    return list(map(Path, glob(os.path.join(escape(str(folder)), pattern))))


def _drafts(attempt: Layout) -> list[Path]:
    return [draft for pattern in _DRAFTS for draft in _matches(attempt.root, pattern)]


def _sample(attempt: Layout) -> list[Path]:
    return [file for file in attempt.training_text if os.path.isfile(file)]


def _has_quotes(attempt: Layout) -> bool:
    try:
        return quotes_text(read_json(attempt.explanation))
    except (OSError, FluinadError, KeyError, TypeError):  # It is absent, or not as we wrote it.
        return False


def _holds_text(attempt: Layout) -> bool:
    return bool(_sample(attempt) or _drafts(attempt) or _has_quotes(attempt))


def _move_out_of(attempt: Layout) -> None:
    for draft in _drafts(attempt):
        remove(draft)
    files = _sample(attempt)
    if files:
        keep_sample(files, attempt)
        if attempt.training_text[0] in files:
            TrainedSources.of_sample(attempt.training_text[0]).write(attempt.fingerprints)
        for file in files:
            remove(file)
    if _has_quotes(attempt):
        _move_quotes(attempt)


def _move_quotes(attempt: Layout) -> None:
    explanation, sample = read_explanation(attempt.explanation), sample_files(attempt)
    for pair in pairs_in(explanation):
        file = Path(pair["file"])
        if sample and file.parent.name in RUN_FOLDERS and file.name == "training.source":
            pair["file"] = str(sample[0])
    write_explanation(attempt.explanation, explanation)
