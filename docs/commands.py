"""Print commands.md from the commands' own declarations: `make docs/commands.md`."""

import inspect
from dataclasses import fields

import click

from fluinad_monitor.cli.main import COMMANDS, fluinad
from fluinad_monitor.options import FitOptions

PROGRAM = click.Context(fluinad, info_name="fluinad", **fluinad.context_settings)
FITTING = {field.name for field in fields(FitOptions)}
PAGES = {
    "train": "monitoring.md",
    "watch": "monitoring.md#a-run-that-was-started-without-the-monitor",
    "marian": "marian.md",
    "select": "stopping-and-selection.md#selecting-a-checkpoint",
    "report": "report.md",
    "probe": "probes.md",
    "harden": "hardening.md",
    "explain": "diagnosis.md",
    "review": "diagnosis.md#asking-a-translator",
    "blend": "blending.md",
    "clean": "cleaning.md",
    "fit": "scoring.md#fitting-a-profile",
    "score": "scoring.md#scoring-a-file",
    "compare": "scoring.md#comparing-systems",
    "demo": "../README.md",
}
OPENING = """# Commands

This page is generated from the commands themselves, and `fluinad COMMAND --help` prints the
same. Results go to standard output, and progress and warnings to standard error. A mistake in the
input is reported in one line, with exit status 2. Status 1 means a failed [gate](gate.md)."""


def cell(text):
    return text.replace("|", r"\|").replace("<", r"\<")


def section(command):
    context = click.Context(command, PROGRAM, command.name)
    yield f"\n## {command.name}\n"
    yield f"`{context.command_path} {' '.join(command.collect_usage_pieces(context))}`\n"
    yield f"{inspect.cleandoc(command.help)} [More]({PAGES[command.name]})\n"
    yield "| Option | Meaning |\n|---|---|"
    options = [option for option in command.params if isinstance(option, click.Option)]
    fits_too = command.name != "fit" and {option.name for option in options} >= FITTING
    for option in options:
        if not (fits_too and option.name in FITTING):
            flags, meaning = option.get_help_record(context)
            yield f"| `{flags.replace('|', ' or ')}` | {cell(' '.join(meaning.split()))} |"
    if fits_too:
        yield "\nIt also takes the options of [fit](#fit) from `--language` on."


if __name__ == "__main__":
    print(OPENING)
    for module in COMMANDS:
        print(*section(module.command), sep="\n")
