"""The command `fluinad marian`."""

import logging
from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.config import config_file
from fluinad_monitor.cli.options import declared, given, language_pair, own_text
from fluinad_monitor.errors import describe

log = logging.getLogger(__name__)

# Marian reads other text as 0, and starts from the lowest finite number.
FAILED = "-inf"


@click.command("marian")
@click.argument("output")
@click.option("--model-dir", metavar="DIR", help="By default the folder that OUTPUT is in.")
@own_text
@config_file
@declared(fluinad.TrainOptions, "profile", "recalibrate", "device", "log_to")
@declared(fluinad.SelectPolicy, "rate", "margin", "keep")
@declared(fluinad.FitOptions)
@language_pair
def command(output: str, model_dir: str | None, **values: Any) -> None:
    """Be Marian's --valid-script-path: record OUTPUT, and print the score that Marian maximises.

    The dev set and the training text are by default those in Marian's saved options.
    """
    try:
        score = fluinad.marian(
            output,
            model_dir,
            **{name: values[name] for name in ("src", "source", "target")},
            **given(fluinad.TrainOptions, values),
            options=fluinad.FitOptions(**given(fluinad.FitOptions, values)),
            policy=fluinad.SelectPolicy(**given(fluinad.SelectPolicy, values)),
        )
    except Exception as error:  # Whatever it is, Marian must train on, and must not keep this.
        log.warning(f"this validation is not scored, and counts as the worst: {describe(error)}")
        print(FAILED)
    else:
        print(f"{score:.5f}")
