"""The command `fluinad watch`."""

from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.config import config_file
from fluinad_monitor.cli.help_page import ExplainedCommand
from fluinad_monitor.cli.options import declared, given, language_pair, own_text


@click.command(
    "watch",
    cls=ExplainedCommand,
    example=r"""
        fluinad watch model --once
        fluinad watch run --outputs 'run/{step}.hyps' --ref dev.en --src dev.de \
          --source train.de --target train.en
    """,
    usual="--once --outputs --weights --ref --src --source --target --glossary --log-to --config",
)
@click.argument("model_dir")
@click.option(
    "--once",
    is_flag=True,
    help="Score the checkpoints that are there now, and exit. By default the run is followed "
    "until its training ends.",
)
@click.option(
    "--outputs",
    metavar="PATTERN",
    help="For a toolkit other than Sockeye: the files of its translations of the dev set, with "
    "{step} for the number, as in 'run/{step}.hyps'.",
)
@click.option(
    "--weights",
    metavar="PATTERN",
    help="With --outputs: the files of the toolkit's weights, as in 'run/{step}.ckpt'. Give it "
    "so that the best weights are kept, and can be released.",
)
@own_text
@config_file
@declared(fluinad.TrainOptions, "profile", "recalibrate", "device", "log_to")
@declared(fluinad.SelectPolicy, "rate")
@declared(fluinad.FitOptions)
@language_pair
def command(model_dir: str, **values: Any) -> None:
    """Score a run that was started without the monitor, while it trains or afterwards.

    MODEL_DIR is the trainer's output folder. A Sockeye run needs no flags. For any other toolkit,
    name its translations of the dev set with --outputs, their references with --ref, and its
    training text with --source and --target.
    """
    from fluinad_monitor.outputs.tables import checkpoint_table

    options = fluinad.FitOptions(**given(fluinad.FitOptions, values))
    shared = given(fluinad.TrainOptions, values) | given(fluinad.SelectPolicy, values)
    arguments = {
        name: values[name] for name in ("once", "outputs", "weights", "src", "source", "target")
    }
    print(checkpoint_table(fluinad.watch(model_dir, options=options, **shared, **arguments)))
