"""The charts that are no curves: systems side by side, the method's scatter plots, and blends.

The bars and the plots against BLEU are those of Martindale et al. (2019). A chart is drawn only
where it has enough points to show something.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle

from matplotlib.axes import Axes

from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.figures import shared_bleu
from fluinad_monitor.evaluation.result import Rate, figure_of, has_references, rate_of
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.labels import error_rates
from fluinad_monitor.reporting.glossary import capitalised
from fluinad_monitor.reporting.page.curves import run_curves
from fluinad_monitor.reporting.page.plotting import (
    COLOURS,
    LINE_INCHES,
    MARKERS,
    Picture,
    extra_lines,
    picture,
    wrapped,
)
from fluinad_monitor.reporting.page.series import Point, Series
from fluinad_monitor.reporting.page.terms import meaning_sentence
from fluinad_monitor.run.blends import Blend, Mixture

_LEAST_DOTS = 8
_MOST_DOTS = 3000


def main_charts(series: Series, *, has_star: bool) -> list[Picture]:
    """Draw a run's curves, or the error rates of a comparison's systems side by side."""
    return list(run_curves(series, has_star=has_star) if series.is_run else _by_system(series))


def method_charts(series: Series) -> list[Picture]:
    """Draw the scatter plots that show how FI relates to BLEU, and how FI is decided."""
    charts = list(_against_bleu(series))
    point, segments = series.points[series.focus], series.segments(series.focus, MAIN)
    if point.result.thresholds and len(segments) >= _LEAST_DOTS:
        charts.append(_by_segment(series, point, segments))
    return charts


def _by_system(series: Series) -> Iterator[Picture]:
    for label in error_rates():
        rates = {wrapped(p.label): rate_of(p.result, label.name) for p in series.points}
        bars = {name: rate for name, rate in rates.items() if rate}
        if len(bars) < 2 or not any(rate.percent for rate in bars.values()):
            continue
        lines = 1 + max(extra_lines([name]) for name in bars)
        height = max(0.45, LINE_INCHES * lines + 0.1) * len(bars) + 0.8
        note = (
            f"{meaning_sentence(label)}Lower is better, and the whiskers are 95% intervals. "
            f"Measured on {series.texts}."
        )
        title = capitalised(label.title)
        yield picture(f"{title} by system", note, partial(_draw_bars, bars, title), (4.6, height))


def _draw_bars(bars: dict[str, Rate], title: str, axes: Axes) -> None:
    for place, (percent, low, high) in enumerate(bars.values()):
        spread = [[percent - low], [high - percent]]
        axes.barh(place, percent, 0.6, xerr=spread, color=COLOURS[0], alpha=0.7, capsize=3)
        value, spot = f"{percent:.1f}", (high, place)
        axes.annotate(value, spot, (6, 0), textcoords="offset points", va="center")
    axes.set_yticks(range(len(bars)), list(bars), fontsize=9)
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.set(xlabel=f"{title} (% of sentences)")


def _against_bleu(series: Series) -> Iterator[Picture]:
    points = series.checkpoints if series.is_run else series.points
    first = points[0].result
    if len(points) < _LEAST_DOTS or not (has_references(first) and first.thresholds):
        return
    groups = [("checkpoints", points)] if series.is_run else [(p.label, [p]) for p in points]
    bleu_key, bleu_title = shared_bleu([point.result for point in points])

    def draw(key: str, axis: str, axes: Axes) -> None:
        for (name, group), marker, colour in zip(groups, cycle(MARKERS), cycle(COLOURS)):
            bleus = [figure_of(point.result, bleu_key) or 0 for point in group]
            percents = [getattr(point.result, key) for point in group]
            label = wrapped(name)
            axes.plot(bleus, percents, marker, color=colour, alpha=0.8, label=label, clip_on=False)
        axes.set(xlabel=bleu_title, ylabel=axis, ylim=(0, None))

    measured = f"Measured on {series.text(MAIN)}."
    yield picture(
        f"FI against BLEU: {series.name}",
        f"At equal BLEU, a lower FI is safer. {measured}",
        partial(draw, "fi_percent", "FI (%)"),
    )
    yield picture(
        f"Percent fluent against BLEU: {series.name}",
        f"Where few translations are fluent, a low FI is no good news. {measured}",
        partial(draw, "fluent_percent", "Fluent (%)"),
    )


def _by_segment(series: Series, point: Point, segments: Sequence[Segment]) -> Picture:
    thresholds = point.result.thresholds
    fluency, *others, adequacy = thresholds
    shown = segments[:: -(-len(segments) // _MOST_DOTS)]

    def draw(axes: Axes) -> None:
        for flagged, marker, colour in ((False, ".", "#7f93a8"), (True, "x", COLOURS[1])):
            group = [segment for segment in shown if segment.has("fi") == flagged]
            spots = [s.score(adequacy) for s in group], [s.score(fluency) for s in group]
            axes.plot(*spots, marker, ms=4, color=colour, label="FI" if flagged else "not FI")
        axes.axhline(thresholds[fluency], color="black", ls="--", lw=1, label="thresholds")
        axes.axvline(thresholds[adequacy], color="black", ls="--", lw=1)
        axes.set(xlabel=f"Adequacy ({adequacy})", ylabel=f"Fluency ({fluency})")

    note = f"Each dot is a translation of {series.text(MAIN)}. FI lies in the upper left"
    note += "".join(f", where {other} is also at most {thresholds[other]:.1f}" for other in others)
    if len(shown) < len(segments):
        note += f". Only {len(shown):,} of them are drawn"
    return picture(f"Fluency against adequacy: {point.name}", f"{note}.", draw)


def trade_offs(blend: Blend) -> Iterator[Picture]:
    """Plot each tried weight mixture's main-set BLEU against its errors on each extra dev set."""
    for name in blend.chosen.dev_sets:
        title = f"Adapting against forgetting {name}"
        yield picture(title, "Up and left is better.", partial(_draw_trade_off, blend, name))


def _draw_trade_off(blend: Blend, dev_set: str, axes: Axes) -> None:
    bleu_key, bleu_title = shared_bleu([mixture.result for mixture in blend.mixtures])

    def spot(mixture: Mixture) -> tuple[float, float]:
        bleu = figure_of(mixture.result, bleu_key) or 0
        return mixture.dev_sets[dev_set].inadequate_percent, bleu

    mixed = [mixture for mixture in blend.mixtures if mixture.parent_share is not None]
    axes.plot(*zip(*map(spot, mixed), strict=True), "o-", label="share of the parent")
    # Neighbours can all but coincide, so their labels stand in a row, on leader lines.
    for place, mixture in enumerate(sorted(mixed, key=spot)):
        axes.annotate(
            f"{mixture.parent_share:.0%}",
            spot(mixture),
            ((place + 0.5) / len(mixed), 0.97),
            textcoords="axes fraction",
            ha="center",
            arrowprops={"arrowstyle": "-", "color": COLOURS[-1], "lw": 0.5},
        )
    baselines = (mixture for mixture in blend.mixtures if mixture.parent_share is None)
    for baseline, marker, colour in zip(baselines, MARKERS[1:], COLOURS[1:], strict=False):
        axes.plot(*spot(baseline), marker, color=colour, label=baseline.name)
    axes.plot(*spot(blend.chosen), "o", ms=13, mec="black", mfc="none", label="chosen")
    axes.margins(y=0.25)
    axes.set(
        xlabel=f"Inadequate on the dev set '{wrapped(dev_set)}' (%)",
        ylabel=f"{bleu_title} on the main dev set",
    )
