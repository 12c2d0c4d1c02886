"""Drawing one chart as an SVG picture that travels inside the page."""

import base64
import io
import textwrap
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS = ("#0b5cad", "#b8480b", "#16794f", "#8a3f8f", "#5c5c5c")
MARKERS = "os^DvP"
LINE_INCHES = 0.16
_NAME_WIDTH = 28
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
    """A chart of the report, as a data URI with its caption."""

    title: str
    note: str
    uri: str


def picture(
    title: str, note: str, draw: Callable[[Axes], None], size: tuple[float, float] = (4.6, 3.3)
) -> Picture:
    """Render a chart as an SVG picture for the HTML report, with `draw` filling its axes.

    `size` is in inches, and what has a label gets a legend.
    """
    svg = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(figsize=size, layout="constrained")
        axes = figure.subplots()
        draw(axes)
        labels = axes.get_legend_handles_labels()[1]
        if labels:
            figure.set_figheight(size[1] + LINE_INCHES * extra_lines(labels))
            figure.legend(loc="outside lower center", ncols=2, fontsize=9)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    encoded = base64.b64encode(svg.getvalue()).decode()
    return Picture(title, note, f"data:image/svg+xml;base64,{encoded}")


def wrapped(name: str) -> str:
    """Break a long name into lines that fit a legend or an axis."""
    name = "\n".join(textwrap.wrap(name, _NAME_WIDTH))
    return f"\u200b{name}" if name.startswith("_") else name  # A legend skips such labels.


def extra_lines(labels: Iterable[str]) -> int:
    """Count the line breaks in a chart's labels, to know how much taller the chart must be."""
    return sum(label.count("\n") for label in labels)
