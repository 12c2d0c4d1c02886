"""The command `fluinad prepare`."""

from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.help_page import ExplainedCommand
from fluinad_monitor.cli.options import (
    ENCODER_TO_CLEAN_WITH,
    declared,
    given,
    language_pair,
    model_options,
    output_format,
)
from fluinad_monitor.storage import pretty_json


@click.command(
    "prepare",
    cls=ExplainedCommand,
    example=r"""
        fluinad prepare --source medical.de --target medical.en --dev 500 \
          --parent general/model -o medical
    """,
    usual="--source --target --pair --parent --output --dev --src --ref --old-source --old-target "
    "--segment --format",
)
@click.option(
    "--source",
    metavar="FILE",
    help="The new domain's source text, or a TMX, XLIFF, PO, JSON Lines or table file with both "
    "sides.",
)
@click.option(
    "--target",
    metavar="FILE",
    help="The translations of --source, line by line, unless that file has both sides.",
)
@click.option(
    "--parent",
    metavar="MODEL",
    help="The model that you will start from: a Sockeye, Marian or Hugging Face folder, or a "
    "name on the Hugging Face hub. Without it, the text is not checked against a model.",
)
@click.option(
    "-o", "--output", required=True, metavar="DIR", help="The folder to write the training text to."
)
@click.option(
    "--old-source",
    metavar="FILE",
    help="Source text of the domain that the model must not forget. By default it is the text "
    "that a Sockeye or Marian parent was trained on, so give it for a Hugging Face model.",
)
@click.option(
    "--old-target",
    metavar="FILE",
    help="The translations of --old-source. Without them, the parent translates that text.",
)
@click.option(
    "--old-share",
    type=float,
    metavar="X",
    help="The share of the training pairs to take from the old domain, from 0 to 0.9. Raise it "
    "if the model still forgets. By default it is 0.15 to 0.25, and higher the more the two "
    "domains differ.",
)
@click.option(
    "--dev",
    default=0,
    metavar="N",
    help="Number of pairs to set apart as the new domain's dev set. Give it unless you have a "
    "dev set for --src and --ref. By default none are set apart.",
)
@click.option(
    "--src",
    metavar="FILE",
    help="The source text of your dev set for the new domain. Its sentences are kept out of the "
    "training text.",
)
@click.option("--ref", metavar="FILE", help="The reference translations of --src.")
@declared(
    fluinad.TrainOptions,
    dev_sets="A dev set of an old domain, on which training will measure forgetting. By default it "
    "is the dev set of a Sockeye or Marian parent. Repeat the flag for each set.",
)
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
@declared(
    fluinad.TrainOptions,
    segment="A shell command that cuts plain text into the parent's subwords, such as "
    "'subword-nmt apply-bpe -c codes'. Give it if your text is plain, and the parent "
    "takes subwords.",
)
@model_options
@declared(fluinad.FitOptions, "seed", encoder=ENCODER_TO_CLEAN_WITH)
@declared(fluinad.TrainOptions, "device")
@output_format()
@language_pair
def command(form: str, **values: Any) -> None:
    """Write the text to train on, so that a model learns your domain and keeps its old one.

    It cleans your text, and mixes in text of the domain that the model already knows, so that the
    model does not forget it. A Hugging Face model is copied, with any characters that its tokenizer
    lacks. Your own files are never changed. The last line says how to train.
    """
    from fluinad_monitor.data.prepared import prepared_text

    values["dev_sets"] = given(fluinad.TrainOptions, values).get("dev_sets", ())
    values["seed"] = given(fluinad.FitOptions, values).get("seed", 1)
    done = fluinad.prepare(**values)
    print(pretty_json(done.to_dict()) if form == "json" else prepared_text(done))
