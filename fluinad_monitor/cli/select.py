"""The command `fluinad select`."""

import logging
import sys
from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.help_page import ExplainedCommand
from fluinad_monitor.cli.options import declared, given, output_format
from fluinad_monitor.errors import printable
from fluinad_monitor.storage import pretty_json

log = logging.getLogger(__name__)


@click.command(
    "select",
    cls=ExplainedCommand,
    example="fluinad select medical/model",
)
@click.argument("model_dir")
@output_format(paths="only the paths of the weights, one on each line")
@click.option(
    "--top",
    default=1,
    metavar="K",
    show_default=True,
    help="Number of the best checkpoints to list. With --format paths, the list can be given to "
    "sockeye.average.",
)
@click.option(
    "--apply",
    is_flag=True,
    help="For Sockeye: write the selected weights to the model folder MODEL_DIR/fi_selected. "
    "params.best then points at them too, unless resumed training would reload that file.",
)
@click.option(
    "--undo",
    is_flag=True,
    help="Take --apply back: remove fi_selected, and point params.best at Sockeye's own choice.",
)
@declared(fluinad.SelectPolicy, "rate", "margin", "max_forgetting")
def command(model_dir: str, form: str, top: int, apply: bool, undo: bool, **values: Any) -> None:
    """Name a run's best checkpoint, from the translations that were stored during training.

    MODEL_DIR is the output folder of a monitored run. The answer is the trainer's own best
    checkpoint, unless another is significantly better. `fluinad release` goes further: it also
    tries averages, tests its choice on other text, and writes the model.
    """
    from fluinad_monitor.outputs.tables import selection_text

    if undo and apply:
        raise fluinad.FluinadError("--apply and --undo do not go together")
    if undo:
        undone = fluinad.undo_selection(model_dir)
        if undone:
            log.info(f"`select --apply` is undone: {model_dir} has only Sockeye's own choice again")
        else:
            log.info(f"there is nothing to undo, since {model_dir} has no applied selection")
        return
    policy = fluinad.SelectPolicy(**given(fluinad.SelectPolicy, values))
    selection = fluinad.select(model_dir, policy, top=top, apply=apply)
    if form == "json":
        print(pretty_json(selection.to_dict()))
    elif form == "table":
        print(selection_text(selection))
    elif selection.params:
        shown = printable if sys.stdout.isatty() else str
        print(*(shown(str(path)) for path in selection.top.values()), sep="\n")
    else:
        raise fluinad.FluinadError(
            f"there are no paths to list, since the selected weights of {model_dir} are not on disk"
        )
