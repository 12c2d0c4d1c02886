"""The command `fluinad release`."""

import logging
from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.options import (
    additions,
    declared,
    given,
    language_pair,
    model_options,
    output_format,
    with_own_judge,
)
from fluinad_monitor.storage import pretty_json

log = logging.getLogger(__name__)


@click.command("release")
@click.argument("model_dir")
@click.option("-o", "--output", metavar="DIR", help="A new folder; by default MODEL_DIR/release.")
@click.option(
    "--against",
    metavar="MODEL",
    help="The model to compare with; by default the parent, or else the trainer's best.",
)
@click.option("--src", metavar="FILE", help="Test text; by default part of the dev set.")
@click.option("--ref", metavar="FILE", help="Its translations.")
@click.option(
    "--accept",
    multiple=True,
    metavar="LOSS[=POINTS]",
    help="Ship despite a loss on this measure, dev set or kind of probe, up to that size; "
    "repeatable.",
)
@click.option(
    "--export",
    multiple=True,
    metavar="FORMAT",
    help="Also convert the model to ctranslate2 or ctranslate2:int8, and test that; repeatable.",
)
@click.option(
    "--checkpoint", type=int, metavar="N", help="Release this checkpoint, and try no other weights."
)
@click.option(
    "--command",
    type=fluinad.Command,
    metavar="COMMAND",
    help="A shell command that translates its input with {weights}, for any other toolkit.",
)
@click.option(
    "--probes",
    default=50,
    metavar="N",
    show_default=True,
    help="Number of probes of each kind to translate. 0 skips them.",
)
@click.option("--parent", metavar="PATH", help="The parent's weights, if they have moved.")
@declared(fluinad.SelectPolicy, "max_forgetting", "rate", "margin")
@declared(fluinad.TrainOptions, "dev_sets", "device")
@additions
@model_options
@output_format()
@language_pair
def command(model_dir: str, form: str, **values: Any) -> None:
    """Choose the weights to ship, and say whether they beat what you have.

    It exits 1 and writes no model if the verdict is worse or mixed, unless you accept that loss.
    It exits 2 if the model cannot be judged.
    """
    from fluinad_monitor.releasing.summary import release_text

    policy = fluinad.SelectPolicy(**given(fluinad.SelectPolicy, values))
    values["dev_sets"] = given(fluinad.TrainOptions, values).get("dev_sets", ())
    del values["max_forgetting"], values["rate"], values["margin"]
    done = fluinad.release(model_dir, policy=policy, **with_own_judge(values))
    for name, result in done.results.items():
        for warning in result.warnings:
            log.warning(f"on {name}, {warning}" if name else warning)
    print(pretty_json(done.to_dict()) if form == "json" else release_text(done))
    if not (done.model and all(done.exports.values())):
        raise click.exceptions.Exit(1)
