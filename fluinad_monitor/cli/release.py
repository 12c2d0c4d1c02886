"""The command `fluinad release`."""

import logging
from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.help_page import ExplainedCommand
from fluinad_monitor.cli.options import (
    DEV_SET_TO_ADD,
    declared,
    given,
    judge_settings,
    language_pair,
    model_options,
    output_format,
    with_own_judge,
)
from fluinad_monitor.storage import pretty_json

log = logging.getLogger(__name__)


@click.command(
    "release",
    cls=ExplainedCommand,
    example="fluinad release medical/model --src test.de --ref test.en",
    usual="--src --ref --output --against --accept --dev-set --max-forgetting --export --segment "
    "--format",
)
@click.argument("model_dir")
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    help="A new folder to write the released model to. By default it is MODEL_DIR/release.",
)
@click.option(
    "--against",
    metavar="MODEL",
    help="The model to compare with, such as the one that is in use today. By default it is the "
    "model that the run started from, or else the trainer's best checkpoint.",
)
@click.option(
    "--src",
    metavar="FILE",
    help="The source text of a test set to judge the model on. By default a part of the dev set "
    "is used, but the trainer has validated on that, so a test set is safer.",
)
@click.option("--ref", metavar="FILE", help="The reference translations of --src.")
@click.option(
    "--accept",
    multiple=True,
    metavar="LOSS[=POINTS]",
    help="Release the model although it is worse on LOSS, by up to POINTS. LOSS is a dev set's "
    "name, a measure such as number, or probes. A refused release prints the value to give. "
    "Repeat the flag for each loss.",
)
@click.option(
    "--export",
    multiple=True,
    metavar="FORMAT",
    help="Also convert a Hugging Face or Marian model for serving, and test the conversion. "
    "FORMAT is ctranslate2 or ctranslate2:int8. Repeat the flag for both.",
)
@click.option(
    "--checkpoint",
    type=int,
    metavar="N",
    help="Release this checkpoint. By default the best weights are chosen among the checkpoints, "
    "their averages, and blends with the model that the run started from.",
)
@click.option(
    "--command",
    type=fluinad.Command,
    metavar="COMMAND",
    help="A shell command that translates the lines of its input with the weights at {weights}. "
    "Give it for a toolkit other than Sockeye, Marian and Hugging Face.",
)
@click.option(
    "--probes",
    default=50,
    metavar="N",
    show_default=True,
    help="Number of probes of each kind to translate. Probes are sentences that are edited to "
    "provoke errors. 0 skips them.",
)
@click.option(
    "--parent",
    metavar="PATH",
    help="The weights of the model that the run started from. Give them only if they have moved "
    "since training.",
)
@declared(fluinad.SelectPolicy, "max_forgetting", "rate", "margin")
@declared(fluinad.TrainOptions, "device", dev_sets=DEV_SET_TO_ADD)
@declared(
    fluinad.FitOptions,
    judge="A model that judges each translation, to find errors of meaning that the checks miss: "
    "comet, the URL of an OpenAI-compatible server, your own module:function, or an entailment "
    "model. With no value, it downloads a 0.6 GB entailment model. By default it is the run's own "
    "judge, if it had one, but a server has to be named again.",
    glossary="Terms that translations must use, as a table or a TBX file. By default they are the "
    "run's own terms.",
    verbatim="A regular expression for text that a translation must keep as it is, such as your "
    "product codes. Repeat the flag for each pattern. By default the run's own patterns are used.",
)
@judge_settings
@declared(
    fluinad.TrainOptions,
    segment="A shell command that cuts plain text into the model's subwords, such as 'subword-nmt "
    "apply-bpe -c codes'. Give it for a model that takes subwords. It cuts the probes, and --src "
    "if that is plain text.",
)
@model_options
@output_format()
@language_pair
def command(model_dir: str, form: str, **values: Any) -> None:
    """Choose a run's best weights, test them against your present model, and write them out.

    MODEL_DIR is the output folder of a run that was trained under the monitor. The released folder
    loads in the plain toolkit, and its RELEASE.md says what got better and worse.

    If the model is significantly worse in any way, no model is written and the exit status is 1,
    unless you --accept that loss. The status is also 1 if an --export is refused. It is 2 if the
    model cannot be judged, as with too little test text.
    """
    from fluinad_monitor.releasing.summary import release_text

    policy = fluinad.SelectPolicy(**given(fluinad.SelectPolicy, values))
    values["dev_sets"] = given(fluinad.TrainOptions, values).get("dev_sets", ())
    del values["max_forgetting"], values["rate"], values["margin"]
    done = fluinad.release(model_dir, policy=policy, **with_own_judge(values))
    for name, result in done.results.items():
        for warning in result.warnings:
            log.warning(f"on the dev set '{name}', {warning}" if name else warning)
    print(pretty_json(done.to_dict()) if form == "json" else release_text(done))
    if not (done.model and all(done.exports.values())):
        raise click.exceptions.Exit(1)
