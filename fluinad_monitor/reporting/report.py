"""The HTML report on runs, or on a comparison."""

import os
from collections.abc import Sequence
from pathlib import Path

from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.evaluation.system import System, comparison_of
from fluinad_monitor.readers.lines import path_list
from fluinad_monitor.reporting.page.report import write_report
from fluinad_monitor.reporting.page.series import of_run, of_systems
from fluinad_monitor.storage import StrPath
from fluinad_monitor.trainers import scored_run


@public
def report(model_dirs: StrPath | Sequence[StrPath], output: StrPath) -> Path:
    """Write an HTML report on a monitored run, and return its path.

    With several runs, such as a parent and its child, the first screen is about the last of them.
    """
    runs = {os.path.abspath(folder): scored_run(folder) for folder in path_list(model_dirs)}
    if not runs:
        raise FluinadError("there are no runs to report on")
    # As much of each path as tells it from the others.
    above = os.path.commonpath([os.path.dirname(folder) for folder in runs])
    all_series = [of_run(os.path.relpath(folder, above), run) for folder, run in runs.items()]
    return write_report(all_series, output, inputs=[])


@public
def comparison_report(systems: Sequence[System], output: StrPath) -> Path:
    """Write an HTML report on the systems that `compare` returned, and return its path."""
    if not systems:
        raise FluinadError("there are no systems to report on")
    call = comparison_of(systems[0])
    return write_report([of_systems(systems, call.rate)], output, inputs=call.files)
