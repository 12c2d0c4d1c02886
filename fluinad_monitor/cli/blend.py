"""The command `fluinad blend`."""

from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.options import declared, given, output_format, with_own_judge
from fluinad_monitor.storage import pretty_json


@click.command("blend")
@click.argument("model_dir")
@click.option("-o", "--output", metavar="DIR", help="A new folder; by default MODEL_DIR/blend.")
@click.option("--top", default=5, metavar="K", show_default=True, help="Checkpoints to average.")
@click.option("--parent", metavar="PATH", help="The parent's weights; by default the run's own.")
@declared(fluinad.SelectPolicy, "max_forgetting", "rate", "margin")
@declared(fluinad.TrainOptions, "dev_sets", "python", "device")
@click.option(
    "--judge", metavar="JUDGE", help="Your own judge: comet, a server's URL, or module:function."
)
@declared(fluinad.FitOptions, "judge_model", "judge_python", "judge_timeout")
@output_format()
def command(
    model_dir: str, output: str | None, top: int, parent: str | None, form: str, **values: Any
) -> None:
    """Average the best checkpoints and mix in the parent, to adapt without forgetting.

    Each mixture translates the dev sets, and the best becomes a new model folder.
    """
    from fluinad_monitor.reporting.summaries import blend_text

    policy = fluinad.SelectPolicy(**given(fluinad.SelectPolicy, values))
    more = given(fluinad.TrainOptions, values) | {"judge": with_own_judge(values)["judge"]}
    blend = fluinad.blend(model_dir, output, policy=policy, top=top, parent=parent, **more)
    print(pretty_json(blend.to_dict()) if form == "json" else blend_text(blend))
