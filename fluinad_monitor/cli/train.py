"""Run sockeye.train, and score FI at every checkpoint."""

import argparse
import os
import sys

from fluinad_monitor.cli import flags
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.options import STOP_RULES, DevSet, SelectPolicy, StopPolicy, TrainOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- <sockeye.train arguments>"
    parser.set_defaults(sockeye_args=[])
    add = parser.add_argument
    add("--python", metavar="EXE", help="the interpreter that has Sockeye (default: this one)")
    flags.add_run_profile(parser)
    add(
        "--dev-set",
        action="append",
        default=[],
        nargs=3,
        metavar=("NAME", "SOURCE", "REFERENCE"),
        help="a further dev set; list source factors and more references with commas",
    )
    add(
        "--timeout",
        type=float,
        default=TrainOptions.timeout,
        metavar="SECONDS",
        help="how long training waits for the scorer (default: %(default)g)",
    )
    add = parser.add_argument_group("stopping early (off by default)").add_argument
    add("--stop", dest="rules", action="append", default=[], choices=STOP_RULES, help="repeatable")
    add("--target-fi", dest="target", type=float, metavar="PERCENT", help="for --stop target")
    patience, warmup = StopPolicy.patience, StopPolicy.warmup
    add("--patience", type=int, metavar="N", help=f"checkpoints in a row (default: {patience})")
    add("--warmup", type=int, metavar="N", help=f"checkpoints to ignore (default: {warmup})")
    flags.add_selection(parser, while_training=True)
    flags.add_fitting(parser)


def run(args: argparse.Namespace) -> None:
    options = TrainOptions(
        python=args.python,
        profile=args.profile,
        recalibrate=args.recalibrate,
        references=args.ref,
        dev_sets=[DevSet(name, src.split(","), ref.split(",")) for name, src, ref in args.dev_set],
        fit=flags.fit_options(args),
        stop=StopPolicy(**flags.given(args, StopPolicy)),
        select=SelectPolicy(**flags.given(args, SelectPolicy)),
        timeout=args.timeout,
        device=args.device,
    )
    if not args.sockeye_args:
        raise FluinadError("give Sockeye's arguments after --, as in `fluinad train -- -s ...`")
    from fluinad_monitor.monitoring.launch import prepare

    if launch := prepare(args.sockeye_args, options):
        if launch.lock.descriptor is not None:
            os.set_inheritable(launch.lock.descriptor, True)
        sys.stderr.flush()
        # This process becomes the trainer, so signals and the exit status are Sockeye's own.
        os.execvpe(launch.command[0], launch.command, launch.environment)
