"""The command `fluinad probe`."""

from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.options import (
    TakesModels,
    declared,
    language_pair,
    model_options,
    output_format,
)
from fluinad_monitor.errors import FluinadError, printable
from fluinad_monitor.storage import pretty_json


@click.command("probe", cls=TakesModels)
@click.argument("models", nargs=-1, metavar="MODEL...", type=click.UNPROCESSED)
@click.option("--src", metavar="FILE", help="Sentences to edit; by default the run's dev set.")
@click.option("--ref", metavar="FILE", help="Their translations.")
@click.option(
    "--count", default=100, metavar="N", show_default=True, help="Number of probes of each kind."
)
@click.option("--seed", default=1, metavar="N", show_default=True, help="Seed for the edits.")
@click.option(
    "--profile", metavar="DIR", help="Tells which failures read well; by default the first run's."
)
@click.option("-o", "--output", metavar="DIR", help="Only write the dev set with probes appended.")
@click.option(
    "--checkpoint",
    type=int,
    metavar="N",
    help="The checkpoint of the last run to probe; by default its recommended model.",
)
@model_options
@declared(fluinad.TrainOptions, "device")
@output_format()
@language_pair
def command(
    models: list[str | fluinad.Command], form: str, output: str | None, **values: Any
) -> None:
    """Provoke errors that are certain, with edited dev sentences.

    Each MODEL is a model folder or a name on the Hugging Face hub. A monitored run stands for its
    release, or else for what `select` recommends. Several are compared with the first, probe by
    probe.
    """
    from fluinad_monitor.outputs.probes import probes_text

    if output:
        if models or values["checkpoint"] is not None or not values["src"]:
            raise FluinadError("-o takes --src and --ref, and no model")
        own = {name: values[name] for name in ("src", "ref", "segment", "count", "seed")}
        paths = fluinad.write_probes(output=output, src_factors=values["src_factors"], **own)
        text = printable(f"Have your trainer validate on {' and '.join(map(str, paths))}")
        print(pretty_json({"files": list(map(str, paths))}) if form == "json" else text)
        return
    found = fluinad.probe(models, **values)
    if form != "json":
        print(probes_text(found))
    elif len(found) == 1:
        print(pretty_json(found[0].to_dict()))
    else:
        step = {"next_step": found[-1].next_step, "next_command": found[-1].next_command}
        print(pretty_json({"systems": [one.to_dict() for one in found], **step}))
