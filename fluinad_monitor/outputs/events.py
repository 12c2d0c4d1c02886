"""TensorBoard summaries for one checkpoint.

These tags are a public interface. The curves that TensorBoard opens on are in `overview`.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from tensorboard.compat.proto.summary_pb2 import HistogramProto, Summary
from tensorboard.compat.proto.tensor_pb2 import TensorProto
from tensorboard.plugins.custom_scalar import layout_pb2
from tensorboard.plugins.custom_scalar import metadata as custom_scalars
from tensorboard.plugins.text import metadata as text_plugin

from fluinad_monitor.checks.check import in_words
from fluinad_monitor.decisions.forgetting_in_runs import forgotten_points
from fluinad_monitor.evaluation.figures import figures
from fluinad_monitor.evaluation.probing import ProbeFailure
from fluinad_monitor.evaluation.record import Record
from fluinad_monitor.evaluation.result import Result, figure_of
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.labels import error_rate, error_rates
from fluinad_monitor.metrics.metric import Prominence
from fluinad_monitor.outputs.tables import terms_table
from fluinad_monitor.text.ragged import Array

EXAMPLES = 8
_CELL_CHARACTERS = 240
_BINS = 20
# All that Markdown or HTML could act on: within a line, and at its start.
_MARKUP = re.compile(r"[\\`*_{}\[\]()<>&#|!~]|^[-+=]|(?<=\d)\.(?= )")


def subsets(record: Record) -> dict[str, Result]:
    """Give a checkpoint's results per target language and extra dev set, by TensorBoard prefix."""
    languages = {
        f"languages/{code}": in_language for code, in_language in record.result.languages.items()
    }
    return languages | {f"sets/{name}": result for name, result in record.dev_sets.items()}


def scalars(record: Record) -> Iterator[Summary.Value]:
    """Yield a checkpoint's value on each TensorBoard curve under `fluinad/` except forgetting."""
    values = {}
    for figure in figures(Prominence.DETAIL):
        group = "" if figure.prominence is Prominence.HEADLINE else "more/"
        values[group + figure.key] = figure_of(record.result, figure.key)
    bounds = [f"{label.name}_{end}" for label in error_rates() for end in ("low", "high")]
    values |= {f"more/{key}": figure_of(record.result, key) for key in bounds}
    values |= {f"more/findings/{kind}": count for kind, count in record.result.findings.items()}
    values |= {f"more/hints/{kind}": count for kind, count in record.result.hints.items()}
    for name, change in record.against_parent.items():
        values[f"more/{name}_minus_parent"] = change.points
    for group, result in subsets(record).items():
        keys = [*(figure.key for figure in figures(Prominence.HEADLINE)), *bounds]
        values |= {f"{group}/{key}": figure_of(result, key) for key in keys}
    for kind, rate in record.probes.kinds.items() if record.probes else ():
        values[f"probes/{kind}"] = rate.percent
    for name, value in values.items():
        if value is not None:
            yield Summary.Value(tag=f"fluinad/{name}", simple_value=value)


def forgetting_curves(records: Sequence[Record]) -> list[dict[str, float]]:
    """Give the points that each checkpoint has lost on each extra dev set, by TensorBoard tag."""
    names = sorted({name for record in records for name in record.dev_sets})
    curves = {f"fluinad/sets/{name}/forgetting": forgotten_points(records, name) for name in names}
    return [
        {tag: curve[number] for tag, curve in curves.items() if number in curve}
        for number in (record.checkpoint for record in records)
    ]


def histograms(result: Result, segments: Sequence[Segment]) -> Iterator[Summary.Value]:
    """Yield TensorBoard histograms of the segments' fluency and adequacy scores."""
    for place, name in enumerate(result.thresholds):
        values = np.array([segment.score(name) for segment in segments])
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


