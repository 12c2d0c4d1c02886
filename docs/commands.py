"""Print commands.md from the commands' own declarations: `make docs/commands.md`."""

import inspect

import click

from fluinad_monitor.cli.main import COMMANDS

PAGES = {
    "train": "monitoring.md",
    "watch": "monitoring.md#a-run-that-was-started-without-the-monitor",
    "marian": "marian.md",
    "select": "stopping-and-selection.md#selecting-a-checkpoint",
    "report": "report.md",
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
    context = click.Context(command, info_name=f"fluinad {command.name}")
    yield f"\n## {command.name}\n"
    yield f"`{context.info_name} {' '.join(command.collect_usage_pieces(context))}`\n"
    yield f"{inspect.cleandoc(command.help)} [More]({PAGES[command.name]})\n"
    yield "| Option | Meaning |\n|---|---|"
    for option in command.params:
        if record := isinstance(option, click.Option) and option.get_help_record(context):
            flags, meaning = record
            yield f"| `{flags.replace('|', ', ')}` | {cell(' '.join(meaning.split()))} |"


if __name__ == "__main__":
    print(OPENING)
    for module in COMMANDS:
        print(*section(module.command), sep="\n")
