"""The command `fluinad score`."""

import logging
from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.options import declared, language_pair, test_set, with_own_judge
from fluinad_monitor.storage import pretty_json

log = logging.getLogger(__name__)


@click.command("score")
@click.option("--hyp", required=True, metavar="FILE", help="The system's output.")
@click.option(
    "--profile", metavar="DIR", help="What `fluinad fit` built; without one there is no FI."
)
@test_set
@declared(fluinad.TrainOptions, "recalibrate")
@click.option("--segments", metavar="FILE.jsonl", help="Write each segment's scores here.")
@click.option("--jobs", default=1, metavar="N", show_default=True, help="Processes; -1 for all.")
@language_pair
def command(hyp: str, profile: str | None, form: str, device: str | None, **values: Any) -> None:
    """Score any system's output file."""
    from fluinad_monitor.outputs.tables import result_table

    result = fluinad.score(profile, hyp, device=device or "cpu", **with_own_judge(values))
    for warning in result.warnings:
        log.warning(warning)
    print(pretty_json(result.to_dict()) if form == "json" else result_table(result))
