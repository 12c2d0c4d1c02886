"""Results as text for a terminal."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tabulate import tabulate

from fluinad_monitor.decisions.wording import counted
from fluinad_monitor.errors import printable
from fluinad_monitor.evaluation.figures import Figure, figures
from fluinad_monitor.evaluation.result import Result, is_disfluent
from fluinad_monitor.evaluation.significance import p_value
from fluinad_monitor.evaluation.system import System, comparison_of
from fluinad_monitor.labels import error_rates
from fluinad_monitor.labels.critical import ONLY_WHAT_CHECKS_SEE
from fluinad_monitor.metrics.metric import Prominence
from fluinad_monitor.outputs.legend import legend, meaning_of
from fluinad_monitor.run.selection import Selection

RECALIBRATED = "set on these references, in place of the profile's own"
FIXED_AND_BROKEN = (
    "Fixed means that only the first has the error, and broken that only the other has it. p is "
    "the chance of so large a difference between two that are equally good."
)
_CHARACTERS_TO_PRINT = 300


class Table(NamedTuple):
    """A table of text, whose first column names the rows."""

    headers: list[str]
    rows: list[list[str]]

    def __str__(self) -> str:
        names = [row[0] for row in self.rows]
        return named_rows(names, [row[1:] for row in self.rows], self.headers)


def labelled(label: str, text: str) -> str:
    """Write a user's sentence on an indented line after its label, cut short if it is long."""
    cut = f"{text[:_CHARACTERS_TO_PRINT]}…" if len(text) > _CHARACTERS_TO_PRINT else text
    return f"    {label + ':':<11}{printable(cut) or '(blank)'}"


def figures_in(results: Sequence[Result], least: Prominence) -> list[Figure]:
    """List the metrics that any of the results has, whose `Prominence` is `least` or more."""
    return [figure for figure in figures(least) if any(map(figure.text, results))]


def grid(results: Sequence[Result], least: Prominence) -> tuple[list[str], list[list[str]]]:
    """Build the headers and cells of a table with a row for each result and a column a metric."""
    columns: list[tuple[str, list[str]]] = []
    for figure in figures(least):
        columns.append((figure.title, list(map(figure.text, results))))
        columns.append(("95% interval", list(map(figure.interval, results))))
    headers, cells = zip(*(column for column in columns if any(column[1])), strict=True)
    return list(headers), list(map(list, zip(*cells, strict=True)))


def named_rows(
    names: Iterable[object], rows: Sequence[Sequence[object]], headers: list[str]
) -> str:
    """Lay out a table with the names on the left, and each row's cells aligned on the right."""
    named = [[printable(str(name)), *row] for name, row in zip(names, rows, strict=True)]
    alignment = ["left"] + ["right"] * (len(headers) - 1)
    return tabulate(named, headers, disable_numparse=True, colalign=alignment)


def result_table(result: Result) -> str:
    """Format the report of `fluinad score`: each metric with its meaning, then the errors found."""
    rows = [["segments", str(result.segments), ""]]
    for figure in figures_in([result], Prominence.DETAIL):
        note = meaning_of(figure)
        if figure.interval(result):
            note = f"(95% interval {figure.interval(result)}) {note}"
        rows.append([figure.title, figure.text(result), note])
    alignment = ["left", "right", "left"]
    parts = [
        tabulate(rows, tablefmt="plain", disable_numparse=True, colalign=alignment),
        "\n".join(_what_was_found(result)),
        *_language_tables({"": result}),
        *_terms_text(result),
        "\n".join([*_how_it_was_read(result), *scoring_notes(result), ONLY_WHAT_CHECKS_SEE]),
        "\n".join(sacrebleu_signatures(result)),
    ]
    return "\n\n".join(filter(None, parts))


def _what_was_found(result: Result) -> Iterator[str]:
    counts_by_title: dict[str, Mapping[str, int | None]] = {
        "Segments with a finding, which is a critical error": result.findings,
        "Segments with a hint, which is worth a look": result.hints,
        "FI translations, by their likely cause": result.kinds,
    }
    for title, counts in counts_by_title.items():
        present = [f"{kind} {count}" for kind, count in counts.items() if count]
        if present:
            yield f"{title}: {', '.join(present)}."
    clear = [kind for kind, count in result.findings.items() if count == 0]
    if clear:
        yield f"These checks have no finding: {', '.join(clear)}."
    if is_disfluent(result):
        yield "Much of this output is disfluent. FI counts only fluent output, so it hides errors."


def _how_it_was_read(result: Result) -> Iterator[str]:
    if result.schemes:
        yield f"The output was read as {' + '.join(result.schemes)}, and scored as plain text."
    if result.empty_references:
        lines = counted(result.empty_references, "line")
        yield f"The scores leave out {lines} with nothing in the reference."


def scoring_notes(result: Result) -> Iterator[str]:
    """Yield notes on error checks that were off or only gave hints, and on reset thresholds."""
    if checks_off_text(result):
        yield checks_off_note(result)
    if result.unfit_checks:
        yield f"These checks give only hints: {unfit_checks_text(result)}."
    if result.recalibrated:
        yield f"The thresholds for fluent and inadequate were {RECALIBRATED}."


