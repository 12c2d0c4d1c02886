"""Putting the page together."""

import os
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.history.store import History
from fluinad_monitor.metrics.risk import KINDS
from fluinad_monitor.outputs import tables
from fluinad_monitor.outputs.page import figures
from fluinad_monitor.outputs.page.payload import pack
from fluinad_monitor.outputs.page.series import Series, cautions, of_run, of_systems
from fluinad_monitor.scoring.comparison import System
from fluinad_monitor.storage import StrPath, write_bytes
from fluinad_monitor.text.lines import path_list


def report(model_dirs: StrPath | Sequence[StrPath], output: StrPath) -> Path:
    """Write the report for one monitored run, or for several, such as a parent and its children."""
    histories = {
        os.path.abspath(folder): History.of_run(folder) for folder in path_list(model_dirs)
    }
    if not histories:
        raise FluinadError("there are no runs to report on")
    # As much of each path as tells it from the others.
    above = os.path.commonpath([os.path.dirname(folder) for folder in histories])
    runs = [
        of_run(os.path.relpath(folder, above), history) for folder, history in histories.items()
    ]
    return _write(runs, Path(output))


def comparison_report(systems: Sequence[System], output: StrPath) -> Path:
    """Write the report for what `compare` returned."""
    return _write([of_systems(systems)], Path(output))


def _write(all_series: list[Series], output: Path) -> Path:
    pictures = [figures.by_checkpoint(series) for series in all_series if series.is_run]
    pictures += [figures.by_system(all_series), *figures.against_bleu(all_series)]
    for series in all_series:
        for place in [series.focus] if series.is_run else range(len(series.points)):
            point = series.points[place]
            name = f"{series.name}, checkpoint {point.label}" if series.is_run else point.label
            pictures.append(figures.by_segment(name, point, series.segments(place)))
    payload, thinned = pack(all_series)
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("report.html").render(
        all_series=all_series,
        cautions=cautions(all_series),
        pictures=pictures,
        columns=tables.COLUMNS,
        cells=tables.cells,
        kinds=KINDS,
        payload=payload,
        thinned=thinned,
    )
    write_bytes(output, page.encode())
    return output
