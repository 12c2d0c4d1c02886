"""Results as text for a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tabulate import tabulate

from fluinad_monitor.decisions.reasons import in_brief, with_inadequate
from fluinad_monitor.errors import printable
from fluinad_monitor.evaluation.figures import Figure, figures
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.evaluation.result import Result, is_disfluent
from fluinad_monitor.evaluation.significance import p_value
from fluinad_monitor.evaluation.system import System, comparison_of
from fluinad_monitor.labels import error_rate, error_rates
from fluinad_monitor.labels.critical import ONLY_WHAT_CHECKS_SEE
from fluinad_monitor.metrics.metric import Prominence
from fluinad_monitor.run.selection import Selection

RECALIBRATED = "set on these references, in place of the profile's own"
_CHARACTERS_TO_PRINT = 300


class Table(NamedTuple):
    """A table of text, whose first column names the rows."""

    headers: list[str]
    rows: list[list[str]]

    def __str__(self) -> str:
        return named_rows([r[0] for r in self.rows], [r[1:] for r in self.rows], self.headers)


def labelled(label: str, text: str) -> str:
    cut = f"{text[:_CHARACTERS_TO_PRINT]}…" if len(text) > _CHARACTERS_TO_PRINT else text
    return f"    {label + ':':<11}{printable(cut) or '(blank)'}"


def grid(results: Sequence[Result], least: Prominence) -> tuple[list[str], list[list[str]]]:
    """The headers of the figures that any of the results has, and a row for each result."""
    columns: list[tuple[str, list[str]]] = []
    for figure in figures(least):
        columns.append((figure.title, list(map(figure.text, results))))
        columns.append(("95% interval", list(map(figure.interval, results))))
    headers, cells = zip(*(column for column in columns if any(column[1])), strict=True)
    return list(headers), list(map(list, zip(*cells, strict=True)))


def named_rows(
    names: Iterable[object], rows: Sequence[Sequence[object]], headers: list[str]
) -> str:
    named = [[printable(str(name)), *row] for name, row in zip(names, rows, strict=True)]
    alignment = ["left"] + ["right"] * (len(headers) - 1)
    return tabulate(named, headers, disable_numparse=True, colalign=alignment)


def result_table(result: Result) -> str:
    def value(figure: Figure) -> str:
        interval = figure.interval(result)
        return figure.text(result) + (interval and f"  (95% interval {interval})")

    rows = {
        "segments": str(result.segments),
        "output read as": " + ".join(result.schemes),
        "left out as empty": str(result.empty_references or ""),
        **{figure.title: value(figure) for figure in figures(Prominence.DETAIL)},
        "findings": ", ".join(
            f"{n} {kind}" for kind, n in result.findings.items() if n is not None
        ),
        "hints": ", ".join(f"{n} {kind}" for kind, n in result.hints.items() if n),
        "checks that are off": checks_off_text(result),
        "checks that only hint": unfit_checks_text(result),
        "kinds of FI": ", ".join(f"{count} {kind}" for kind, count in result.kinds.items()),
        "thresholds": RECALIBRATED if result.recalibrated else "",
        "caution": "much of this is disfluent, so FI hides errors" if is_disfluent(result) else "",
        "BLEU signature": result.bleu_signature or "",
        "chrF signature": result.chrf_signature or "",
        "signature": result.signature,
    }
    filled = [row for row in rows.items() if row[1]]
    table = tabulate(filled, tablefmt="plain", disable_numparse=True)
    return "\n\n".join(
        [table, *_language_tables({"": result}), *_terms_text(result), ONLY_WHAT_CHECKS_SEE]
    )


def terms_table(result: Result, title: str = "terms most often missed") -> Table:
    rows = [
        [f"{one['source']} → {one['target']}".lstrip(" →"), str(one["missed"]), str(one["due"])]
        for one in result.missed_terms
    ]
    return Table([title, "missed", "due"], rows)


def _terms_text(result: Result, whose: str = "") -> list[str]:
    table = terms_table(result, f"terms most often missed{whose and f' by {printable(whose)}'}")
    return [str(table)] if table.rows else []


def unfit_checks_text(result: Result) -> str:
    return "; ".join(
        f"{kind} (it objects to {percent:.0f}% of your references, so it is unfit for this text)"
        for kind, percent in result.unfit_checks.items()
    )


def _language_tables(results: Mapping[str, Result]) -> list[str]:
    """One table for those of the results that mix languages, if any do."""
    each = {
        f"{n} {code}".strip(): own for n, r in results.items() for code, own in r.languages.items()
    }
    if not each:
        return []
    headers, rows = grid(list(each.values()), Prominence.HEADLINE)
    rows = [[str(own.segments), *row] for own, row in zip(each.values(), rows, strict=True)]
    return [named_rows(each, rows, ["language", "segments", *headers])]


def checks_off_text(result: Result) -> str:
    parts = [f"{kind} ({why})" for kind, why in result.checks_off.items()]
    for code, own in result.languages.items():
        off = own.checks_off.items()
        parts += [f"{kind} in {code} ({why})" for kind, why in off if kind not in result.checks_off]
    return "; ".join(parts)


def checkpoint_table(results: Mapping[int, Result]) -> str:
    headers, rows = grid(list(results.values()), Prominence.SUMMARY)
    return named_rows(results, rows, ["checkpoint", *headers])


def comparison_table(systems: Sequence[System]) -> str:
    headers, rows = grid([system.result for system in systems], Prominence.SUMMARY)
    tables = [named_rows((system.name for system in systems), rows, ["system", *headers])]
    tables.append(ONLY_WHAT_CHECKS_SEE)
    tests = [
        (system.name, [label.title, f"{c.points:+.1f}", c.fixed, c.broken, p_value(c.p_value)])
        for system in systems
        for label in error_rates()
        if (c := comparison_of(system).changes.get(label.name))
    ]
    if tests:
        headers = ["against the first", "rate", "points", "fixed", "broken", "paired test"]
        tables.append(named_rows([name for name, _ in tests], [row for _, row in tests], headers))
    tables += _language_tables({system.name: system.result for system in systems})
    tables += _terms_text(systems[-1].result, systems[-1].name)
    if read := [
        f"{printable(s.name)} as {' + '.join(s.result.schemes)}"
        for s in systems
        if s.result.schemes
    ]:
        tables.append(f"Read {'; '.join(read)}.")
    if systems[0].result.recalibrated:
        tables.append(f"The thresholds were {RECALIBRATED}.")
    if off := checks_off_text(systems[0].result):
        tables.append(f"Checks that are off: {off}")
    if systems[0].result.unfit_checks:
        tables.append(f"Checks that give only hints: {unfit_checks_text(systems[0].result)}")
    signatures = [*sacrebleu_signatures(systems[0].result), systems[0].result.signature]
    return "\n\n".join([*tables, "\n".join(signatures)])


def sacrebleu_signatures(result: Result) -> list[str]:
    """The lines that let anyone reproduce a result's BLEU and chrF, if it has those."""
    signatures = {"BLEU": result.bleu_signature, "chrF": result.chrf_signature}
    return [f"sacreBLEU's signature for {name}: {one}" for name, one in signatures.items() if one]


