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


@click.command(
    "compare",
    cls=TakesModels,
    example="fluinad compare old.en new.en --ref test.en --src test.de -o comparison.html",
    usual="--ref --src --pair --output --fail-if-worse --profile --glossary --judge --format",
)
@click.argument("hyps", nargs=-1, required=True, metavar="SYSTEM...", type=click.UNPROCESSED)
@click.option(
    "--profile",
    metavar="DIR",
    help="A folder from `fluinad fit`, which is needed to find FI: translations that read well "
    "but are unrelated to their reference. By default it is the profile of the first "
    "monitored run among the systems, if there is one.",
)
@test_set
@declared(fluinad.TrainOptions, "recalibrate")
@click.option(
    "--rate",
    metavar="[fi|critical]",
    help="The error rate that the report and the JSON key `against_first` are about. The verdict "
    "tests both rates. [default: fi]",
)
@click.option(
    "--fail-if-worse",
    is_flag=True,
    help="For a CI job: exit with status 1 if any system is worse than the first in some way, "
    "and with status 2 if one cannot be judged.",
)
@click.option(
    "-o",
    "--output",
    metavar="FILE.html",
    help="Also write the comparison as an HTML report, with the sentences side by side.",
)
@click.option(
    "--probes",
    default=50,
    metavar="N",
    show_default=True,
    help="Number of probes of each kind to translate, if the first system is a model. Probes are "
    "sentences that are edited to provoke errors. 0 skips them.",
)
@click.option(
    "--checkpoint",
    type=int,
    metavar="N",
    help="The checkpoint to take from the last monitored run among the systems. By default that "
    "run stands for its release, or else its best checkpoint.",
)
@declared(
    fluinad.TrainOptions,
    segment="A shell command that cuts plain text into a model's subwords, such as 'subword-nmt "
    "apply-bpe -c codes'. Give it for a model that takes subwords. It cuts the probes, "
    "and --src if that is plain text.",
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
    """Say whether each of several systems is better or worse than the first, on one test set.

    Each SYSTEM is a file of translations, or a model that then translates --src: a model folder, or
    a name on the Hugging Face hub. Give the system that you use today first. The folder of a
    monitored run stands for its release, or else for its best checkpoint, as `fluinad select` names
    it.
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
        print(
            pretty_json({"systems": [system.to_dict() for system in systems], **verdict, **ending})
        )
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
