import logging

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.options import declared, test_set
from fluinad_monitor.storage import pretty_json

log = logging.getLogger(__name__)


@click.command("compare")
@click.argument("hyps", nargs=-1, required=True, metavar="HYP...")
@test_set
@declared(fluinad.SelectPolicy, "rate")
@click.option("-o", "--output", metavar="FILE.html", help="Also write a report.")
def command(
    hyps: tuple[str, ...],
    profile: str,
    ref: tuple[str, ...],
    src: str | None,
    scheme: str | None,
    form: str,
    device: str | None,
    rate: str | None,
    output: str | None,
) -> None:
    """Compare several systems' outputs on one test set, each against the first."""
    from fluinad_monitor.outputs.tables import comparison_table

    loaded = fluinad.Profile.load(profile, device=device or "cpu")
    systems = fluinad.compare(loaded, hyps, ref=ref, src=src, rate=rate or "fi", scheme=scheme)
    shared = set.intersection(*(set(system.result.warnings) for system in systems))
    named = (w if w in shared else f"{s.name}: {w}" for s in systems for w in s.result.warnings)
    for warning in dict.fromkeys(named):
        log.warning(warning)
    if output:
        fluinad.comparison_report(systems, output)
    if form == "json":
        print(pretty_json({"systems": [system.to_dict() for system in systems]}))
    else:
        print(comparison_table(systems))
