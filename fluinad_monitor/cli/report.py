"""Write one HTML file, which opens offline, for one run or several."""

import argparse

import fluinad_monitor as fluinad


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model_dirs", nargs="+", metavar="MODEL_DIR")
    parser.add_argument("-o", "--output", required=True, metavar="FILE.html")


def run(args: argparse.Namespace) -> None:
    print(fluinad.report(args.model_dirs, args.output))
