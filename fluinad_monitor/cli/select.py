"""Choose the lowest-FI checkpoint among those near the best BLEU."""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

import fluinad_monitor as fluinad
from fluinad_monitor.cli import flags
from fluinad_monitor.storage import pretty_json

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model_dir", metavar="MODEL_DIR")
    flags.add_format(parser, "paths")
    parser.add_argument(
        "--top", type=int, default=1, metavar="K", help="list the K best, for sockeye.average"
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--apply", action="store_true", help="point params.best at the choice")
    add("--undo", action="store_true", help="give params.best back to Sockeye's choice")
    flags.add_selection(parser, while_training=False)


def run(args: argparse.Namespace) -> None:
    from fluinad_monitor.history.layout import Layout
    from fluinad_monitor.history.settings import Settings
    from fluinad_monitor.outputs.tables import selection_text

    if args.undo:
        undone = fluinad.undo_selection(args.model_dir)
        log.info(f"params.best {'is now' if undone else 'was already'} Sockeye's own choice")
        return
    stored = Settings.read(Layout(Path(args.model_dir))).select
    policy = replace(stored, **flags.given(args, fluinad.SelectPolicy))
    selection = fluinad.select(args.model_dir, policy, top=args.top, apply=args.apply)
    if args.apply:
        log.info("params.best now points at the choice; use --undo before plain Sockeye resumes")
    if args.format == "json":
        print(pretty_json(selection.to_dict()))
    elif args.format == "table":
        print(selection_text(selection))
    elif selection.params:
        print(*selection.top.values(), sep="\n")
    else:
        raise fluinad.FluinadError(f"{args.model_dir} has no weights to list")
