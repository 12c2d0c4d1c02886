"""Score a Sockeye run that was started without the monitor, live or finished."""

import argparse

import fluinad_monitor as fluinad
from fluinad_monitor.cli import flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model_dir", metavar="MODEL_DIR")
    parser.add_argument("--once", action="store_true", help="score what is there now, then exit")
    flags.add_run_profile(parser)
    flags.add_fitting(parser)


def run(args: argparse.Namespace) -> None:
    from fluinad_monitor.outputs.tables import checkpoint_table

    results = fluinad.watch(
        args.model_dir,
        profile=args.profile,
        recalibrate=args.recalibrate,
        references=args.ref,
        options=flags.fit_options(args),
        once=args.once,
        device=args.device,
    )
    print(checkpoint_table(results))
