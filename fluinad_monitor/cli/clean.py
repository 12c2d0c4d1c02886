"""The command `fluinad clean`."""

from collections.abc import Iterator
from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.help_page import ExplainedCommand
from fluinad_monitor.cli.options import (
    ENCODER_TO_CLEAN_WITH,
    declared,
    given,
    language_pair,
    output_format,
)
from fluinad_monitor.errors import printable
from fluinad_monitor.storage import pretty_json

_STRETCHES_TO_PRINT = 10


@click.command(
    "clean",
    cls=ExplainedCommand,
    example="fluinad clean --source memory.tmx --dev 500 -o cleaned",
    usual="--source --target --pair --output --dev --format",
)
@click.option(
    "--source",
    metavar="FILE",
    help="The source side of the corpus, or a TMX, XLIFF, PO, JSON Lines or table file with both "
    "sides.",
)
@click.option(
    "--target",
    metavar="FILE",
    help="The translations of --source, line by line, unless that file has both sides.",
)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="DIR",
    help="The folder for the kept pairs, and for a list of those that were removed.",
)
@click.option(
    "--dev",
    default=0,
    metavar="N",
    help="Number of good pairs to set apart as a dev set, if you have none. By default none are.",
)
@click.option(
    "--jobs",
    default=1,
    metavar="N",
    show_default=True,
    help="Number of processes to clean with. -1 uses every core.",
)
@declared(
    fluinad.FitOptions,
    "seed",
    encoder=ENCODER_TO_CLEAN_WITH,
    scheme="The subword or markup scheme of the corpus, such as bpe or sentencepiece, or none. By "
    "default it is detected.",
)
@declared(fluinad.TrainOptions, device="The device for --encoder: cpu, cuda or cuda:N.")
@output_format()
@language_pair
def command(source: str, target: str, output: str, jobs: int, form: str, **values: Any) -> None:
    """Write a corpus again as plain text, without the pairs that would teach a model errors.

    It removes pairs that are misaligned, untranslated, garbled or in the wrong language. Your own
    files are never changed. This is one of the steps of `fluinad prepare`.
    """
    more = given(fluinad.FitOptions, values) | given(fluinad.TrainOptions, values)
    done = fluinad.clean(source, target, output, jobs=jobs, dev=values["dev"], **more)
    if form == "json":
        print(pretty_json(done.to_dict()))
    else:
        print(*map(printable, _summary(done)), sep="\n")


def _summary(done: "fluinad.Cleaned") -> Iterator[str]:
    yield f"Cleaning kept {_counted(done.kept, 'pair')}, in {done.source} and {done.target}."
    if done.removed:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in done.reasons.items())
        removed = _counted(done.removed, "pair")
        yield f"It removed {removed} ({reasons}). {done.removed_file} lists each with its reason."
    else:
        yield "It removed no pair."
    for first, last in done.stretches[:_STRETCHES_TO_PRINT]:
        yield (
            f"The translations in lines {first:,} to {last:,} have slipped by one line against "
            "their sources. Put them back in step to keep those pairs."
        )
    if done.line_breaks:
        breaks = _counted(done.line_breaks, "line break")
        pairs = _counted(done.pairs_with_line_breaks, "pair")
        yield f"It replaced {breaks} inside {pairs} with spaces, since a trainer reads by lines."
    if done.dev:
        yield f"It set a dev set apart, in {done.dev[0]} and {done.dev[1]}."
    yield f"Next step: {done.next_step}"


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
