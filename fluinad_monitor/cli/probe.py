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


@click.command(
    "probe",
    cls=TakesModels,
    example="fluinad probe medical/model",
    usual="--src --ref --count --segment --format",
)
@click.argument("models", nargs=-1, metavar="MODEL...", type=click.UNPROCESSED)
@click.option(
    "--src",
    metavar="FILE",
    help="The source sentences to edit into probes. By default they are the dev set of a "
    "monitored run among the models.",
)
@click.option("--ref", metavar="FILE", help="The reference translations of --src.")
@click.option(
    "--count",
    default=100,
    metavar="N",
    show_default=True,
    help="Number of probes of each kind to translate.",
)
@click.option(
    "--seed",
    default=1,
    metavar="N",
    show_default=True,
    help="The seed for the random edits. The same seed gives the same probes.",
)
@click.option(
    "--profile",
    metavar="DIR",
    help="A folder from `fluinad fit`, which tells the failures that read well, and so would "
    "mislead a reader. By default it is the profile of the first monitored run among the "
    "models.",
)
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    help="Test no model, but write --src and --ref to this folder with probes added at the end, "
    "for Marian or another trainer to validate on.",
)
@click.option(
    "--checkpoint",
    type=int,
    metavar="N",
    help="The checkpoint to take from the last monitored run among the models. By default that "
    "run stands for its release, or else its best checkpoint.",
)
@declared(fluinad.TrainOptions, "segment")
@model_options
@declared(fluinad.TrainOptions, "device")
@output_format()
@language_pair
def command(
    models: list[str | fluinad.Command], form: str, output: str | None, **values: Any
) -> None:
    """Test a model on hard input, such as two sentences on one line.

    Each test is a probe: an edited dev sentence. The edit shows what its translation must contain,
    so a failure is almost surely an error.

    Each MODEL is a model folder, or a name on the Hugging Face hub. The folder of a monitored run
    stands for its release, or else for its best checkpoint, as `fluinad select` names it. Several
    models are each compared with the first.
    """
    from fluinad_monitor.outputs.probes import probes_text

    if output:
        if models or values["checkpoint"] is not None or not values["src"]:
            raise FluinadError(
                "-o only adds probes to a dev set, so it takes --src and --ref, and no model"
            )
        arguments = {name: values[name] for name in ("src", "ref", "segment", "count", "seed")}
        paths = fluinad.write_probes(output=output, src_factors=values["src_factors"], **arguments)
        both = " and ".join(map(str, paths))
        text = printable(f"Have your trainer validate on {both}: the dev set, with probes.")
        print(pretty_json({"files": list(map(str, paths))}) if form == "json" else text)
        return
    results = fluinad.probe(models, **values)
    if form != "json":
        print(probes_text(results))
    elif len(results) == 1:
        print(pretty_json(results[0].to_dict()))
    else:
        step = {"next_step": results[-1].next_step, "next_command": results[-1].next_command}
        print(pretty_json({"systems": [result.to_dict() for result in results], **step}))
