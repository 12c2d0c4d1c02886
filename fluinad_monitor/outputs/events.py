"""TensorBoard summaries for one checkpoint.

TensorBoard sorts tags by name, so FI, its two halves and BLEU come before `more/` and `sets/`.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from tensorboard.compat.proto.summary_pb2 import HistogramProto, Summary
from tensorboard.plugins.custom_scalar import layout_pb2
from tensorboard.plugins.custom_scalar import metadata as custom_scalars
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.util.tensor_util import make_tensor_proto

from fluinad_monitor.history.record import Record
from fluinad_monitor.scoring.result import Result, Segment

EXAMPLES = 8
_CELL_CHARACTERS = 240
_BINS = 20
_HEADLINE = ("fi_percent", "fluent_percent", "inadequate_percent", "bleu")
_MORE = ("fi_low", "fi_high", "looping_percent", "chrf", "reference_fluent_percent")
_MEANS = ("bvss", "bvss_reference", "bvss_system", "amfm", "mam", "xam", "fm", "risk")
# All that Markdown or HTML could act on: within a line, and at its start.
_MARKUP = re.compile(r"[\\`*_{}\[\]()<>&#|!~]|^[-+=]|(?<=\d)\.(?= )")


def scalars(record: Record) -> Iterator[Summary.Value]:
    result = record.result
    values = {name: getattr(result, name) for name in _HEADLINE}
    values |= {f"more/{name}": getattr(result, name) for name in _MORE}
    values |= {f"more/{name}": result.means.get(name) for name in _MEANS}
    if record.against_parent:
        values["more/fi_minus_parent"] = record.against_parent.points
    for dev_set, scores in record.dev_sets.items():
        names = (*_HEADLINE, "fi_low", "fi_high")
        values |= {f"sets/{dev_set}/{name}": getattr(scores, name) for name in names}
    for name, value in values.items():
        if value is not None:
            yield Summary.Value(tag=f"fluinad/{name}", simple_value=value)


def histograms(result: Result, segments: Sequence[Segment]) -> Iterator[Summary.Value]:
    for place, name in enumerate(result.thresholds):
        values = np.array([segment[name] for segment in segments])
        counts, edges = np.histogram(values, _BINS)
        histogram = HistogramProto(
            min=edges[0],
            max=edges[-1],
            num=len(values),
            sum=values.sum(),
            sum_squares=values @ values,
            bucket_limit=edges[1:],
            bucket=counts,
        )
        kind = "adequacy" if place else "fluency"
        yield Summary.Value(tag=f"fluinad/spread/{kind}_{name}", histo=histogram)


def flagged_table(
    result: Result, segments: Sequence[Segment], was_flagged: Sequence[bool]
) -> Summary.Value:
    flagged = [(s, not was) for s, was in zip(segments, was_flagged, strict=True) if s["fi"]]
    flagged.sort(key=lambda pair: -pair[0]["risk"])
    if not flagged:
        return text("flagged", "No segment is flagged.")
    # One column for all the short facts, because TensorBoard squeezes narrow ones to nothing.
    rows = [["**line, kind and scores**", "**source**", "**reference**", "**output**"]]
    for segment, is_new in flagged[:EXAMPLES]:
        sentences = (_shortened(segment[name] or "") for name in ("source", "reference", "output"))
        scores = ", ".join(f"{name} {segment[name]:.2f}" for name in ("risk", *result.thresholds))
        facts = (
            f"{'**new:** ' if is_new else ''}line {segment['line']}, {segment['kind']}; {scores}"
        )
        rows.append([facts, *map(literal, sentences)])
    return text_pb("fluinad/text/flagged", rows).value[0]


def text(name: str, message: str) -> Summary.Value:
    return text_pb(f"fluinad/text/{name}", literal(message)).value[0]


def literal(message: str) -> str:
    """Text that TensorBoard's Markdown shows as it is."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", message)


def _shortened(sentence: str) -> str:
    return sentence if len(sentence) <= _CELL_CHARACTERS else f"{sentence[:_CELL_CHARACTERS]}…"


def interval_charts(dev_sets: Sequence[str]) -> Summary.Value:
    """The layout that draws FI with its interval as a band, on the Custom Scalars tab."""

    def chart(title: str, value: str, bounds: str) -> layout_pb2.Chart:
        series = layout_pb2.MarginChartContent.Series(
            value=value, lower=f"{bounds}/fi_low", upper=f"{bounds}/fi_high"
        )
        return layout_pb2.Chart(title=title, margin=layout_pb2.MarginChartContent(series=[series]))

    charts = [chart("FI % with its 95% interval", "fluinad/fi_percent", "fluinad/more")]
    for name in dev_sets:
        tags = f"fluinad/sets/{name}"
        charts.append(chart(f"FI % on {name}", f"{tags}/fi_percent", tags))
    layout = layout_pb2.Layout(category=[layout_pb2.Category(title="fluinad", chart=charts)])
    # The plugin's own helper for this needs TensorFlow.
    return Summary.Value(
        tag=custom_scalars.CONFIG_SUMMARY_TAG,
        metadata=custom_scalars.create_summary_metadata(),
        tensor=make_tensor_proto(layout.SerializeToString()),
    )
