"""Comparing systems, each given as its output or as a model folder to translate with."""

import logging
import os
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fluinad_monitor.errors import FluinadError, naming_file_errors
from fluinad_monitor.labels import error_rate
from fluinad_monitor.profiles.profile import Profile, as_profile
from fluinad_monitor.runs.layout import Layout
from fluinad_monitor.scoring.comparison import System, compare_files
from fluinad_monitor.storage import StrPath, write_lines
from fluinad_monitor.text.lines import Paths, path_list, read_parallel
from fluinad_monitor.trainers import trainer_of

log = logging.getLogger(__name__)


@naming_file_errors()
def compare(
    profile: Profile | StrPath | None,
    hyps: Sequence[StrPath],
    *,
    ref: Paths = None,
    src: StrPath | None = None,
    rate: str = "fi",
    scheme: str | None = None,
    src_factors: Paths = None,
    python: StrPath | None = None,
) -> list[System]:
    """Score each file in `hyps`, and test each against the first on the same segments.

    `rate` names the error rate that `against_first` is about. A model folder among `hyps` first
    translates `src`, in the interpreter `python`. With no `profile`, the first run's is used.
    """
    error_rate(rate)
    hyps, references = path_list(hyps), path_list(ref)
    if not hyps:
        raise FluinadError("there are no systems to compare")
    loaded = as_profile(profile or profile_among(hyps))
    with tempfile.TemporaryDirectory() as scratch:
        files = list(hyps)
        if folders := {place: Path(hyp) for place, hyp in enumerate(hyps) if os.path.isdir(hyp)}:
            if not src:
                raise FluinadError(f"{hyps[min(folders)]} is a folder; give --src to translate")
            sources = [src, *path_list(src_factors)]
            others = [*references, *(hyp for hyp in hyps if not os.path.isdir(hyp))]
            # Whatever can be refused is refused before the slow part.
            for _ in loaded._reader(scheme).files([src, *others], wrapped=True):
                pass
            rows = list(read_parallel(sources))
            benches = {n: trainer_of(folder).workbench(python) for n, folder in folders.items()}
            for place, folder in folders.items():
                log.info(f"translating {len(rows):,} lines with {folder}")
                lines = benches[place].translate(folder, rows)
                files[place] = output = Path(scratch, str(place))
                write_lines(output, lines)
        systems = compare_files(loaded, files, references, src, rate, scheme)
    return [replace(system, name=str(hyp)) for system, hyp in zip(systems, hyps, strict=True)]


def profile_among(hyps: Sequence[StrPath]) -> Path:
    """That of the first monitored run."""
    for profile in (Layout(hyp).profile for hyp in hyps):
        if profile.is_dir():
            return profile
    raise FluinadError("give a --profile; only a monitored model folder brings its own")