def examples(
    label: str, result: Result, segments: Sequence[Segment], before: Array | None
) -> Summary.Value:
    """Make a TensorBoard table of the riskiest segments with an error label, such as `critical`.

    `before` says which segments had the label at the last step, so that new ones are marked.
    """
    name = "flagged" if label == "fi" else label
    flagged = [(s, before is None or not before[i]) for i, s in enumerate(segments) if s.has(label)]
    # Findings come first where they count, since the rest are among FI's examples too.
    flagged.sort(key=lambda pair: (not _findings(label, pair[0]), -pair[0].risk))
    if not flagged:
        return text(name, "No segment is flagged.")
    # One column for all the short facts, because TensorBoard squeezes narrow ones to nothing.
    rows = [["**line, kind and scores**", "**source**", "**reference**", "**output**"]]
    for segment, is_new in flagged[:EXAMPLES]:
        sentences = map(_shortened, segment.texts)
        scores = ", ".join(
            f"{key} {segment.score(key):.2f}" for key in ("risk", *result.thresholds)
        )
        causes = [*_findings(label, segment), *filter(None, [segment.kind])]
        kind = literal(_shortened("; ".join(causes) or error_rate(label).title))
        facts = f"{'**new:** ' if is_new else ''}line {segment.line}, {kind}; {scores}"
        rows.append([facts, *map(literal, sentences)])
    return _text_value(name, [cell for row in rows for cell in row], len(rows), len(rows[0]))


def missed_terms(result: Result) -> Summary.Value:
    """Tabulate the terms that a checkpoint most often misses."""
    table = terms_table(result)
    if not table.rows:
        return text("terms", "No term is missed.")
    cells = [f"**{header}**" for header in table.headers]
    cells += (literal(cell) for row in table.rows for cell in row)
    return _text_value("terms", cells, 1 + len(table.rows), len(table.headers))


def probe_failures(failures: Sequence[ProbeFailure]) -> Summary.Value:
    """Tabulate the first few of a checkpoint's failed probes."""
    if not failures:
        return text("probes", "No probe failed.")
    rows = [["**probe**", "**source**", "**output without the edit**", "**output**"]]
    for failure in failures[:EXAMPLES]:
        title = f"{failure.kind} ({failure.edit}): {failure.fault}"
        cells = title, failure.source, failure.before, failure.output
        rows.append([literal(_shortened(cell)) for cell in cells])
    return _text_value("probes", [cell for row in rows for cell in row], len(rows), len(rows[0]))


def _findings(label: str, segment: Segment) -> list[str]:
    return list(map(in_words, segment.findings)) if label == "critical" else []


def text(name: str, message: str) -> Summary.Value:
    """Make an entry for TensorBoard's Text tab, with a paragraph for each line of the message."""
    return _text_value(name, ["\n\n".join(map(literal, message.split("\n")))])


def _text_value(name: str, cells: Sequence[str], *shape: int) -> Summary.Value:
    tensor = _strings([cell.encode() for cell in cells], *shape)
    metadata = text_plugin.create_summary_metadata(display_name=None, description=None)
    return Summary.Value(tag=f"fluinad/text/{name}", metadata=metadata, tensor=tensor)


def _strings(cells: Sequence[bytes], *shape: int) -> TensorProto:
    """TensorBoard's helpers for this need TensorFlow, or a numpy that matches its release."""
    dimensions = {"dim": [{"size": size} for size in shape]}
    return TensorProto(dtype="DT_STRING", string_val=cells, tensor_shape=dimensions)


def literal(message: str) -> str:
    """Escape text so that TensorBoard's Markdown shows it as it is."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", message)


def _shortened(sentence: str) -> str:
    return sentence if len(sentence) <= _CELL_CHARACTERS else f"{sentence[:_CELL_CHARACTERS]}…"


def interval_charts(groups: Sequence[str]) -> Summary.Value:
    """Make the layout of TensorBoard's Custom Scalars tab: each error rate with its interval."""

    def chart(title: str, label: str, value: str, bounds: str) -> layout_pb2.Chart:
        series = layout_pb2.MarginChartContent.Series(
            value=f"{value}/{label}_percent",
            lower=f"{bounds}/{label}_low",
            upper=f"{bounds}/{label}_high",
        )
        return layout_pb2.Chart(title=title, margin=layout_pb2.MarginChartContent(series=[series]))

    charts = []
    for label in error_rates():
        group = "fluinad" if label.prominence is Prominence.HEADLINE else "fluinad/more"
        charts.append(
            chart(f"{label.title} % with its 95% interval", label.name, group, "fluinad/more")
        )
        for subset in groups:
            tags, name = f"fluinad/{subset}", subset.partition("/")[2]
            charts.append(chart(f"{label.title} % on '{name}'", label.name, tags, tags))
    layout = layout_pb2.Layout(category=[layout_pb2.Category(title="fluinad", chart=charts)])
    return Summary.Value(
        tag=custom_scalars.CONFIG_SUMMARY_TAG,
        metadata=custom_scalars.create_summary_metadata(),
        tensor=_strings([layout.SerializeToString()]),
    )
