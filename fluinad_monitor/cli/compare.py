import logging
from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.options import declared, test_set
from fluinad_monitor.storage import pretty_json

log = logging.getLogger(__name__)


@click.command("compare")
@click.argument("hyps", nargs=-1, required=True, metavar="HYP...")
@click.option("--profile", metavar="DIR", help="By default, that of the first monitored folder.")
@test_set
@declared(fluinad.SelectPolicy, "rate")
@click.option("--fail-if-worse", is_flag=True, help="Exit 1 if any is worse than the first.")
@click.option("-o", "--output", metavar="FILE.html", help="Also write a report.")
@click.option(
    "--src-factor",
    "src_factors",
    multiple=True,
    metavar="FILE",
    help="A model folder's source factor; repeatable.",
)
@declared(fluinad.TrainOptions, "python")
def command(
    hyps: tuple[str, ...],
    profile: str | None,
    form: str,
    device: str | None,
    rate: str | None,
    fail_if_worse: bool,
    output: str | None,
    **values: Any,
) -> None:
    """Compare several systems on one test set, each against the first.

    Each HYP is a file of translations, or a model folder to translate --src with.
    """
    from fluinad_monitor.actions.compare import profile_among
    from fluinad_monitor.outputs.accounts import gate_text
    from fluinad_monitor.outputs.tables import comparison_table

    loaded = fluinad.Profile.load(profile or profile_among(hyps), device=device or "cpu")
    systems = fluinad.compare(loaded, hyps, rate=rate or "fi", **values)
    gate = fluinad.gate(systems) if fail_if_worse else None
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
        print(comparison_table(systems), *([gate_text(gate)] if gate else []), sep="\n\n")
    if gate and not gate.passed:
        raise click.exceptions.Exit(1)
