"""Asking the trainer's interpreter what it would do, and refusing what could not be monitored."""

import json
import os
import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Stored
from fluinad_monitor.hook_files import hook_file
from fluinad_monitor.options import DevSet
from fluinad_monitor.readers.bilingual import with_factors
from fluinad_monitor.readers.lines import path_list, read_parallel
from fluinad_monitor.storage import read_json
from fluinad_monitor.trainers.interpreter import cause_of_failure, run_python

_DECODER_METRICS = ("bleu", "chrf", "rouge1", "ter", "fi-guarded")


@dataclass(frozen=True)
class Start:
    """Sockeye's major version and parsed arguments, for a training that is about to start."""

    generation: int
    arguments: Stored


def hook_command(python: str, sockeye_args: Sequence[str]) -> list[str]:
    """The command line that runs `sockeye.train`, patched so that its checkpoints are scored."""
    return [python, hook_file("__main__.py"), *sockeye_args]


def hook_environment(spec: Stored) -> dict[str, str]:
    """The environment variables that pass `spec` to the monitor's code inside Sockeye's process."""
    return os.environ | {"FLUINAD_HOOK": json.dumps(spec, default=str)}


def preflight(python: str, sockeye_args: Sequence[str]) -> Start | None:
    """Have Sockeye parse and check its arguments. Returns None if they only ask for its help."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "preflight.json"
        environment = hook_environment({"preflight": str(report)})
        done = run_python(*hook_command(python, sockeye_args), environment=environment)
        findings = read_json(report) if report.exists() else {}
    if "arguments" in findings:
        return Start(findings["generation"], findings["arguments"])
    if "missing" in findings:
        pip = shlex.join([python, "-m", "pip", "install"])
        raise FluinadError(
            f"{python} has no Sockeye; name an interpreter that does with --python, or run: "
            f"{pip} torch numpy pyyaml sacrebleu && {pip} --no-deps sockeye==3.1.34"
        )
    if done.returncode == 0:
        return None
    cause = cause_of_failure(done)
    raise FluinadError(f"Sockeye in {python} cannot start: {cause.split(': error: ')[-1]}")


def refuse_unmonitorable(start: Start, dev_sets: Sequence[DevSet]) -> None:
    """Raise if Sockeye's arguments or the further dev sets ask for what cannot be monitored."""
    given = start.arguments
    refusals = {
        "under DeepSpeed (--local_rank), Sockeye turns off the checkpoint decoder, which leaves no "
        "translations to score; use torchrun and --dist": given.get("local_rank") is not None,
        "Horovod is not supported; train with plain Sockeye and follow it with `fluinad watch`": (
            given.get("horovod")
        ),
        "--decode-and-evaluate 0 leaves no translations to score; use 500, or -1 for all": (
            given["decode_and_evaluate"] == 0 and not _decodes_anyway(start)
        ),
        "Sockeye 1 would prune weights before decoding them; use --keep-last-params 2 or more": (
            start.generation == 1 and given["keep_last_params"] == 1
        ),
        "--cache-metric fi is not needed: the monitor keeps those weights itself (--keep)": (
            given.get("cache_metric") in ("fi", "fi-guarded")
        ),
        "--dev-set needs Sockeye 2 or 3; Sockeye 1 decodes only its validation set": (
            start.generation == 1 and dev_sets
        ),
    }
    for message, applies in refusals.items():
        if applies:
            raise FluinadError(message)
    if len({dev_set.name for dev_set in dev_sets}) < len(dev_sets):
        raise FluinadError("each --dev-set needs a name of its own")
    factors = len(given["validation_source_factors"])
    for dev_set in dev_sets:
        sources = path_list(dev_set.source)
        if len(sources) != factors + 1 or not dev_set.references:
            raise FluinadError(
                f"--dev-set {dev_set.name} needs a reference, and a source with {factors} factor "
                "files after it, separated by commas"
            )
        for _ in read_parallel([*chain(*with_factors(sources, dev_set.references))]):
            pass


def _decodes_anyway(start: Start) -> bool:
    metrics = _DECODER_METRICS[:1] if start.generation == 1 else _DECODER_METRICS
    return start.arguments["optimized_metric"] in metrics
