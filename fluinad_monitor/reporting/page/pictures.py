"""The four figures of Martindale et al. (2019), segments' fluency against adequacy, and blends.

Series differ by marker and line style as well as by colour.
"""

import base64
import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fluinad_monitor.evaluation.figures import shared_bleu
from fluinad_monitor.evaluation.result import (
    MIN_FLUENT_PERCENT,
    Rate,
    Result,
    figure_of,
    has_references,
    is_fluent,
    rate_of,
)
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.labels import error_rates
from fluinad_monitor.metrics.label import Label
from fluinad_monitor.reporting.page.series import RELEASED, SELECTED, STOPPED, Point, Series
from fluinad_monitor.reporting.page.terms import meaning
from fluinad_monitor.run.blends import Blend, Mixture

_COLOURS = ("#0b5cad", "#b8480b", "#16794f", "#8a3f8f", "#5c5c5c")
_MARKERS = "os^DvP"
_DISFLUENT = f"under {MIN_FLUENT_PERCENT}% fluent"
_MAX_DOTS = 3000
_NAME_WIDTH = 28
_LINE_INCHES = 0.16
_STYLE = {
    "svg.fonttype": "none",  # The browser draws the text, in whatever script it is.
    "svg.hashsalt": "fluinad",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Picture:
    """A figure of the report, as a data URI with its caption."""

    title: str
    note: str
    uri: str


def draw_all(all_series: Sequence[Series]) -> Iterator[Picture]:
    for label in error_rates():
        measured = [s for s in all_series if any(rate_of(p.result, label.name) for p in s.points)]
        yield from (_by_checkpoint(series, label) for series in measured if series.is_run)
        if measured:
            yield _by_system(measured, label)
    yield from _against_bleu(all_series)
    for series in all_series:
        for place in [series.focus] if series.is_run else range(len(series.points)):
            point = series.points[place]
            name = f"{series.name}, {point.name}" if series.is_run else point.label
            if point.result.thresholds and (segments := series.segments(place, "")):
                yield _by_segment(name, point, segments)


def _picture(title: str, note: str, draw: Callable[[Axes], None], height: float = 3.6) -> Picture:
    svg = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(figsize=(5.8, height), layout="constrained")
        draw(axes := figure.subplots())
        if labels := axes.get_legend_handles_labels()[1]:
            figure.set_figheight(height + _LINE_INCHES * _extra_lines(labels))
            columns = 3 if max(map(len, labels)) < _NAME_WIDTH else 2
            figure.legend(loc="outside lower center", ncols=columns, fontsize=9)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return Picture(
        title, note, f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    )


def _wrapped(name: str) -> str:
    name = "\n".join(textwrap.wrap(name, _NAME_WIDTH))
    return f"\u200b{name}" if name.startswith("_") else name  # A legend skips such labels.


def _extra_lines(labels: Iterable[str]) -> int:
    return sum(label.count("\n") for label in labels)


def _capitalised(label: Label) -> str:
    return label.title[0].upper() + label.title[1:]


def _meant(label: Label) -> str:
    return f"{_capitalised(label)} means {words}. " if (words := meaning(label.name)) else ""


def _rate(result: Result, label: Label) -> Rate:
    """A result from before the label existed leaves a gap."""
    return rate_of(result, label.name) or Rate(math.nan, math.nan, math.nan)


def _spots(
    points: Sequence[Point], label: Label, dev_set: str | None = None
) -> tuple[list[int], list[float]]:
    results = (point.subsets[dev_set] if dev_set else point.result for point in points)
    return [p.checkpoint or 0 for p in points], [_rate(r, label).percent for r in results]


def _by_checkpoint(series: Series, label: Label) -> Picture:
    def draw(axes: Axes) -> None:
        steps, percents = _spots(series.checkpoints, label)
        _, lows, highs = zip(
            *(_rate(point.result, label) for point in series.checkpoints), strict=True
        )
        axes.fill_between(steps, lows, highs, color=_COLOURS[0], alpha=0.18, linewidth=0)
        axes.plot(steps, percents, ".-", color=_COLOURS[0], label=label.title)
        names = dict.fromkeys(name for point in series.checkpoints for name in point.subsets)
        for name, dashes, colour in zip(names, cycle(("--", ":", "-.")), cycle(_COLOURS[1:])):
            curve = _spots([p for p in series.checkpoints if name in p.subsets], label, name)
            axes.plot(*curve, dashes, color=colour, label=f"{label.title} on {_wrapped(name)}")
        _mark_roles(axes, series, label)
        _mark_recommended(axes, series.points[series.focus], label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="Checkpoint", ylabel=f"{_capitalised(label)} (%)", ylim=(0, None))

    title = f"{_capitalised(label)} by checkpoint: {series.name}"
    return _picture(title, f"{_meant(label)}The band is the 95% interval.", draw)


def _mark_roles(axes: Axes, series: Series, label: Label) -> None:
    best = series.trainers_best
    marks = [
        ("x", 8, _DISFLUENT, [p for p in series.checkpoints if not is_fluent(p.result)]),
        ("s", 12, best, [p for p in series.checkpoints if best in p.roles]),
    ]
    for marker, size, role, points in marks:
        if points:
            spots = _spots(points, label)
            axes.plot(*spots, marker, ms=size, mec="black", mfc="none", label=role, clip_on=False)
    for point in series.checkpoints:
        if STOPPED in point.roles:
            axes.axvline(point.checkpoint or 0, color="black", linewidth=1, label=STOPPED)


def _mark_recommended(axes: Axes, point: Point, label: Label) -> None:
    """The page's one star. A mixture has no checkpoint, so its star ends a level line."""
    percent = _rate(point.result, label).percent
    roles = [role for role in point.roles if role in (SELECTED, RELEASED)]
    if point.checkpoint is None:
        axes.axhline(percent, color="goldenrod", linewidth=1)
        place, transform, name = 1, axes.get_yaxis_transform(), f"{RELEASED} (a mixture)"
    elif roles:
        place, transform, name = point.checkpoint, axes.transData, roles[0]
    else:
        return
    axes.plot(
        place,
        percent,
        "*",
        ms=15,
        mec="black",
        mfc="gold",
        label=name,
        clip_on=False,
        transform=transform,
    )


def _by_system(all_series: Sequence[Series], label: Label) -> Picture:
    def name(series: Series, point: Point) -> str:
        if not series.is_run:
            return _wrapped(point.label)
        if point.checkpoint is None:
            return f"{_wrapped(series.name)}\n{point.label}"
        return f"{_wrapped(series.name)} {point.label}\n{', '.join(point.roles)}".strip()

    bars = [
        (name(series, point), rate, colour)
        for series, colour in zip(all_series, cycle(_COLOURS))
        for point in series.notable
        if (rate := rate_of(point.result, label.name))
    ]

    def draw(axes: Axes) -> None:
        for place, (_, (percent, low, high), colour) in enumerate(bars):
            spread = [[percent - low], [high - percent]]
            axes.barh(place, percent, 0.6, xerr=spread, color=colour, alpha=0.7, capsize=3)
            value, spot = f"{percent:.1f}", (high, place)
            axes.annotate(value, spot, (6, 0), textcoords="offset points", va="center")
        axes.set_yticks(range(len(bars)), [text for text, _, _ in bars], fontsize=9)
        axes.invert_yaxis()
        axes.margins(x=0.12)
        axes.set(xlabel=f"{_capitalised(label)} (%)")

    lines = 1 + max(_extra_lines([text]) for text, _, _ in bars) if bars else 1
    height = max(3.6, max(0.45, _LINE_INCHES * lines + 0.1) * len(bars) + 0.8)
    return _picture(
        f"{_capitalised(label)} by system",
        "Lower is better. The whiskers are 95% intervals.",
        draw,
        height,
    )


def _against_bleu(all_series: Sequence[Series]) -> Iterator[Picture]:
    groups: list[tuple[str, list[Point]]] = [
        (s.name, s.checkpoints) for s in all_series if s.is_run
    ]
    groups = groups or [(point.label, [point]) for point in all_series[0].points]
    results = [point.result for _, points in groups for point in points]
    if not (has_references(results[0]) and results[0].thresholds):
        return
    bleu_key, bleu_title = shared_bleu(results)

    def picture(title: str, note: str, field: str, label: str) -> Picture:
        def draw(axes: Axes) -> None:
            for (name, points), marker, colour in zip(groups, cycle(_MARKERS), cycle(_COLOURS)):
                spots = (
                    [figure_of(p.result, bleu_key) or 0 for p in points],
                    [getattr(p.result, field) for p in points],
                )
                axes.plot(
                    *spots, marker, color=colour, alpha=0.8, label=_wrapped(name), clip_on=False
                )
            axes.set(xlabel=bleu_title, ylabel=label, ylim=(0, None))

        return _picture(title, note, draw)

    yield picture(
        "FI against BLEU",
        "BLEU measures overlap with the reference. At equal BLEU, lower is safer.",
        "fi_percent",
        "FI (%)",
    )
    note = "Where little is fluent, a low FI is no good news."
    yield picture("Percent fluent against BLEU", note, "fluent_percent", "Fluent (%)")


def _by_segment(name: str, point: Point, segments: Sequence[Segment]) -> Picture:
    fluency, *others, adequacy = thresholds = point.result.thresholds
    shown = segments[:: -(-len(segments) // _MAX_DOTS)]

    def draw(axes: Axes) -> None:
        for flagged, marker, colour in ((False, ".", "#7f93a8"), (True, "x", _COLOURS[1])):
            group = [segment for segment in shown if segment.has("fi") == flagged]
            spots = [s.score(adequacy) for s in group], [s.score(fluency) for s in group]
            axes.plot(*spots, marker, ms=4, color=colour, label="FI" if flagged else "not FI")
        axes.axhline(thresholds[fluency], color="black", ls="--", lw=1, label="thresholds")
        axes.axvline(thresholds[adequacy], color="black", ls="--", lw=1)
        axes.set(xlabel=f"Adequacy ({adequacy})", ylabel=f"Fluency ({fluency})")

    note = "Each dot is a sentence. FI lies in the upper left"
    note += "".join(f", where {other} is also at most {thresholds[other]:.1f}" for other in others)
    if len(shown) < len(segments):
        note += f"; {len(shown):,} of {len(segments):,} segments are drawn"
    return _picture(f"Fluency against adequacy: {name}", f"{note}.", draw)


def trade_offs(blend: Blend) -> Iterator[Picture]:
    """For each further dev set, what the mixtures give up on it against what they keep here."""
    bleu_key, bleu_title = shared_bleu([one.result for one in blend.mixtures])

    def picture(name: str) -> Picture:
        def spot(one: Mixture) -> tuple[float, float]:
            return one.dev_sets[name].inadequate_percent, figure_of(one.result, bleu_key) or 0

        def draw(axes: Axes) -> None:
            mixed = [one for one in blend.mixtures if one.parent_share is not None]
            axes.plot(*zip(*map(spot, mixed), strict=True), "o-", label="share of the parent")
            # Neighbours can all but coincide, so their labels stand in a row, on leader lines.
            for place, one in enumerate(sorted(mixed, key=spot)):
                axes.annotate(
                    f"{one.parent_share:.0%}",
                    spot(one),
                    ((place + 0.5) / len(mixed), 0.97),
                    textcoords="axes fraction",
                    ha="center",
                    arrowprops={"arrowstyle": "-", "color": _COLOURS[-1], "lw": 0.5},
                )
            others = (one for one in blend.mixtures if one.parent_share is None)
            for one, marker, colour in zip(others, _MARKERS[1:], _COLOURS[1:], strict=False):
                axes.plot(*spot(one), marker, color=colour, label=one.name)
            axes.plot(*spot(blend.chosen), "o", ms=13, mec="black", mfc="none", label="chosen")
            axes.margins(y=0.25)
            axes.set(
                xlabel=f"Inadequate on {_wrapped(name)} (%)",
                ylabel=f"{bleu_title} on the validation set",
            )

        return _picture(f"Adapting against forgetting {name}", "Up and left is better.", draw)

    return map(picture, blend.chosen.dev_sets)
