"""The command `fluinad explain`."""

from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.help_page import ExplainedCommand
from fluinad_monitor.cli.options import glossary_output, language_pair, output_format
from fluinad_monitor.storage import pretty_json


@click.command(
    "explain",
    cls=ExplainedCommand,
    example="fluinad explain medical/model",
)
@click.argument("model_dir")
@click.option(
    "--checkpoint",
    type=int,
    metavar="N",
    help="The checkpoint to explain. By default it is the run's release, or else its best "
    "checkpoint.",
)
@click.option(
    "--source",
    metavar="FILE",
    help="The source side of the training text, in which to look for pairs that taught an error. "
    "By default it is the text that the run was trained on.",
)
@click.option(
    "--target", metavar="FILE", help="The target side of the training text that --source names."
)
@glossary_output
@output_format()
@language_pair
def command(model_dir: str, form: str, write_glossary: str | None, **values: Any) -> None:
    """Say where a model's errors come from, and what to do about them.

    MODEL_DIR is the output folder of a monitored run. Its critical errors are broken down by kind,
    by sentence length and by unknown words, and traced to training pairs that may have taught them.
    """
    from fluinad_monitor.reporting.summaries import explanation_text
    from fluinad_monitor.trainers import scored_run

    if write_glossary:
        fluinad.Profile.load(scored_run(model_dir).layout.profile).write_glossary(write_glossary)
    explanation = fluinad.explain(model_dir, **values)
    print(pretty_json(explanation.to_dict()) if form == "json" else explanation_text(explanation))
