"""The command `fluinad review`."""

import logging
from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.options import output_format
from fluinad_monitor.errors import printable
from fluinad_monitor.storage import pretty_json

log = logging.getLogger(__name__)


@click.command("review")
@click.argument("model_dir", required=False)
@click.option("-o", "--output", metavar="FILE.xlsx", help="The sheet to write.")
@click.option(
    "--read",
    metavar="FILE.xlsx",
    help="A filled-in sheet. Its error rate is stored with its run, or with MODEL_DIR.",
)
@click.option(
    "--checkpoint",
    type=int,
    metavar="N",
    help="The checkpoint to review; by default the run's recommended model.",
)
@click.option("--dev-set", metavar="NAME", help="A further dev set of the run, for the main one.")
@click.option(
    "--riskiest",
    default=50,
    metavar="N",
    show_default=True,
    help="Number of the riskiest segments to put on the sheet.",
)
@click.option(
    "--sample",
    default=100,
    metavar="N",
    show_default=True,
    help="Number of other segments to add, drawn at random.",
)
@click.option(
    "--seed", default=1, metavar="N", show_default=True, help="Seed for the random sample."
)
@output_format()
def command(
    model_dir: str | None, output: str | None, read: str | None, form: str, **values: Any
) -> None:
    """Write a sheet for a translator, or read it back to learn how far to trust the flags."""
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
        raise click.UsageError("give either MODEL_DIR and -o FILE.xlsx, or --read FILE.xlsx")
