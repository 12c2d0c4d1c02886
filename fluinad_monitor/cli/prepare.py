"""The command `fluinad prepare`."""

from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.options import declared, given, language_pair, model_options, output_format
from fluinad_monitor.storage import pretty_json


@click.command("prepare")
@click.option(
    "--source",
    metavar="FILE",
    help="The new domain's source text, or a TMX, XLIFF, PO, JSON Lines or table file with both "
    "sides.",
)
@click.option("--target", metavar="FILE", help="The translations of --source, line by line.")
@click.option(
    "--parent",
    metavar="MODEL",
    help="The model that you will start from: a Sockeye, Marian or Hugging Face folder, or a name "
    "on the Hugging Face hub.",
)
@click.option(
    "-o", "--output", required=True, metavar="DIR", help="The folder to write the training text to."
)
@click.option(
    "--old-source",
    metavar="FILE",
    help="Source text of the domain that the model must not forget. By default it is the text "
    "that a Sockeye or Marian parent was trained on.",
)
@click.option(
    "--old-target",
    metavar="FILE",
    help="The translations of --old-source. Without them, the parent translates it.",
)
@click.option(
    "--old-share",
    type=float,
    metavar="X",
    help="The share of the training pairs that are of the old domain, from 0 to 0.9. By default "
    "it is chosen for you.",
)
@click.option(
    "--dev",
    default=0,
    metavar="N",
    help="Number of pairs to set apart as the new domain's dev set, if you have none.",
)
@click.option(
    "--src",
    metavar="FILE",
    help="The sources of your dev set for the new domain. They are kept out of the training text.",
)
@click.option("--ref", metavar="FILE", help="The reference translations of --src.")
@declared(fluinad.TrainOptions, "dev_sets")
@click.option(
    "--source-factor",
    "source_factors",
    multiple=True,
    metavar="FILE",
    help="A file of Sockeye source factors for --source. Repeat the flag for each factor.",
)
@click.option(
    "--old-source-factor",
    "old_source_factors",
    multiple=True,
    metavar="FILE",
    help="A file of Sockeye source factors for --old-source. Repeat the flag for each factor.",
)
@click.option(
    "--jobs",
    default=1,
    metavar="N",
    show_default=True,
    help="Number of processes that clean and harden. -1 uses every core.",
)
@model_options
@declared(fluinad.FitOptions, "encoder", "seed")
@declared(fluinad.TrainOptions, "device")
@output_format()
@language_pair
def command(form: str, **values: Any) -> None:
    """Write the training text that adapts a model without its forgetting.

    It cleans your text, mixes the model's old domain back in, and gives a Hugging Face model any
    characters that it lacks. It ends with the command that trains. Your files are never changed.
    """
    from fluinad_monitor.data.prepared import prepared_text

    values["dev_sets"] = given(fluinad.TrainOptions, values).get("dev_sets", ())
    values["seed"] = given(fluinad.FitOptions, values).get("seed", 1)
    done = fluinad.prepare(**values)
    print(pretty_json(done.to_dict()) if form == "json" else prepared_text(done))
