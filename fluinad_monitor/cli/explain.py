"""The command `fluinad explain`."""

from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.options import glossary_output, language_pair, output_format
from fluinad_monitor.storage import pretty_json


@click.command("explain")
@click.argument("model_dir")
@click.option(
    "--checkpoint",
    type=int,
    metavar="N",
    help="The checkpoint to explain; by default the run's recommended model.",
)
@click.option("--source", metavar="FILE", help="The training text; by default the run's own.")
@click.option("--target", metavar="FILE", help="Its target side.")
@glossary_output
@output_format()
@language_pair
def command(model_dir: str, form: str, write_glossary: str | None, **values: Any) -> None:
    """Say where the errors of a run's model come from, and what to do next."""
    from fluinad_monitor.reporting.summaries import explanation_text
    from fluinad_monitor.trainers import scored_run

    if write_glossary:
        fluinad.Profile.load(scored_run(model_dir).layout.profile).write_glossary(write_glossary)
    explanation = fluinad.explain(model_dir, **values)
    print(pretty_json(explanation.to_dict()) if form == "json" else explanation_text(explanation))
