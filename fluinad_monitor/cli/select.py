"""The command `fluinad select`."""

import logging
import sys
from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.options import declared, given, output_format
from fluinad_monitor.errors import printable
from fluinad_monitor.storage import pretty_json

log = logging.getLogger(__name__)


@click.command("select")
@click.argument("model_dir")
@output_format("paths")
@click.option(
    "--top",
    default=1,
    metavar="K",
    show_default=True,
    help="List the K best checkpoints, for sockeye.average.",
)
@click.option(
    "--apply",
    is_flag=True,
    help="Write the choice to MODEL_DIR/fi_selected, for Sockeye to translate with. Also point "
    "params.best at it, unless resumed training would reload that.",
)
@click.option(
    "--undo",
    is_flag=True,
    help="Remove fi_selected, and give params.best back to Sockeye's choice.",
)
@declared(fluinad.SelectPolicy, "rate", "margin", "max_forgetting")
def command(model_dir: str, form: str, top: int, apply: bool, undo: bool, **values: Any) -> None:
    """Name the checkpoint to use: the trainer's best, unless another is shown to be better."""
    from fluinad_monitor.outputs.tables import selection_text

    if undo and apply:
        raise fluinad.FluinadError("--apply and --undo do not go together")
    if undo:
        undone = fluinad.undo_selection(model_dir)
        log.info("the selection is undone" if undone else "no selection was applied")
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
        raise fluinad.FluinadError(f"{model_dir} has no weights to list")
