"""Putting the report's page together, and writing it."""

import html
import re
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fluinad_monitor.destinations import check_destination, check_replaceable, writing
from fluinad_monitor.errors import printable
from fluinad_monitor.evaluation.figures import figures
from fluinad_monitor.evaluation.result import rate_of
from fluinad_monitor.labels import error_rates
from fluinad_monitor.metrics.metric import Prominence
from fluinad_monitor.outputs import probes, tables
from fluinad_monitor.reporting import glossary, overview, summaries
from fluinad_monitor.reporting.page import curves, pictures, terms
from fluinad_monitor.reporting.page.payload import pack
from fluinad_monitor.reporting.page.series import Series, cautions
from fluinad_monitor.storage import StrPath

_REPORT = rb'(?s)<!doctype html>.{,400}href="data:,">\n<title>(Translation errors|FI report): '


def check_report_file(output: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Raise if a report at `output` would replace an input, or any file but an earlier report."""
    check_destination(output, inputs)
    check_replaceable(output, _REPORT)


def write_report(all_series: Sequence[Series], output: StrPath, inputs: Iterable[StrPath]) -> Path:
    """Write the report on runs or compared systems as one self-contained HTML file.

    Its opening summary is about the last series.
    """
    check_report_file(output, inputs)
    payload, thinned = pack(all_series)
    results = [point.result for series in all_series for point in series.points]
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["printable"] = printable
    templates.filters["prose"] = _prose
    page = templates.get_template("report.html").render(
        all_series=all_series,
        lead=all_series[-1],
        cautions=cautions(all_series),
        rates=[rate for rate in error_rates() if any(rate_of(r, rate.name) for r in results)],
        figures=figures(Prominence.DETAIL),
        grid=partial(tables.grid, least=Prominence.DETAIL),
        link_to_losses=_link_to_losses,
        payload=payload,
        thinned=thinned,
        curves=curves,
        glossary=glossary,
        overview=overview,
        pictures=pictures,
        probes=probes,
        summaries=summaries,
        tables=tables,
        terms=terms,
    )
    with writing(output) as file:
        file.write(page.encode())
    return Path(output)


def _link_to_losses(series: Series, dev_set: str) -> str:
    """The address of the sentences behind a fall in BLEU on a dev set, or else of new errors."""
    results = (series.points[place].results.get(dev_set) for place in (0, series.focus))
    before, after = ((result.bleu_folded or 0) if result else 0 for result in results)
    return f"#{urlencode({'set': dev_set, 'status': 'fell' if after < before else 'new'})}"


def _prose(text: str) -> Markup:
    """A message as HTML. Backticks make code, and a quotation keeps its own direction."""
    with_code = re.sub("`([^`“”]*)`", r"<code>\1</code>", html.escape(str(text)))
    return Markup(re.sub("“([^“”<]*)”", r"“<bdi>\1</bdi>”", with_code))
