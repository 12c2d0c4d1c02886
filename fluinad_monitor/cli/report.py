"""The command `fluinad report`."""

import click

import fluinad_monitor as fluinad
from fluinad_monitor.errors import printable


@click.command("report")
@click.argument("model_dirs", nargs=-1, required=True, metavar="MODEL_DIR...")
@click.option("-o", "--output", required=True, metavar="FILE.html", help="The file to write.")
def command(model_dirs: tuple[str, ...], output: str) -> None:
    """Write one HTML file, which opens offline, for one run or several."""
    print(printable(str(fluinad.report(model_dirs, output))))
