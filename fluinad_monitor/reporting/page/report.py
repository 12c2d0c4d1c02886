"""Putting the page together."""

import html
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fluinad_monitor.destinations import check_destination, check_replaceable, writing
from fluinad_monitor.errors import printable
from fluinad_monitor.evaluation.figures import figures
from fluinad_monitor.evaluation.result import Result, has_references, rate_of
from fluinad_monitor.labels import error_rates
from fluinad_monitor.labels.kinds import KINDS
from fluinad_monitor.metrics.metric import Prominence
from fluinad_monitor.outputs import probes
from fluinad_monitor.outputs.tables import (
    checks_off_text,
    grid,
    sacrebleu_signatures,
    terms_table,
    unfit_checks_text,
)
from fluinad_monitor.reporting import summaries
from fluinad_monitor.reporting.page import pictures, terms
from fluinad_monitor.reporting.page.payload import pack
from fluinad_monitor.reporting.page.series import Series, cautions
from fluinad_monitor.storage import StrPath

_REPORT = rb'(?s)<!doctype html>.{,400}href="data:,">\n<title>(Translation errors|FI report): '


def check_report_file(output: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    check_destination(output, inputs)
    check_replaceable(output, _REPORT)


def write_report(all_series: Sequence[Series], output: StrPath, inputs: Iterable[StrPath]) -> Path:
    check_report_file(output, inputs)
    payload, thinned = pack(all_series)
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["printable"] = printable
    templates.filters["prose"] = _prose
    page = templates.get_template("report.html").render(
        all_series=all_series,
        cautions=cautions(all_series),
        pictures=list(pictures.draw_all(all_series)),
        grid=lambda series: grid([point.result for point in series.points], Prominence.DETAIL),
        rates=[
            one
            for one in error_rates()
            if any(rate_of(p.result, one.name) for s in all_series for p in s.points)
        ],
        kinds=_kinds([point.result for series in all_series for point in series.points]),
        checks_off=checks_off_text,
        unfit_checks=unfit_checks_text,
        terms_table=terms_table,
        sacrebleu_signatures=sacrebleu_signatures,
        terms=terms,
        figures=figures(Prominence.DETAIL),
        summaries=summaries,
        probes=probes,
        trade_offs=pictures.trade_offs,
        payload=payload,
        thinned=thinned,
    )
    with writing(output) as file:
        file.write(page.encode())
    return Path(output)


def _kinds(results: Sequence[Result]) -> list[str]:
    """Those that were looked for."""
    can_occur = dict.fromkeys(KINDS, any(result.thresholds for result in results))
    can_occur["source copied"] = any("src:no" not in result.signature for result in results)
    can_occur["looping"] = True
    with_references = any(map(has_references, results))
    for kind in ("reworded", "content added", "content dropped"):
        can_occur[kind] &= with_references
    can_occur["unchecked"] &= not with_references
    can_occur["unrelated"] |= with_references
    can_occur["unrelated"] &= any("unrelated" not in result.checks_off for result in results)
    found = (kind for one in results for kind, count in one.findings.items() if count is not None)
    return [*filter(can_occur.get, KINDS), *dict.fromkeys(found)]


def _prose(text: str) -> Markup:
    """A message as HTML. Backticks make code, and a quotation keeps its own direction."""
    with_code = re.sub("`([^`“”]*)`", r"<code>\1</code>", html.escape(str(text)))
    return Markup(re.sub("“([^“”<]*)”", r"“<bdi>\1</bdi>”", with_code))
