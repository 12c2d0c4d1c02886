"""The command `fluinad compare`."""

import logging
from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.options import (
    TakesModels,
    declared,
    language_pair,
    model_options,
    test_set,
    with_own_judge,
)
from fluinad_monitor.storage import pretty_json

log = logging.getLogger(__name__)


@click.command("compare", cls=TakesModels)
@click.argument("hyps", nargs=-1, required=True, metavar="HYP...", type=click.UNPROCESSED)
@click.option(
    "--profile", metavar="DIR", help="By default, that of the first monitored folder, if any."
)
@test_set
@declared(fluinad.TrainOptions, "recalibrate")
@declared(fluinad.SelectPolicy, "rate")
@click.option(
    "--fail-if-worse",
    is_flag=True,
    help="Exit 1 if a candidate is worse or mixed, and 2 if one cannot be judged.",
)
@click.option("-o", "--output", metavar="FILE.html", help="Also write a report.")
@click.option(
    "--probes",
    default=50,
    metavar="N",
    show_default=True,
    help="Of each kind, for models; 0 for none.",
)
@model_options
@language_pair
def command(
    hyps: tuple[str | fluinad.Command, ...],
    profile: str | None,
    form: str,
    rate: str | None,
    fail_if_worse: bool,
    output: str | None,
    **values: Any,
) -> None:
    """Compare several systems on one test set, each against the first.

    Each HYP is a file of translations, or something to translate --src with: a model folder, or a
    model's name on the Hugging Face hub. A --command counts as a HYP where it stands.
    """
    from fluinad_monitor.outputs.page.report import check_report_file
    from fluinad_monitor.outputs.probes import comparison_text
    from fluinad_monitor.outputs.summaries import after_comparing, gate_text, verdicts_text
    from fluinad_monitor.outputs.tables import comparison_table

    if output:
        check_report_file(output)
    systems = fluinad.compare(profile, hyps, rate=rate or "fi", **with_own_judge(values))
    gate = fluinad.gate(systems) if fail_if_worse or systems[1:] else None
    shared = set.intersection(*(set(system.result.warnings) for system in systems))
    named = (w if w in shared else f"{s.name}: {w}" for s in systems for w in s.result.warnings)
    for warning in dict.fromkeys(named):
        log.warning(warning)
    if output:
        fluinad.comparison_report(systems, output)
    if form == "json":
        verdict = {"gate": gate.to_dict()} if gate else {}
        print(pretty_json({"systems": [system.to_dict() for system in systems], **verdict}))
    else:
        probed = [system.probes for system in systems if system.probes]
        parts = [comparison_table(systems), *(comparison_text(probed) if probed else [])]
        if gate:
            ending = gate_text(gate) if fail_if_worse else after_comparing(gate, output)
            parts = [verdicts_text(gate), *parts, ending]
        print(*parts, sep="\n\n")
    if fail_if_worse and gate and gate.undecided:
        name, cause = next(iter(gate.undecided.items()))
        raise fluinad.FluinadError(f"{name} cannot be judged: {cause}")
    if fail_if_worse and gate and not gate.passed:
        raise click.exceptions.Exit(1)
