"""Score any system's output file."""

import argparse
import logging

import fluinad_monitor as fluinad
from fluinad_monitor.cli import flags
from fluinad_monitor.storage import pretty_json

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hyp", required=True, metavar="FILE", help="the system's output")
    flags.add_test_set(parser)
    parser.add_argument("--segments", metavar="FILE.jsonl", help="write each segment's scores here")


def run(args: argparse.Namespace) -> None:
    from fluinad_monitor.outputs.tables import result_table

    profile = fluinad.Profile.load(args.profile, device=args.device)
    result = fluinad.score(profile, args.hyp, ref=args.ref, src=args.src, segments=args.segments)
    for warning in result.warnings:
        log.warning(warning)
    print(pretty_json(result.to_dict()) if args.format == "json" else result_table(result))
