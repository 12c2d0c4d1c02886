"""The command `fluinad watch`."""

from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.config import config_file
from fluinad_monitor.cli.options import declared, given, language_pair, own_text


@click.command("watch")
@click.argument("model_dir")
@click.option("--once", is_flag=True, help="Score what is there now, then exit.")
@click.option("--outputs", metavar="PATTERN", help="Another toolkit's files: 'DIR/{step}.hyps'.")
@click.option("--weights", metavar="PATTERN", help="Its weights: 'DIR/{step}.ckpt'.")
@own_text
@config_file
@declared(fluinad.TrainOptions, "profile", "recalibrate", "device", "log_to")
@declared(fluinad.SelectPolicy, "rate")
@declared(fluinad.FitOptions)
@language_pair
def command(model_dir: str, **values: Any) -> None:
    """Score a run that was started without the monitor, live or finished.

    A Sockeye run needs no options. For any other toolkit, give --outputs and --ref.
    """
    from fluinad_monitor.outputs.tables import checkpoint_table

    options = fluinad.FitOptions(**given(fluinad.FitOptions, values))
    shared = given(fluinad.TrainOptions, values) | given(fluinad.SelectPolicy, values)
    own = {name: values[name] for name in ("once", "outputs", "weights", "src", "source", "target")}
    print(checkpoint_table(fluinad.watch(model_dir, options=options, **shared, **own)))
