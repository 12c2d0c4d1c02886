"""Results as text for a terminal."""

from collections.abc import Mapping, Sequence

from tabulate import tabulate

from fluinad_monitor.policies.explanation import p_value
from fluinad_monitor.policies.guards import is_fluent
from fluinad_monitor.policies.selection import Selection
from fluinad_monitor.scoring.comparison import System
from fluinad_monitor.scoring.result import Result

COLUMNS = ("FI %", "95% interval", "fluent %", "inadequate %", "BLEU", "AM-FM")


def _number(value: float | None, digits: int = 1) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def cells(result: Result) -> list[str]:
    """A result under COLUMNS."""
    rates = result.fluent_percent, result.inadequate_percent, result.bleu
    interval = f"{result.fi_low:.1f} to {result.fi_high:.1f}"
    amfm = _number(result.means.get("amfm"), 3)
    return [_number(result.fi_percent), interval, *map(_number, rates), amfm]


def _table(rows: Sequence[Sequence[object]], headers: Sequence[str]) -> str:
    alignment = ["left"] + ["right"] * (len(headers) - 1)
    return tabulate(rows, headers, disable_numparse=True, colalign=alignment)


def result_table(result: Result) -> str:
    fi = f"{result.fi_percent:.1f}  (95% interval {result.fi_low:.1f} to {result.fi_high:.1f})"
    means = {"BVSS": "bvss", "mAM": "mam", "xAM": "xam", "FM": "fm", "AM-FM": "amfm"}
    rows = {
        "Segments": str(result.segments),
        "Left out as empty": str(result.empty_references or ""),
        "Fluently inadequate %": fi,
        "Caution": "" if is_fluent(result) else "much of this is disfluent, so FI hides errors",
        "Their kinds": ", ".join(f"{count} {kind}" for kind, count in result.kinds.items()),
        "Fluent %": _number(result.fluent_percent),
        "Inadequate %": _number(result.inadequate_percent),
        "Looping %": _number(result.looping_percent),
        "References fluent %": _number(result.reference_fluent_percent),
        "BLEU": _number(result.bleu),
        "chrF++": _number(result.chrf),
        **{label: _number(result.means.get(name), 3) for label, name in means.items()},
        "Signature": result.signature,
    }
    return tabulate(
        [row for row in rows.items() if row[1]], tablefmt="plain", disable_numparse=True
    )


def checkpoint_table(results: Mapping[int, Result]) -> str:
    return _table([[n, *cells(result)] for n, result in results.items()], ["checkpoint", *COLUMNS])


def comparison_table(systems: Sequence[System]) -> str:
    rows = []
    for system in systems:
        change = system.against_first
        test = [change.fixed, change.broken, p_value(change)] if change else ["", "", ""]
        rows.append([system.name, *cells(system.result), *test])
    table = _table(rows, ["system", *COLUMNS, "fixed", "broken", "against the first"])
    return f"{table}\n\n{systems[0].result.signature}"


def selection_text(selection: Selection) -> str:
    weights = [
        f"checkpoint {checkpoint}: {path or 'no weights in this folder'}"
        for checkpoint, path in selection.top.items()
    ]
    return "\n".join([*selection.explanation, "", *weights])
