"""The command `fluinad harden`."""

from collections.abc import Iterator
from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.help_page import ExplainedCommand
from fluinad_monitor.cli.options import declared, language_pair, model_options, output_format
from fluinad_monitor.errors import printable
from fluinad_monitor.storage import pretty_json


@click.command(
    "harden",
    cls=ExplainedCommand,
    example="fluinad harden --source train.de --target train.en --for model -o hardened",
    usual="--source --target --pair --output --for --segment --format",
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
    help="The folder to write the corpus to, with the new pairs mixed in.",
)
@click.option(
    "--for",
    "model",
    metavar="MODEL",
    help="A model to probe first, so that only the kinds of pair that it fails are added. By "
    "default every kind is added.",
)
@click.option(
    "--checkpoint",
    type=int,
    metavar="N",
    help="The checkpoint to probe, if --for names a monitored run. By default it is the run's "
    "release, or else its best checkpoint.",
)
@click.option(
    "--src",
    metavar="FILE",
    help="The source text of your dev set. No new pair is made from it, and --for makes its "
    "probes from it. By default it is the dev set of the --for run.",
)
@click.option("--ref", metavar="FILE", help="The reference translations of --src.")
@click.option(
    "--share",
    default=0.3,
    metavar="X",
    show_default=True,
    help="Number of new pairs to add for each pair of the corpus.",
)
@click.option(
    "--seed",
    default=1,
    metavar="N",
    show_default=True,
    help="The seed for the random edits. The same seed gives the same pairs.",
)
@click.option(
    "--jobs",
    default=1,
    metavar="N",
    show_default=True,
    help="Number of processes that make the new pairs. -1 uses every core.",
)
@click.option(
    "--source-factor",
    "source_factors",
    multiple=True,
    metavar="FILE",
    help="A file of Sockeye source factors for --source. Repeat the flag for each factor.",
)
@declared(
    fluinad.TrainOptions,
    segment="A shell command that cuts plain text into the corpus's subwords, such as "
    "'subword-nmt apply-bpe -c codes'. Give it for a corpus in subwords, or only two "
    "kinds of pair can be made. It cuts both sides.",
)
@model_options
@declared(fluinad.TrainOptions, "device")
@output_format()
@language_pair
def command(form: str, **values: Any) -> None:
    """Write a corpus again with hard cases added, such as two sentences on one line.

    The new pairs are made with the edits of `fluinad probe`, so that training on them teaches a
    model to pass such probes. Your own files are never changed. This is one of the steps of
    `fluinad prepare`.
    """
    done = fluinad.harden(**values)
    if form == "json":
        print(pretty_json(done.to_dict()))
    else:
        print(*map(printable, _summary(done, values["model"])), sep="\n")


def _summary(done: "fluinad.Hardened", model: str | None) -> Iterator[str]:
    if done.weights:
        yield f"To see which kinds of pair are needed, we probed {done.weights} of {model}."
    added = f"Hardening added {done.added:,} pairs to the {done.pairs:,} of the corpus"
    counts = ", ".join(f"{count:,} {kind}" for kind, count in done.kinds.items())
    yield f"{added}. By kind: {counts}." if counts else f"{added}."
    if done.in_dev_set:
        yield f"Pairs left out because the folder's dev set has their sources: {done.in_dev_set:,}"
    if done.line_breaks:
        yield f"Line breaks inside segments that were replaced with spaces: {done.line_breaks:,}"
    for reason in dict.fromkeys(done.off.values()):
        kinds = ", ".join(f"'{kind}'" for kind in done.off if done.off[kind] == reason)
        yield f"No {kinds} pairs were added: {reason}"
    yield f"Next step: {done.next_step}"
