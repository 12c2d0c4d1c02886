"""The command `fluinad score`."""

import logging
from typing import Any

import click

import fluinad_monitor as fluinad
from fluinad_monitor.cli.help_page import ExplainedCommand
from fluinad_monitor.cli.options import declared, language_pair, test_set, with_own_judge
from fluinad_monitor.storage import pretty_json

log = logging.getLogger(__name__)


@click.command(
    "score",
    cls=ExplainedCommand,
    example="fluinad score --hyp output.en --ref test.en --src test.de",
    usual="--hyp --ref --src --pair --profile --segments --glossary --judge --format",
)
@click.option(
    "--hyp",
    required=True,
    metavar="FILE",
    help="The translations to score, one for each line of --ref or --src.",
)
@click.option(
    "--profile",
    metavar="DIR",
    help="A folder from `fluinad fit`, which is needed to find FI: translations that read well "
    "but are unrelated to their reference. Without it, you get BLEU, chrF and the checks "
    "for critical errors.",
)
@test_set
@declared(fluinad.TrainOptions, "recalibrate")
@click.option(
    "--segments",
    metavar="FILE.jsonl",
    help="Also write each segment's scores and findings to this JSON Lines file.",
)
@click.option(
    "--jobs",
    default=1,
    metavar="N",
    show_default=True,
    help="Number of processes to score with. -1 uses every core.",
)
@language_pair
def command(hyp: str, profile: str | None, form: str, device: str | None, **values: Any) -> None:
    """Score a file of translations, and count its critical errors, such as a changed number.

    The translations may be from any system. Give --ref, --src or both to score them against.
    """
    from fluinad_monitor.outputs.tables import result_table

    result = fluinad.score(profile, hyp, device=device or "cpu", **with_own_judge(values))
    for warning in result.warnings:
        log.warning(warning)
    print(pretty_json(result.to_dict()) if form == "json" else result_table(result))
