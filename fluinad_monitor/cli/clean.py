"""The command `fluinad clean`."""

from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.options import declared, given, output_format
from fluinad_monitor.errors import printable
from fluinad_monitor.storage import pretty_json


@click.command("clean")
@click.option("--source", required=True, metavar="FILE", help="The source side of a corpus.")
@click.option("--target", required=True, metavar="FILE", help="Its target side.")
@click.option("-o", "--output", required=True, metavar="DIR", help="The folder to write to.")
@click.option("--jobs", default=1, metavar="N", show_default=True, help="Processes; -1 for all.")
@declared(fluinad.FitOptions, "encoder", "scheme", "seed")
@declared(fluinad.TrainOptions, "device")
@output_format()
def command(source: str, target: str, output: str, jobs: int, form: str, **values: Any) -> None:
    """Write a corpus again without its misaligned, untranslated and empty pairs."""
    more = given(fluinad.FitOptions, values) | given(fluinad.TrainOptions, values)
    done = fluinad.clean(source, target, output, jobs=jobs, **more)
    if form == "json":
        print(pretty_json(done.to_dict()))
        return
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in done.reasons.items())
    print(printable(f"kept {done.kept:,} pairs: {done.source}, {done.target}"))
    print(printable(f"removed {reasons or 'none'}: {done.removed_file}"))
