from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.config import config_file
from fluinad_monitor.cli.options import declared, given


@click.command("watch")
@click.argument("model_dir")
@click.option("--once", is_flag=True, help="Score what is there now, then exit.")
@config_file
@declared(fluinad.TrainOptions, "profile", "recalibrate", "references", "device")
@declared(fluinad.SelectPolicy, "rate")
@declared(fluinad.FitOptions)
def command(model_dir: str, once: bool, **values: Any) -> None:
    """Score a Sockeye run that was started without the monitor, live or finished."""
    from fluinad_monitor.outputs.tables import checkpoint_table

    options = fluinad.FitOptions(**given(fluinad.FitOptions, values))
    shared = given(fluinad.TrainOptions, values) | given(fluinad.SelectPolicy, values)
    print(checkpoint_table(fluinad.watch(model_dir, once=once, options=options, **shared)))
