"""The results of probes, as tables and text."""

from collections.abc import Sequence
from dataclasses import asdict

from fluinad_monitor.decisions.wording import WHAT_PROBES_ARE, counted, edit_in_words, listed
from fluinad_monitor.errors import printable
from fluinad_monitor.evaluation.probing import Probed, ProbeRate
from fluinad_monitor.evaluation.significance import p_value
from fluinad_monitor.evaluation.system import System
from fluinad_monitor.formats import Stored
from fluinad_monitor.outputs.tables import FIXED_AND_BROKEN, Table, labelled
from fluinad_monitor.probes import KINDS

_FAILURES_TO_PRINT = 6
_UNKNOWN_TO_PRINT = 12


def rate_table(probed: Probed) -> Table:
    """Tabulate how often one model fails each kind of probe."""
    headers = ["probe: a sentence with", "failed", "failed %", "95% interval"]
    rows = [
        [_kind_title(kind), _share(rate), f"{rate.percent:.1f}", _interval(rate)]
        for kind, rate in probed.kinds.items()
    ]
    if any(rate.fluent is not None for rate in probed.kinds.values()):
        headers.append("failures that read well")
        for row, rate in zip(rows, probed.kinds.values(), strict=True):
            row.append(str(rate.fluent))
    return Table(headers, rows)


def side_by_side(models: Sequence[tuple[str, Probed]]) -> Table:
    """Tabulate how often each of the named models fails each kind of probe."""

    def cell(probed: Probed, kind: str) -> str:
        rate = probed.kinds.get(kind)
        if not rate:
            return "not measured"
        return f"{_share(rate)}: {rate.percent:.0f}% ({rate.low:.0f} to {rate.high:.0f})"

    measured = {kind for _, probed in models for kind in probed.kinds}
    rows = [
        [_kind_title(kind.name), *(cell(probed, kind.name) for _, probed in models)]
        for kind in KINDS
        if kind.name in measured
    ]
    return Table(["failed probes (95% interval)", *(printable(name) for name, _ in models)], rows)


def _kind_title(kind: str) -> str:
    return f"{kind}: {edit_in_words(kind)}"


def _share(rate: ProbeRate) -> str:
    return f"{rate.failed} of {rate.probes}"


def _interval(rate: ProbeRate) -> str:
    return f"{rate.low:.1f} to {rate.high:.1f}"


def probes_off_text(probed: Probed) -> str:
    """List the kinds of probe that could not be measured, with the reasons in brackets."""
    kinds_by_reason: dict[str, list[str]] = {}
    for kind, why in probed.off.items():
        kinds_by_reason.setdefault(why, []).append(kind)
    return "; ".join(f"{', '.join(kinds)} ({why})" for why, kinds in kinds_by_reason.items())


def vocabulary_text(probed: Probed) -> str:
    """Say which probes fail because the model's vocabulary lacks a token. Empty if none does."""
    counts = [
        counted(rate.vocabulary, f"{kind} probe")
        for kind, rate in probed.kinds.items()
        if rate.vocabulary
    ]
    if not counts:
        return ""
    lacking = {token for rate in probed.kinds.values() for token in rate.unknown}
    shortest_first = sorted(lacking, key=lambda token: (len(token), token))
    named = " ".join(shortest_first[:_UNKNOWN_TO_PRINT])
    if len(lacking) > _UNKNOWN_TO_PRINT:
        named += " …"
    return printable(
        f"More data cannot cure the failures of {listed(counts)}, because the model's vocabulary "
        f"lacks {named}"
    )


def failure_lines(failure: Stored) -> list[str]:
    """Format a failed probe as lines: the edit, what went wrong, the source and the outputs."""
    title = printable(f"  {failure['kind']} probe ({failure['edit']}): {failure['fault']}")
    sides = ("source", "before", "output") if failure["before"] else ("source", "output")
    return [title, *(labelled(side, failure[side]) for side in sides)]


def comparison_text(models: Sequence[Probed]) -> list[str]:
    """Format the models' probe failure rates, and significance tests against the first model."""
    last = models[-1]
    if len(models) == 1:
        rates = rate_table(last)
    else:
        rates = side_by_side([(model.name, model) for model in models])
    parts = [f"{WHAT_PROBES_ARE}\n\n{rates}"] if rates.rows else []
    tests = [
        [model.name, kind, str(change.fixed), str(change.broken), p_value(change.p_value)]
        for model in models
        for kind, change in model.against_first.items()
        if change.fixed or change.broken
    ]
    if tests:
        headers = ["compared with the first", "probe", "fixed", "broken", "paired test"]
        parts.append(f"{Table(headers, tests)}\n{FIXED_AND_BROKEN}")
    if last.off:
        parts.append(f"These kinds of probe have no result: {probes_off_text(last)}.")
    if vocabulary_text(last):
        parts.append(vocabulary_text(last))
    return parts


def weights_lines(models: Sequence[Probed | System]) -> list[str]:
    """Say, for each model given as a training run, which of the run's weights were used."""
    return [
        printable(f"The run {model.name} stands for {model.weights}.")
        for model in models
        if model.weights
    ]


def probes_text(models: Sequence[Probed]) -> str:
    """Format the report of `fluinad probe`: each model's failure rates, and example failures.

    The examples and the next step are those of the last model.
    """
    last = models[-1]
    failed = sum(rate.failed for rate in last.kinds.values())
    total = sum(rate.probes for rate in last.kinds.values())
    lead = f"{last.name} fails {failed} of {total} probes."
    if not total:
        lead = f"No probe counts for {last.name}, so nothing was measured."
    parts = ["\n".join([printable(lead), *weights_lines(models)]), *comparison_text(models)]
    failures = last.failures[:_FAILURES_TO_PRINT]
    if failures:
        heading = "The clearest failures (`before` is the model's translation without the edit):"
        lines = (line for failure in failures for line in failure_lines(asdict(failure)))
        parts.append("\n".join([heading, *lines]))
    if last.next_step:
        parts.append(printable(f"Next step: {last.next_step}"))
    return "\n\n".join(parts)
