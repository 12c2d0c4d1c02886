"""Dispatch, logging and exit statuses."""

import logging
import signal
import sys
from collections.abc import Sequence
from types import FrameType

from fluinad_monitor.cli import compare, demo, fit, report, score, select, train, watch
from fluinad_monitor.cli.parsing import Parser, ShowVersion, parse_with_config
from fluinad_monitor.errors import FluinadError, describe

COMMANDS = (train, watch, select, report, fit, score, compare, demo)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = "warning: " if record.levelno >= logging.WARNING else ""
        erase_bar = "\r\x1b[K" if sys.stderr.isatty() else ""
        return f"{erase_bar}fluinad: {level}{record.getMessage()}"


def main(argv: Sequence[str] | None = None) -> int:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logger = logging.getLogger("fluinad_monitor")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    previous = signal.signal(signal.SIGTERM, _unwind)
    try:
        return _run(list(sys.argv[1:] if argv is None else argv))
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (FluinadError, OSError) as error:
        print(f"fluinad: error: {describe(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("fluinad: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    finally:
        signal.signal(signal.SIGTERM, previous)
        logger.removeHandler(handler)


def _unwind(number: int, _: FrameType | None) -> None:
    """Leave by an exception, so that half-written files and child processes are cleared away."""
    raise SystemExit(128 + number)


def _run(argv: list[str]) -> int:
    parser = Parser(
        prog="fluinad",
        description="Find translations that read well and mean something else (fluently "
        "inadequate, FI), and track them while a Sockeye model trains.",
    )
    parser.add_argument("--version", action=ShowVersion, nargs=0, help="show the version and exit")
    choices = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for command in COMMANDS:
        name = command.__name__.rpartition(".")[2]
        own = choices.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(own)
        own.set_defaults(run=command.run)
    if argv and argv[0] in choices.choices:
        args = parse_with_config(choices.choices[argv[0]], argv[1:])
    else:
        args = parser.parse_args(argv or ["--help"])
    args.run(args)
    return 0