def selection_text(selection: Selection) -> str:
    weights = [
        f"checkpoint {checkpoint}: {printable(str(path or 'no weights in this folder'))}"
        for checkpoint, path in selection.top.items()
    ]
    ending = ["", printable(f"Next step: {selection.next_step}")] if selection.next_step else []
    return "\n".join([f"{selection.advice}.", *selection.explanation, "", *weights, *ending])


def log_line(record: Record, rate: str) -> str:
    def part(figure: Figure) -> str:
        name, percent, _ = figure.title.partition(" %")
        interval = figure.interval(record.result)
        return (
            f"{name} {figure.text(record.result)}{percent.strip()}{interval and f' ({interval})'}"
        )

    parts = [part(f) for f in figures(Prominence.SUMMARY) if f.text(record.result)]
    if record.pending:
        parts.append("critical awaits the judge")
    if change := record.against_parent.get(rate):
        parts.append(f"{error_rate(rate).title} {change.points:+.1f} on the parent")
    sets = "".join(f"; {n}: {in_brief(one, rate)}" for n, one in record.result.languages.items())
    sets += "".join(f"; {n}: {with_inadequate(one, rate)}" for n, one in record.dev_sets.items())
    if rates := record.probes.kinds if record.probes else {}:
        failed = [f"{kind} {one.failed}/{one.probes}" for kind, one in rates.items() if one.failed]
        sets += f"; probes failed: {', '.join(failed) or 'none'}"
    name = f"{record.checkpoint}{' (parent)' if record.checkpoint == PARENT else ''}"
    return f"checkpoint {name}: {', '.join(parts)}{sets}"
