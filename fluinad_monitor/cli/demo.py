"""The command `fluinad demo`."""

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.options import declared


@click.command("demo")
@click.argument("folder", default="fluinad-demo", metavar="[DIR]")
@declared(fluinad.TrainOptions, "python")
def command(folder: str, python: str | None) -> None:
    """Train, adapt, harden and release on a synthetic toy task, in a few minutes."""
    fluinad.demo(folder, python=python)
