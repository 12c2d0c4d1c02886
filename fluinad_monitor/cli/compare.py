"""The command `fluinad compare`."""

import logging
from collections.abc import Sequence
from dataclasses import replace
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
@click.option(
    "--rate",
    metavar="[fi|critical]",
    help="The error rate that `against_first` and the report are about.  [default: fi]",
)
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
    help="Number of probes of each kind that each model translates. 0 skips them.",
)
@click.option(
    "--checkpoint",
    type=int,
    metavar="N",
    help="The checkpoint of the last run to compare; by default its recommended model.",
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
    model's name on the Hugging Face hub. A monitored run stands for its release, or else for what
    `select` recommends. A --command counts as a HYP where it stands.
    """
    from fluinad_monitor.reporting.page.report import check_report_file
    from fluinad_monitor.reporting.summaries import after_comparing, comparison_summary

    if output:
        check_report_file(output)
    systems = fluinad.compare(profile, hyps, rate=rate or "fi", **with_own_judge(values))
    step = after_comparing(systems, output)
    gate = None
    if fail_if_worse or len(systems) > 1:
        gate = replace(fluinad.gate(systems), next_step=step.advice, next_command=step.command)
    _warn(systems)
    if output:
        fluinad.comparison_report(systems, output)
    if form == "json":
        verdict = {"gate": gate.to_dict()} if gate else {}
        ending = {"next_step": step.advice, "next_command": step.command}
        print(pretty_json({"systems": [one.to_dict() for one in systems], **verdict, **ending}))
    else:
        print(comparison_summary(systems, gate, step, is_gate=fail_if_worse))
    if fail_if_worse and gate:
        _exit_unless_passed(gate)


def _warn(systems: Sequence["fluinad.System"]) -> None:
    """A warning that every system has is given once, and any other under its system's name."""
    shared = set.intersection(*(set(system.result.warnings) for system in systems))
    lines = (
        warning if warning in shared else f"{system.name}: {warning}"
        for system in systems
        for warning in system.result.warnings
    )
    for line in dict.fromkeys(lines):
        log.warning(line)


def _exit_unless_passed(gate: "fluinad.Gate") -> None:
    if gate.undecided:
        name, cause = next(iter(gate.undecided.items()))
        raise fluinad.FluinadError(f"{name} cannot be judged: {cause}")
    if not gate.passed:
        raise click.exceptions.Exit(1)
