"""The results of probes and of hardening, as tables and text."""

from collections.abc import Sequence
from dataclasses import asdict

from fluinad_monitor.errors import printable
from fluinad_monitor.evaluation.probing import Probed, ProbeRate
from fluinad_monitor.evaluation.significance import p_value
from fluinad_monitor.evaluation.system import System
from fluinad_monitor.formats import Stored
from fluinad_monitor.outputs.tables import Table, labelled
from fluinad_monitor.probes import KINDS

_FAILURES_TO_PRINT = 6
_UNKNOWN_TO_PRINT = 12


def rate_table(probed: Probed) -> Table:
    headers = ["probe", "failed", "%", "95% interval"]
    rows = [
        [kind, _of(rate), f"{rate.percent:.1f}", _interval(rate)]
        for kind, rate in probed.kinds.items()
    ]
    if any(rate.fluent is not None for rate in probed.kinds.values()):
        headers.append("read well")
        for row, rate in zip(rows, probed.kinds.values(), strict=True):
            row.append(str(rate.fluent))
    return Table(headers, rows)


def side_by_side(models: Sequence[tuple[str, Probed]]) -> Table:
    def cell(probed: Probed, kind: str) -> str:
        rate = probed.kinds.get(kind)
        return (
            f"{_of(rate)}: {rate.percent:.0f}% ({rate.low:.0f} to {rate.high:.0f})"
            if rate
            else "off"
        )

    kinds = [kind.name for kind in KINDS if any(kind.name in one.kinds for _, one in models)]
    rows = [[kind, *(cell(probed, kind) for _, probed in models)] for kind in kinds]
    return Table(["probes that failed", *(printable(name) for name, _ in models)], rows)


def _of(rate: ProbeRate) -> str:
    return f"{rate.failed} of {rate.probes}"


def _interval(rate: ProbeRate) -> str:
    return f"{rate.low:.1f} to {rate.high:.1f}"


def probes_off_text(probed: Probed) -> str:
    """Kinds with one reason share it."""
    kinds = {why: [k for k in probed.off if probed.off[k] == why] for why in probed.off.values()}
    return "; ".join(f"{', '.join(names)} ({why})" for why, names in kinds.items())


def vocabulary_text(probed: Probed) -> str:
    kinds = [f"{rate.vocabulary} {kind}" for kind, rate in probed.kinds.items() if rate.vocabulary]
    unknown = sorted(
        {one for rate in probed.kinds.values() for one in rate.unknown}, key=lambda u: (len(u), u)
    )
    named = " ".join(unknown[:_UNKNOWN_TO_PRINT])
    if len(unknown) > _UNKNOWN_TO_PRINT:
        named += " …"
    text = f"More data cannot cure {', '.join(kinds)}: the model's vocabulary lacks {named}"
    return printable(text) if kinds else ""


def failure_lines(failure: Stored) -> list[str]:
    title = printable(f"  {failure['kind']}, {failure['edit']}: {failure['fault']}")
    sides = ("source", "before", "output") if failure["before"] else ("source", "output")
    return [title, *(labelled(side, failure[side]) for side in sides)]


def comparison_text(models: Sequence[Probed]) -> list[str]:
    """The rates, and for several models the paired tests."""
    table = (
        rate_table(models[0]) if len(models) == 1 else side_by_side([(m.name, m) for m in models])
    )
    tests = [
        [one.name, kind, str(change.fixed), str(change.broken), p_value(change.p_value)]
        for one in models
        for kind, change in one.against_first.items()
        if change.fixed or change.broken
    ]
    tables = table, Table(["against the first", "probe", "fixed", "broken", "paired test"], tests)
    notes = [f"Probes that are off: {probes_off_text(one)}" for one in models[-1:] if one.off]
    return [
        *(str(one) for one in tables if one.rows),
        *notes,
        *filter(None, [vocabulary_text(models[-1])]),
    ]


def weights_lines(models: Sequence[Probed | System]) -> list[str]:
    """For each monitored run among the models, a sentence on which weights it stood for."""
    return [printable(f"{one.name} stands for {one.weights}.") for one in models if one.weights]


def probes_text(models: Sequence[Probed]) -> str:
    """The failures that are shown, and the next step, are the last model's."""
    last = models[-1]
    failed = sum(rate.failed for rate in last.kinds.values())
    counted = sum(rate.probes for rate in last.kinds.values())
    lead = f"{last.name} fails {failed} of {counted} probes." if counted else "No probe counts."
    parts = ["\n".join([printable(lead), *weights_lines(models)]), *comparison_text(models)]
    failures = last.failures[:_FAILURES_TO_PRINT]
    if failures:
        lines = (line for failure in failures for line in failure_lines(asdict(failure)))
        parts.append("\n".join(["The plainest failures (`before` is without the edit):", *lines]))
    if last.next_step:
        parts.append(printable(f"Next step: {last.next_step}"))
    return "\n\n".join(parts)
