"""The command `fluinad fit`."""

from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.config import config_file
from fluinad_monitor.cli.options import declared, given, glossary_output, language_pair


@click.command("fit")
@click.option("--target", metavar="FILE", help="Target side of the training text.")
@click.option("--source", metavar="FILE", help="Its source side, for scoring without references.")
@click.option(
    "--held-out",
    multiple=True,
    metavar="FILE",
    help="References of the domain to be scored; repeatable. By default, lines kept out.",
)
@click.option("--held-out-source", metavar="FILE", help="The source side of --held-out.")
@click.option("-o", "--output", required=True, metavar="PROFILE", help="The folder to write.")
@glossary_output
@config_file
@declared(fluinad.TrainOptions, "device")
@declared(fluinad.FitOptions)
@language_pair
def command(target: str | None, output: str, write_glossary: str | None, **values: Any) -> None:
    """Build a profile from training text: the models and thresholds that scoring needs."""
    from fluinad_monitor.profile.glossary_file import check_glossary_file
    from fluinad_monitor.readers.bilingual import corpus

    if not (target or values["source"]):
        raise click.UsageError("give the training text as --target")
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
    print(profile.signature)
