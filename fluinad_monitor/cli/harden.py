"""The command `fluinad harden`."""

from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.options import declared, language_pair, model_options, output_format
from fluinad_monitor.errors import printable
from fluinad_monitor.storage import pretty_json


@click.command("harden")
@click.option(
    "--source", metavar="FILE", help="A corpus's source side, or a TMX, XLIFF or table file."
)
@click.option("--target", metavar="FILE", help="Its target side.")
@click.option("-o", "--output", required=True, metavar="DIR", help="The folder to write to.")
@click.option("--for", "model", metavar="MODEL", help="Add only the kinds that this model fails.")
@click.option("--src", metavar="FILE", help="The dev set, to keep out and to probe with.")
@click.option("--ref", metavar="FILE", help="Its references.")
@click.option(
    "--share", default=0.3, metavar="X", show_default=True, help="New pairs for each pair."
)
@click.option("--seed", default=1, metavar="N", show_default=True, help="For the edits.")
@click.option("--jobs", default=1, metavar="N", show_default=True, help="Processes; -1 for all.")
@click.option(
    "--source-factor",
    "source_factors",
    multiple=True,
    metavar="FILE",
    help="The corpus's; repeatable.",
)
@model_options
@declared(fluinad.TrainOptions, "device")
@output_format()
@language_pair
def command(form: str, **values: Any) -> None:
    """Write a corpus again, with pairs mixed in that train the probes' failures away."""
    done = fluinad.harden(**values)
    if form == "json":
        print(pretty_json(done.to_dict()))
        return
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in done.kinds.items())
    print(f"added {done.added:,} pairs to {done.pairs:,}{kinds and ': '}{kinds}")
    for why in dict.fromkeys(done.off.values()):
        print(printable(f"no {', '.join(k for k in done.off if done.off[k] == why)}: {why}"))
    print(printable(f"Next step: train on {done.source} and {done.target}, and probe again."))