def terms_table(result: Result, title: str = "terms most often missed") -> Table:
    """Tabulate the terms that the output most often fails to translate as it should."""
    rows = []
    for term in result.missed_terms:
        name = f"{term['source']} → {term['target']}".lstrip(" →")
        rows.append([name, str(term["missed"]), str(term["due"])])
    return Table([title, "times missed", "times expected"], rows)


def _terms_text(result: Result, system: str = "") -> list[str]:
    title = "terms most often missed"
    if system:
        title += f" by {printable(system)}"
    table = terms_table(result, title)
    return [str(table)] if table.rows else []


def unfit_checks_text(result: Result) -> str:
    """List the error checks that flag too many human references to be trusted on a test set."""
    return "; ".join(
        f"{kind} (it objects to {percent:.0f}% of your references, so it is unfit for this text)"
        for kind, percent in result.unfit_checks.items()
    )


def _language_tables(results: Mapping[str, Result]) -> list[str]:
    """One table for those of the results that mix languages, if any do."""
    by_name = {
        f"{system} {code}".strip(): in_language
        for system, result in results.items()
        for code, in_language in result.languages.items()
    }
    if not by_name:
        return []
    headers, rows = grid(list(by_name.values()), Prominence.HEADLINE)
    for row, result in zip(rows, by_name.values(), strict=True):
        row.insert(0, str(result.segments))
    return [named_rows(by_name, rows, ["language", "segments", *headers])]


def checks_off_text(result: Result) -> str:
    """List the kinds of error that were not looked for, each with the reason in brackets."""
    parts = [f"{kind} ({why})" for kind, why in result.checks_off.items()]
    for code, in_language in result.languages.items():
        for kind, why in in_language.checks_off.items():
            if kind not in result.checks_off:
                parts.append(f"{kind} in {code} ({why})")
    return "; ".join(parts)


def checks_off_note(result: Result) -> str:
    """Say in a sentence which kinds of error were not looked for. It is empty if all were."""
    kinds = checks_off_text(result)
    return f"These kinds of error are not looked for: {kinds}." if kinds else ""


def checkpoint_table(results: Mapping[int, Result]) -> str:
    """Write a table with the main figures of each checkpoint, and their meanings under it."""
    headers, rows = grid(list(results.values()), Prominence.SUMMARY)
    table = named_rows(results, rows, ["checkpoint", *headers])
    return f"{table}\n\n{legend(figures_in(list(results.values()), Prominence.SUMMARY))}"


def comparison_table(systems: Sequence[System]) -> str:
    """Format the systems' scores side by side, with significance tests against the first system."""
    results = [system.result for system in systems]
    headers, rows = grid(results, Prominence.SUMMARY)
    notes = [
        f"{printable(system.name)} was read as {' + '.join(system.result.schemes)}, and scored as "
        "plain text."
        for system in systems
        if system.result.schemes
    ]
    parts = [
        named_rows((system.name for system in systems), rows, ["system", *headers]),
        legend(figures_in(results, Prominence.SUMMARY)),
        _paired_tests(systems),
        *_language_tables({system.name: system.result for system in systems}),
        *_terms_text(results[-1], systems[-1].name),
        "\n".join([*notes, *scoring_notes(results[0]), ONLY_WHAT_CHECKS_SEE]),
        "\n".join(sacrebleu_signatures(results[0])),
    ]
    return "\n\n".join(filter(None, parts))


def _paired_tests(systems: Sequence[System]) -> str:
    rows = []
    for system in systems:
        for label in error_rates():
            change = comparison_of(system).changes.get(label.name)
            if change:
                counts = [str(change.fixed), str(change.broken), p_value(change.p_value)]
                rows.append([system.name, label.title, f"{change.points:+.1f}", *counts])
    if not rows:
        return ""
    headers = ["compared with the first", "error rate", "change in points"]
    headers += ["segments fixed", "segments broken", "paired test"]
    return f"{Table(headers, rows)}\n{FIXED_AND_BROKEN}"


def sacrebleu_signatures(result: Result) -> list[str]:
    """Give the lines that let anyone reproduce a result's BLEU and chrF, if it has those."""
    signatures = {"BLEU": result.bleu_signature, "chrF": result.chrf_signature}
    return [
        f"sacreBLEU's signature for {name}: {signature}"
        for name, signature in signatures.items()
        if signature
    ]


def selection_text(selection: Selection) -> str:
    """Format the report of `fluinad select`: which checkpoint to use, why, and its weights."""
    reasons = "\n".join([f"{selection.advice}.", *selection.explanation])
    named = [
        figure
        for figure in figures_in([selection.result], Prominence.SUMMARY)
        if figure.title.removesuffix(" %") in reasons
    ]
    weights = [
        f"The weights of checkpoint {checkpoint} are in {printable(str(path))}"
        if path
        else f"Checkpoint {checkpoint} has no weights in this folder."
        for checkpoint, path in selection.top.items()
    ]
    parts = [reasons, legend(named), "\n".join(weights)]
    if selection.next_step:
        parts.append(printable(f"Next step: {selection.next_step}"))
    return "\n\n".join(filter(None, parts))
