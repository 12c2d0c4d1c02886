"""The command `fluinad harden`."""

from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.options import declared, language_pair, model_options, output_format
from fluinad_monitor.errors import printable
from fluinad_monitor.storage import pretty_json


@click.command("harden")
@click.option(
    "--source",
    metavar="FILE",
    help="The corpus's source side, or a TMX, XLIFF, PO, JSON Lines or table file with both sides.",
)
@click.option("--target", metavar="FILE", help="The corpus's target side.")
@click.option("-o", "--output", required=True, metavar="DIR", help="The folder to write to.")
@click.option(
    "--for",
    "model",
    metavar="MODEL",
    help="Probe this model, and add only the kinds of pair that it fails.",
)
@click.option(
    "--checkpoint",
    type=int,
    metavar="N",
    help="The checkpoint of the --for run to probe; by default its recommended model.",
)
@click.option(
    "--src",
    metavar="FILE",
    help="The dev set's sources. No new pair is made from them, and --for probes with them.",
)
@click.option("--ref", metavar="FILE", help="The dev set's references.")
@click.option(
    "--share",
    default=0.3,
    metavar="X",
    show_default=True,
    help="Number of new pairs for each pair of the corpus.",
)
@click.option(
    "--seed", default=1, metavar="N", show_default=True, help="Seed for the random edits."
)
@click.option(
    "--jobs",
    default=1,
    metavar="N",
    show_default=True,
    help="Number of processes. -1 uses every core.",
)
@click.option(
    "--source-factor",
    "source_factors",
    multiple=True,
    metavar="FILE",
    help="A file of the corpus's source factors. Repeat it for each factor.",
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
    if done.weights:
        print(printable(f"probed {done.weights} of {values['model']}"))
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in done.kinds.items())
    print(f"added {done.added:,} pairs to {done.pairs:,}{kinds and ': '}{kinds}")
    if done.in_dev_set:
        print(f"pairs left out because the folder's dev set has their sources: {done.in_dev_set:,}")
    if done.line_breaks:
        print(f"line breaks inside segments that became spaces: {done.line_breaks:,}")
    for why in dict.fromkeys(done.off.values()):
        print(printable(f"no {', '.join(k for k in done.off if done.off[k] == why)}: {why}"))
    print(printable(f"Next step: {done.next_step}"))
