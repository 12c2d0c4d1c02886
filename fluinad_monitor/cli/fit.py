"""Build a profile from training text: language model, word vectors, LSI and thresholds."""

import argparse

import fluinad_monitor as fluinad
from fluinad_monitor.cli import flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--target", required=True, metavar="FILE", help="target side of the training text")
    add("--source", metavar="FILE", help="its source side, for xAM and scoring without references")
    add(
        "--held-out",
        action="append",
        default=[],
        metavar="FILE",
        help="references of the domain to be scored, repeatable (default: lines kept out)",
    )
    add("--held-out-source", metavar="FILE", help="the source side of --held-out")
    add("-o", "--output", required=True, metavar="PROFILE", help="the folder to write")
    flags.add_config(parser)
    flags.add_device(parser)
    flags.add_fitting(parser)


def run(args: argparse.Namespace) -> None:
    profile = fluinad.fit(
        args.target,
        args.output,
        source=args.source,
        held_out=args.held_out,
        held_out_source=args.held_out_source,
        options=flags.fit_options(args),
        device=args.device,
    )
    print(profile.signature)
