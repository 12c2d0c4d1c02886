"""The command `fluinad marian`."""

import logging
from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.config import config_file
from fluinad_monitor.cli.help_page import ExplainedCommand
from fluinad_monitor.cli.options import declared, given, language_pair, own_text
from fluinad_monitor.errors import describe

log = logging.getLogger(__name__)

# Marian reads other text as 0, and starts from the lowest finite number.
FAILED = "-inf"


@click.command(
    "marian",
    cls=ExplainedCommand,
    example=r"""
        marian --config train.yml --keep-best --valid-metrics translation \
          --valid-translation-output 'model/valid.{U}.out' \
          --valid-script-path fluinad --valid-script-args marian
    """,
    usual="--model-dir --ref --src --source --target --glossary --log-to --config",
)
@click.argument("output")
@click.option(
    "--model-dir",
    metavar="DIR",
    help="Marian's model folder, in which the scores are stored. By default it is the folder "
    "that OUTPUT is in.",
)
@own_text
@config_file
@declared(fluinad.TrainOptions, "profile", "recalibrate", "device", "log_to")
@declared(fluinad.SelectPolicy, "rate", "margin", "keep")
@declared(fluinad.FitOptions)
@language_pair
def command(output: str, model_dir: str | None, **values: Any) -> None:
    """Score one validation of a Marian run. Marian calls this command, as its validation script.

    OUTPUT is Marian's translation of the dev set. The command stores its scores, and prints one
    number for Marian to maximise: 201 minus the error rate for a fluent checkpoint near the best
    BLEU, and at most 100 for any other. To give it flags, put `exec fluinad marian FLAGS "$@"` in a
    script, and name that as --valid-script-path.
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
        log.warning(
            f"this validation is not scored, so Marian gets the worst score for it, and trains on: "
            f"{describe(error)}"
        )
        print(FAILED)
    else:
        print(f"{score:.5f}")
