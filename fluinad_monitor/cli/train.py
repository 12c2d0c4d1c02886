"""The command `fluinad train`."""

import os
import sys
from contextlib import suppress
from typing import Any

import click

from fluinad_monitor.cli.config import config_file
from fluinad_monitor.cli.help_page import ExplainedCommand
from fluinad_monitor.cli.options import command_timeout, declared, given
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.options import FitOptions, SelectPolicy, StopPolicy, TrainOptions


@click.command(
    "train",
    cls=ExplainedCommand,
    example=r"""
        fluinad train --dev-set general general.de general.en -- \
          -s train.de -t train.en -vs dev.de -vt dev.en --max-updates 5000 -o model
    """,
    usual="--dev-set --stop --max-forgetting --glossary --probes --log-to --python --config",
)
@click.argument("sockeye_args", nargs=-1, metavar="-- <sockeye.train arguments>")
@config_file
@declared(TrainOptions)
@command_timeout
@declared(StopPolicy)
@declared(SelectPolicy)
@declared(FitOptions)
def command(sockeye_args: tuple[str, ...], **values: Any) -> None:
    """Train a Sockeye model, and count its misleading translations at every checkpoint.

    Give the flags below first, then --, and then the arguments of sockeye.train. The weights are
    those of a plain run. The error rates go to the log and to TensorBoard, and the best weights are
    kept for `fluinad release`.

    For Hugging Face, call trainer.add_callback(fluinad_monitor.HuggingFaceCallback()) in your own
    script instead. For Marian, see `fluinad marian --help`.

    A resumed run keeps its --stop, --patience, --target-fi, --warmup, --rate, --margin, --keep and
    --max-forgetting, each until you give it again.
    """
    options = train_options(values)
    if not sockeye_args:
        raise FluinadError("give Sockeye's arguments after --, as in `fluinad train -- -s ...`")
    from fluinad_monitor.trainers.sockeye.launch import prepare

    launch = prepare(list(sockeye_args), options)
    if launch:
        for descriptor in launch.descriptors:
            os.set_inheritable(descriptor, True)
        with suppress(OSError):
            sys.stderr.flush()
        # This process becomes the trainer, so signals and the exit status are Sockeye's own.
        os.execvpe(launch.command[0], launch.command, launch.environment)


def train_options(values: dict[str, Any]) -> TrainOptions:
    """The options of a run, from the values of the command's flags."""
    return TrainOptions(
        **given(TrainOptions, values),
        fit=FitOptions(**given(FitOptions, values)),
        stop=StopPolicy(**given(StopPolicy, values)),
        select=SelectPolicy(**given(SelectPolicy, values)),
    )
