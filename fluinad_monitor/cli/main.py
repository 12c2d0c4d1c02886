"""Dispatch, logging and exit statuses."""

import atexit
import gc
import io
import logging
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from types import FrameType

import click

from fluinad_monitor.errors import FluinadError, describe, printable
from fluinad_monitor.standard_streams import fill_closed_streams

# Each name is that of a command, and of the module in this package that defines it as `command`.
GROUPS = {
    "From your text to a model to ship, in this order": ("prepare", "train", "release"),
    "To look closer": ("score", "compare", "probe", "review", "explain", "report", "watch"),
    "Other commands": ("fit", "clean", "harden", "select", "blend", "marian", "demo"),
}
# Scoring makes many small lists and few cycles, so frequent collections only cost time.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Grouped(click.Group):
    """The program, whose help lists its commands by what they are for."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each command has a line of its own, but for those of the last group, which share one."""
        *described, (last_title, last_names) = GROUPS.items()
        for title, names in described:
            rows = [(f"{name:8}", self.commands[name].get_short_help_str(100)) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)
        formatter.write_paragraph()
        formatter.write_text(f"{last_title}: {', '.join(last_names)}")


def _command_named(name: str) -> click.Command:
    command: click.Command = import_module(f"{__package__}.{name}").command
    return command


@click.group(
    cls=_Grouped,
    commands={name: _command_named(name) for names in GROUPS.values() for name in names},
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="fluinad-monitor", message="fluinad %(version)s")
def fluinad() -> None:
    """Adapt a translation model to your own text, and find out whether it got better.

    fluinad watches Sockeye, Hugging Face and Marian models while they train. It finds translations
    that read well but mean something else, and chooses the weights to ship.

    `fluinad COMMAND --help` explains a command, with an example. `fluinad demo` runs the three main
    commands on a toy model.
    """


# Click keeps the first help option that it makes, also for a command that is parsed by itself.
for _command in fluinad.commands.values():
    _command.context_settings.update(fluinad.context_settings)


class _Formatter(logging.Formatter):
    """A log record as one line for the terminal."""

    def format(self, record: logging.LogRecord) -> str:
        level = "warning: " if record.levelno >= logging.WARNING else ""
        erase_bar = "\r\x1b[K" if sys.stderr.isatty() else ""
        return f"{erase_bar}fluinad: {level}{printable(record.getMessage())}"


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `fluinad` command with these arguments, and return its exit status."""
    fill_closed_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A listed path must be the path, byte for byte.
        sys.stdout.reconfigure(errors="surrogateescape")
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logger = logging.getLogger("fluinad_monitor")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Or the exit would go through every cache once more.
    previous = signal.signal(signal.SIGTERM, _unwind)
    try:
        status = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except Exception as error:  # Left to Python it would be status 1, which means a worse model.
        is_foreseen = isinstance(error, FluinadError | OSError)
        if sys.flags.dev_mode:
            traceback.print_exc()
        hint = ""
        if not (is_foreseen or sys.flags.dev_mode):
            hint = "; run it again with PYTHONDEVMODE=1 for a traceback"
        print(f"fluinad: error: {describe(error)[:2000]}{hint}", file=sys.stderr)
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
    """Parse the arguments, and run the command that they name.

    Click's own `main` is passed over: it answers Ctrl-C and a closed pipe with status 1.
    """
    try:
        with fluinad.make_context("fluinad", argv or ["--help"]) as context:
            fluinad.invoke(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.UsageError as error:
        raise FluinadError(_in_one_line(error)) from error
    return 0


def _in_one_line(error: click.UsageError) -> str:
    """A mistake in the arguments as one line, which ends with the command that gives help."""
    message = error.format_message().rstrip(".")
    command = error.ctx.command if error.ctx else None
    if isinstance(error, click.NoSuchOption):
        nearest = f" (did you mean {error.possibilities[0]}?)" if error.possibilities else ""
        hint = ""
        if command is fluinad.commands["train"]:
            hint = "; Sockeye's own arguments go after --"
        message = f"unknown argument {error.option_name}{nearest}{hint}"
    path = error.ctx.command_path if error.ctx else "fluinad"
    return f"{' '.join(message.split())}; see `{path} --help`"
