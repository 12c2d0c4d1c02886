"""The command `fluinad blend`."""

from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.help_page import ExplainedCommand
from fluinad_monitor.cli.options import (
    DEV_SET_TO_ADD,
    PYTHON_TO_TRANSLATE_WITH,
    declared,
    given,
    judge_settings,
    output_format,
    with_own_judge,
)
from fluinad_monitor.storage import pretty_json


@click.command(
    "blend",
    cls=ExplainedCommand,
    example="fluinad blend medical/model",
    usual="--output --dev-set --max-forgetting --format",
)
@click.argument("model_dir")
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    help="A new folder to write the blended model to. By default it is MODEL_DIR/blend.",
)
@click.option(
    "--top",
    default=5,
    metavar="K",
    show_default=True,
    help="Number of the best checkpoints, by BLEU, to average.",
)
@click.option(
    "--parent",
    metavar="PATH",
    help="The weights of the model that the run started from. Give them only if they have moved "
    "since training.",
)
@declared(fluinad.SelectPolicy, "max_forgetting", "rate", "margin")
@declared(fluinad.TrainOptions, "device", dev_sets=DEV_SET_TO_ADD, python=PYTHON_TO_TRANSLATE_WITH)
@click.option(
    "--judge",
    metavar="JUDGE",
    help="Your own judge of each translation: comet, the URL of an OpenAI-compatible server, or "
    "module:function. Give it if the run was scored with one, since by default none is "
    "asked.",
)
@judge_settings
@output_format()
def command(
    model_dir: str, output: str | None, top: int, parent: str | None, form: str, **values: Any
) -> None:
    """Average a run's best checkpoints with the model that it started from, to undo forgetting.

    MODEL_DIR is the output folder of a monitored run. Several mixtures translate the dev sets, and
    the best becomes a new model folder. `fluinad release` does this too, and then tests the result
    on other text.
    """
    from fluinad_monitor.reporting.summaries import blend_text

    policy = fluinad.SelectPolicy(**given(fluinad.SelectPolicy, values))
    more = given(fluinad.TrainOptions, values) | {"judge": with_own_judge(values)["judge"]}
    blend = fluinad.blend(model_dir, output, policy=policy, top=top, parent=parent, **more)
    print(pretty_json(blend.to_dict()) if form == "json" else blend_text(blend))
