"""The command `fluinad demo`."""

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.help_page import ExplainedCommand
from fluinad_monitor.cli.options import declared


@click.command(
    "demo",
    cls=ExplainedCommand,
    example="fluinad demo",
)
@click.argument("folder", default="fluinad-demo", metavar="[DIR]")
@declared(fluinad.TrainOptions, "python")
def command(folder: str, python: str | None) -> None:
    """Prepare, train and release a toy model on synthetic text, in a few minutes.

    It needs Sockeye, and writes everything to the folder DIR, which by default is fluinad-demo.
    """
    fluinad.demo(folder, python=python)
