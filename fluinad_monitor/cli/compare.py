"""Compare several systems' outputs on one test set, each against the first."""

import argparse
import logging

import fluinad_monitor as fluinad
from fluinad_monitor.cli import flags
from fluinad_monitor.storage import pretty_json, refuse_to_overwrite

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hyps", nargs="+", metavar="HYP", help="the systems' outputs")
    flags.add_test_set(parser)
    parser.add_argument("-o", "--output", metavar="FILE.html", help="also write a report")


def run(args: argparse.Namespace) -> None:
    from fluinad_monitor.outputs.tables import comparison_table

    if args.output:
        refuse_to_overwrite(args.output, *args.hyps, *args.ref, args.src)
    profile = fluinad.Profile.load(args.profile, device=args.device)
    systems = fluinad.compare(profile, args.hyps, ref=args.ref, src=args.src)
    for warning in dict.fromkeys(w for system in systems for w in system.result.warnings):
        log.warning(warning)
    if args.output:
        fluinad.comparison_report(systems, args.output)
    if args.format == "json":
        print(pretty_json({"systems": [system.to_dict() for system in systems]}))
    else:
        print(comparison_table(systems))
