"""The command `fluinad review`."""

import logging
from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.help_page import ExplainedCommand
from fluinad_monitor.cli.options import output_format
from fluinad_monitor.errors import printable
from fluinad_monitor.storage import pretty_json

log = logging.getLogger(__name__)


@click.command(
    "review",
    cls=ExplainedCommand,
    example="""
        fluinad review medical/model -o review.xlsx
        fluinad review --read review.xlsx
    """,
    usual="--output --read --dev-set --format",
)
@click.argument("model_dir", required=False)
@click.option(
    "-o",
    "--output",
    metavar="FILE.xlsx",
    help="The spreadsheet to write, for a translator to fill in.",
)
@click.option(
    "--read",
    metavar="FILE.xlsx",
    help="A spreadsheet that a translator has filled in. The error rate that it shows is "
    "printed, and stored with its run. Give MODEL_DIR too if that run has moved.",
)
@click.option(
    "--checkpoint",
    type=int,
    metavar="N",
    help="The checkpoint whose translations go on the sheet. By default it is the run's release, "
    "or else its best checkpoint.",
)
@click.option(
    "--dev-set",
    metavar="NAME",
    help="The name of a further dev set of the run to take the translations from. By default "
    "they are of the main dev set.",
)
@click.option(
    "--riskiest",
    default=50,
    metavar="N",
    show_default=True,
    help="Number of translations to put on the sheet because they are the likeliest to be wrong.",
)
@click.option(
    "--sample",
    default=100,
    metavar="N",
    show_default=True,
    help="Number of other translations to add at random, which show the errors that were not "
    "flagged.",
)
@click.option(
    "--seed",
    default=1,
    metavar="N",
    show_default=True,
    help="The seed for the random sample. The same seed gives the same sheet.",
)
@output_format()
def command(
    model_dir: str | None, output: str | None, read: str | None, form: str, **values: Any
) -> None:
    """Have a translator check a sample of translations, to measure the true error rate.

    MODEL_DIR is the output folder of a monitored run. First write a spreadsheet with -o, in which
    the translator marks each translation right or wrong. Then give it to --read, which also says
    how many of the flagged translations were real errors.
    """
    from fluinad_monitor.explaining.review import write_sheet
    from fluinad_monitor.reporting.summaries import review_text

    if model_dir and output and not read:
        sheet = write_sheet(model_dir, output, **values)
        if form == "json":
            print(pretty_json(sheet.to_dict()))
            return
        print(printable(str(sheet.file)))
        log.info(f"the sheet has the translations of {sheet.weights} of {model_dir}")
        log.info(f"Next step: {sheet.next_step}")
    elif read and not output:
        review = fluinad.read_review(read, model_dir)
        for warning in review.warnings:
            log.warning(warning)
        print(pretty_json(review.to_dict()) if form == "json" else review_text(review))
    else:
        raise click.UsageError(
            "give either MODEL_DIR and -o FILE.xlsx to write a sheet, or --read FILE.xlsx to read "
            "one that is filled in"
        )
