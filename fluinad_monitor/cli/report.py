"""The command `fluinad report`."""

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.help_page import ExplainedCommand
from fluinad_monitor.errors import printable


@click.command(
    "report",
    cls=ExplainedCommand,
    example="fluinad report medical/model -o report.html",
)
@click.argument("model_dirs", nargs=-1, required=True, metavar="MODEL_DIR...")
@click.option("-o", "--output", required=True, metavar="FILE.html", help="The HTML file to write.")
def command(model_dirs: tuple[str, ...], output: str) -> None:
    """Write an HTML report on one run or several, with their curves and worst sentences.

    Each MODEL_DIR is the output folder of a monitored run. The report is one file, which opens
    offline.
    """
    print(printable(str(fluinad.report(model_dirs, output))))
