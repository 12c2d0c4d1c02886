"""A run's curves by checkpoint: BLEU, each error rate, and each kind of probe.

Curves differ by line style as well as by colour.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.figures import shared_bleu
from fluinad_monitor.evaluation.result import MIN_FLUENT_PERCENT, figure_of, is_disfluent
from fluinad_monitor.labels import error_rates
from fluinad_monitor.probes import KINDS
from fluinad_monitor.reporting.glossary import capitalised, probe_failure
from fluinad_monitor.reporting.page.answers import REFUSED
from fluinad_monitor.reporting.page.plotting import (
    COLOURS,
    Picture,
    picture,
    wrapped,
)
from fluinad_monitor.reporting.page.series import STOPPED, Point, Series
from fluinad_monitor.reporting.page.terms import meaning, meaning_sentence

_DISFLUENT = f"under {MIN_FLUENT_PERCENT}% fluent"
_SMALL = (3.2, 2.1)  # In inches.
_MIXTURE_GAP = 0.08  # A mixture stands this share of the axis past the last checkpoint.

Reading = Callable[[Point], float]  # A curve's value at a point, or NaN for a gap.


def run_curves(series: Series, *, has_star: bool) -> Iterator[Picture]:
    """Draw BLEU and each error rate by checkpoint, for every dev set. Flat charts are left out.

    With `has_star`, the model that the page is about is marked.
    """
    bleu_key, bleu_title = shared_bleu([point.result for point in series.points])
    charts = [(bleu_key, bleu_title, bleu_title, f"{capitalised(meaning(bleu_key))}. ")]
    for label in error_rates():
        title = capitalised(label.title)
        note = f"{meaning_sentence(label)}Lower is better, and the band is the 95% interval. "
        charts.append((f"{label.name}_percent", title, f"{title} (% of sentences)", note))
    names = [MAIN, *dict.fromkeys(name for point in series.points for name in point.subsets)]
    for key, title, axis, note in charts:
        curves = {name: partial(_figure, key, name) for name in names}
        if any(_moves(series.points, reading) for reading in curves.values()):
            draw = partial(_draw_figure, series, key, curves, axis, has_star)
            caption = f"{note}Measured on {series.texts}."
            yield picture(f"{title} by checkpoint: {series.name}", caption, draw)


def probe_curves(series: Series, *, has_star: bool) -> Iterator[Picture]:
    """Draw a small curve for each kind of probe that a run translated at several checkpoints."""
    for kind in KINDS:
        reading = partial(_failed_percent, kind.name)
        if sum(not math.isnan(reading(point)) for point in series.checkpoints) > 1:
            draw = partial(_draw_probe, series, reading, has_star)
            yield picture(kind.name, f"How often it {probe_failure(kind.name)}.", draw, _SMALL)


def _figure(key: str, subset: str, point: Point) -> float:
    result = point.subsets.get(subset) if subset else point.result
    value = figure_of(result, key) if result else None
    return math.nan if value is None else value


def _failed_percent(kind: str, point: Point) -> float:
    rate = point.probes.kinds.get(kind) if point.probes else None
    return rate.percent if rate else math.nan


def _moves(points: Sequence[Point], reading: Reading) -> bool:
    return len({value for value in map(reading, points) if not math.isnan(value)}) > 1


def _spots(points: Sequence[Point], reading: Reading) -> tuple[list[int], list[float]]:
    measured = [point for point in points if not math.isnan(reading(point))]
    return [point.checkpoint or 0 for point in measured], list(map(reading, measured))


def _draw_figure(
    series: Series, key: str, curves: Mapping[str, Reading], axis: str, has_star: bool, axes: Axes
) -> None:
    points = series.checkpoints
    if key.endswith("_percent"):
        ends = (partial(_figure, key.replace("_percent", end), MAIN) for end in ("_low", "_high"))
        (steps, lows), (_, highs) = (_spots(points, end) for end in ends)
        axes.fill_between(steps, lows, highs, color=COLOURS[0], alpha=0.18, linewidth=0)
    styles = zip(curves.items(), cycle((".-", "--", ":", "-.")), cycle(COLOURS))
    for (name, reading), style, colour in styles:
        is_dev_set = any(name in point.dev_sets for point in points)
        label = f"dev set '{name}'" if is_dev_set else name or "main dev set"
        axes.plot(*_spots(points, reading), style, color=colour, label=wrapped(label))
        if has_star:
            _mark_model(axes, series, reading, colour, has_label=name == MAIN)
    _mark_checkpoints(axes, series, curves[MAIN], marks_disfluent=key == "fi_percent")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Checkpoint", ylabel=axis, ylim=(0, None))


def _draw_probe(series: Series, reading: Reading, has_star: bool, axes: Axes) -> None:
    axes.plot(*_spots(series.checkpoints, reading), ".-", color=COLOURS[0], clip_on=False)
    if has_star:
        _mark_model(axes, series, reading, COLOURS[0], has_label=False)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set(xlabel="Checkpoint", ylabel="Failed (%)", ylim=(0, 100))


def _mark_checkpoints(
    axes: Axes, series: Series, reading: Reading, *, marks_disfluent: bool
) -> None:
    """Mark the trainer's best, where training stopped, and where too little is fluent for FI."""
    points, best = series.checkpoints, series.trainers_best
    marks = [
        ("x", 8, _DISFLUENT, [p for p in points if marks_disfluent and is_disfluent(p.result)]),
        ("s", 12, best, [point for point in points if best in point.roles]),
    ]
    for marker, size, role, marked in marks:
        if marked:
            spots = _spots(marked, reading)
            axes.plot(*spots, marker, ms=size, mec="black", mfc="none", label=role, clip_on=False)
    for point in points:
        if STOPPED in point.roles:
            axes.axvline(point.checkpoint or 0, color="black", linewidth=1, label=STOPPED)


def _mark_model(
    axes: Axes, series: Series, reading: Reading, colour: str, *, has_label: bool
) -> None:
    """A star for the model to use, or a red cross for one that was refused."""
    point, role = series.points[series.focus], series.answer.role
    if not role or math.isnan(reading(point)):
        return
    if point.checkpoint is None:
        steps = [other.checkpoint or 0 for other in series.checkpoints]
        place = steps[-1] + _MIXTURE_GAP * max(steps[-1] - steps[0], 1)
        name = f"{role} (a mixture)"
    else:
        place, name = point.checkpoint, role
    marker, size, fill = ("X", 11, "red") if role == REFUSED else ("*", 16, "gold")
    label = name if has_label else None
    style = {"ms": size, "mec": colour, "mfc": fill, "label": label}
    axes.plot(place, reading(point), marker, clip_on=False, zorder=3, **style)  # type: ignore[arg-type]
