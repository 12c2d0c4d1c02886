"""Train, adapt, select and report on a synthetic toy task, in a few minutes."""

import argparse

import fluinad_monitor as fluinad


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default="fluinad-demo", metavar="DIR")
    parser.add_argument("--python", metavar="EXE", help="the interpreter that has Sockeye 3")


def run(args: argparse.Namespace) -> None:
    fluinad.demo(args.folder, python=args.python)
