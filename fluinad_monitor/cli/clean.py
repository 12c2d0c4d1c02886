"""The command `fluinad clean`."""

from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.options import declared, given, language_pair, output_format
from fluinad_monitor.errors import printable
from fluinad_monitor.storage import pretty_json

_STRETCHES_TO_PRINT = 10


@click.command("clean")
@click.option(
    "--source",
    metavar="FILE",
    help="The corpus's source side, or a TMX, XLIFF, PO, JSON Lines or table file with both sides.",
)
@click.option("--target", metavar="FILE", help="The corpus's target side.")
@click.option("-o", "--output", required=True, metavar="DIR", help="The folder to write to.")
@click.option(
    "--dev", default=0, metavar="N", help="Number of sound pairs to set apart as a dev set."
)
@click.option(
    "--jobs",
    default=1,
    metavar="N",
    show_default=True,
    help="Number of processes. -1 uses every core.",
)
@declared(fluinad.FitOptions, "encoder", "scheme", "seed")
@declared(fluinad.TrainOptions, "device")
@output_format()
@language_pair
def command(source: str, target: str, output: str, jobs: int, form: str, **values: Any) -> None:
    """Write a corpus again as plain text, without the pairs that would teach errors."""
    more = given(fluinad.FitOptions, values) | given(fluinad.TrainOptions, values)
    done = fluinad.clean(source, target, output, jobs=jobs, dev=values["dev"], **more)
    if form == "json":
        print(pretty_json(done.to_dict()))
        return
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in done.reasons.items())
    print(printable(f"kept {done.kept:,} pairs: {done.source}, {done.target}"))
    print(printable(f"removed {reasons or 'none'}: {done.removed_file}"))
    for first, last in done.stretches[:_STRETCHES_TO_PRINT]:
        print(f"lines {first:,} to {last:,} have slipped by one; they can be mended by hand")
    if done.line_breaks:
        breaks = _counted(done.line_breaks, "line break")
        pairs = _counted(done.pairs_with_line_breaks, "pair")
        print(f"replaced {breaks} inside {pairs} with spaces: a trainer reads one segment a line")
    if done.dev:
        print(printable(f"set apart as a dev set: {done.dev[0]}, {done.dev[1]}"))
    print(printable(f"Next step: {done.next_step}"))


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
