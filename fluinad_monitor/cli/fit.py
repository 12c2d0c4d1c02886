"""The command `fluinad fit`."""

import shlex
from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.config import config_file
from fluinad_monitor.cli.help_page import ExplainedCommand
from fluinad_monitor.cli.options import (
    declared,
    given,
    glossary_output,
    language_pair,
    output_format,
)
from fluinad_monitor.errors import printable
from fluinad_monitor.storage import pretty_json


@click.command(
    "fit",
    cls=ExplainedCommand,
    example="fluinad fit --source train.de --target train.en --held-out dev.en -o profile",
    usual="--source --target --pair --held-out --output --glossary --write-glossary --config "
    "--format",
)
@click.option("--target", metavar="FILE", help="The target side of the training text.")
@click.option(
    "--source",
    metavar="FILE",
    help="The source side of the training text, or a TMX, XLIFF, PO, JSON Lines or table file "
    "with both sides. With it, the profile learns terms, and can score translations that "
    "have no reference.",
)
@click.option(
    "--held-out",
    multiple=True,
    metavar="FILE",
    help="Reference translations from the domain that you will score, on which the thresholds "
    "are set. Repeat the flag for each file. By default, some lines of the training text "
    "are set apart for that.",
)
@click.option(
    "--held-out-source", metavar="FILE", help="The source text of the references in --held-out."
)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="PROFILE",
    help="The folder to write the profile to. Give it to other commands as --profile.",
)
@glossary_output
@output_format()
@config_file
@declared(fluinad.TrainOptions, "device")
@declared(fluinad.FitOptions)
@language_pair
def command(
    target: str | None, output: str, write_glossary: str | None, form: str, **values: Any
) -> None:
    """Learn from training text what good translations look like, and store that as a profile.

    A profile is a folder with the language model, the word vectors and the thresholds that find FI:
    translations that read well but are unrelated to their reference. A training run fits its own.
    Fit one yourself for `fluinad score` and `fluinad compare`, or to share between runs.
    """
    from fluinad_monitor.profile.glossary_file import check_glossary_file
    from fluinad_monitor.readers.bilingual import corpus

    if not (target or values["source"]):
        raise click.UsageError(
            "give the training text as --target, or as --source if one file has both sides"
        )
    if write_glossary:
        check_glossary_file(write_glossary)
    profile = fluinad.fit(
        target or corpus(values["source"], None)[1],
        output,
        **{name: values[name] for name in ("source", "held_out", "held_out_source")},
        **given(fluinad.TrainOptions, values),
        options=fluinad.FitOptions(**given(fluinad.FitOptions, values)),
    )
    if write_glossary:
        profile.write_glossary(write_glossary)
    if form == "json":
        print(pretty_json({"profile": output, "signature": profile.signature}))
        return
    flag = shlex.join(["--profile", output])
    print(printable(f"The profile is in {output}. Give `{flag}` to score, compare or train."))
    if write_glossary:
        print(printable(f"Its terms are in {write_glossary}, to edit and give as --glossary."))
