"""The demo: the commands that a user would run, on the toy task."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from fluinad_monitor.checks.check import in_words
from fluinad_monitor.cli.toy.language import write_glossary, write_task
from fluinad_monitor.comparing.probe import probe
from fluinad_monitor.data.harden import harden
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.evaluation.probing import Probed
from fluinad_monitor.evaluation.result import is_fluent
from fluinad_monitor.evaluation.scorer import Scorer
from fluinad_monitor.evaluation.segment import Segment, riskiest_first
from fluinad_monitor.explaining.explain import explain
from fluinad_monitor.formats import Stored
from fluinad_monitor.outputs.board import FIRST_SCREEN
from fluinad_monitor.outputs.probes import failure_lines, side_by_side
from fluinad_monitor.releasing.select import select
from fluinad_monitor.reporting.report import report
from fluinad_monitor.reporting.summaries import explanation_summary
from fluinad_monitor.run.run import Run
from fluinad_monitor.storage import StrPath, write_bytes
from fluinad_monitor.trainers import scored_run

_MODEL = """--use-cpu --num-layers 1 --num-embed 64 --transformer-model-size 64
    --transformer-attention-heads 4 --transformer-feed-forward-num-hidden 128 --max-seq-len 14
    --batch-type sentence --batch-size 32 --shared-vocab --decode-and-evaluate -1 --overwrite-output
    --transformer-dropout-attention 0 --transformer-dropout-act 0"""
_FILES = {"-s": "train.src", "-t": "train.trg", "-vs": "dev.src", "-vt": "dev.trg"}
_DOSE = "the nurse measures {} mg of the serum in the pharmacy every morning ."
_THREADS = "OMP_NUM_THREADS"
_NOTICE = "The text in this folder is synthetic: `fluinad demo` generated it.\n"


@contextmanager
def _on_one_thread() -> Iterator[None]:
    """Sockeye's threads wait for each other, so beside other work one is several times faster."""
    before = os.environ.get(_THREADS)
    os.environ[_THREADS] = before or "1"
    try:
        yield
    finally:
        if before is None:
            del os.environ[_THREADS]


@public
@_on_one_thread()
def demo(folder: StrPath = "fluinad-demo", *, python: StrPath | None = None) -> Path:
    """Train, adapt, harden and release in `folder`, with comments. Returns the report."""
    root = Path(folder)
    notice, data, general, medical = (root / n for n in ("SYNTHETIC", "data", "general", "medical"))
    is_ours = notice.is_file() and notice.read_bytes() == _NOTICE.encode()
    if root.exists() and any(root.iterdir()) and not is_ours:
        raise FluinadError(f"{root} holds other files; give the demo an empty folder")
    write_bytes(notice, _NOTICE.encode())
    write_task(data, {"general": 8000, "medical": 4000}, dev_size=500, noise=0.3)
    own = ["--python", str(python)] if python else []

    def text(domain: str) -> list[str]:
        paths = (str(data.absolute() / f"{domain}.{end}") for end in _FILES.values())
        return [word for pair in zip(_FILES, paths, strict=True) for word in pair]

    _say("The text here is synthetic: an invented language into English. Sockeye is real.")
    _say("1. Train on the general domain. The model learns to write before it learns to translate.")
    schedule = "--initial-learning-rate 0.002 --checkpoint-interval 20 --max-updates 360"
    _train(own, [*text("general"), *schedule.split(), "-o", str(general)])
    _show_flagged(scored_run(general))

    _say("2. Adapt to the medical domain. Checkpoint 0 is the parent; `general` shows forgetting.")
    schedule = "--initial-learning-rate 0.001 --checkpoint-interval 15 --max-updates 210"
    write_glossary(glossary := data / "medical.glossary.csv", "medical")
    dev_set = ["--dev-set", "general", str(data / "general.dev.src"), str(data / "general.dev.trg")]
    _train(
        [*own, *dev_set, "--glossary", str(glossary)],
        [*text("medical"), *_parent(general), *schedule.split(), "-o", str(medical)],
    )

    _show_critical(scored_run(medical))

    _say("3. Provoke errors with edited sentences, and train a dropped second sentence away.")
    _show_hardening(root / "probes", own, python)

    _say("4. Choose what to ship. Each command here is the next step that the one before it gave.")
    _show_release(medical, own)

    page = report([general, medical], root / "report.html")
    _say("5. Look closer.")
    print(f"The curves:  {shlex.join([_beside_python('tensorboard'), '--logdir', str(root)])}")
    print(f"             and open {FIRST_SCREEN}")
    print(f"The report:  {page}")
    return page


def _say(message: str) -> None:
    print(f"\n{message}", flush=True)


def _beside_python(program: str) -> str:
    """So that the printed command works in a shell where the environment is not activated."""
    path = Path(sys.executable).with_name(program)
    return str(path) if path.exists() else program


def _train(own: list[str], sockeye_args: list[str]) -> None:
    """Run `fluinad train`, showing the monitor's lines and not Sockeye's."""
    command = [sys.executable, "-m", "fluinad_monitor", "train", *own, "--", *_MODEL.split()]
    line = ""
    with subprocess.Popen(
        [*command, *sockeye_args], stderr=subprocess.PIPE, encoding="utf-8", errors="replace"
    ) as process:
        assert process.stderr
        try:
            for line in process.stderr:
                if line.startswith("[INFO:fluinad]"):
                    print("  ", line.partition("] ")[2], end="", flush=True)
        except BaseException:
            process.terminate()
            raise
    if process.returncode:
        raise FluinadError(line.strip().removeprefix("fluinad: error: "))


def _show_flagged(run: Run) -> None:
    history = run.history
    fluent = [record for record in history.records if is_fluent(record.result)]
    worst = max(fluent or history.records, key=lambda record: record.result.fi_percent)
    _say(f"   At checkpoint {worst.checkpoint}, these outputs read well and mean something else.")
    flagged = (s for s in run.segments.read(worst) if s.has("fi") and not s.has("looping"))
    for segment in riskiest_first(flagged)[:3]:
        print(f"     reference: {segment.reference}\n     output:    {segment.output}\n")
    print("   `fluinad explain` looks for the cause.")
    found = explain(run.layout.model_dir, checkpoint=worst.checkpoint)
    for line in (*explanation_summary(found), f"Next step: {found.next_steps[0]}"):
        print(f"     {line}")


def _show_critical(run: Run) -> None:
    _say("   Critical errors that FI passes and BLEU hardly sees. The last one is made by hand.")
    found = (s for r in run.history.records for s in run.segments.read(r) if s.findings)
    own = max(
        (s for s in found if not s.has("inadequate")), key=lambda s: s.score("bleu"), default=None
    )
    scorer = Scorer(run.layout.profile, [_DOSE.format(2)])
    for segment in filter(None, (own, *map(Segment.of, scorer.score([_DOSE.format(20)]).segments))):
        findings = "; ".join(map(in_words, segment.findings))
        print(f"     reference: {segment.reference}\n     output:    {segment.output}")
        verdict = "FI" if segment.has("fi") else "not FI"
        print(f"     BLEU {segment.score('bleu'):.0f}, {verdict}; {findings}\n")


def _show_hardening(folder: Path, own: list[str], python: StrPath | None) -> None:
    """With a model of its own, since two sentences would not fit the others."""
    write_task(folder, {"general": 4000}, dev_size=100)
    source, target, src, ref = (folder / f"general.{end}" for end in _FILES.values())
    schedule = (
        "--max-seq-len 26 --initial-learning-rate 0.004 --checkpoint-interval {0} --max-updates {0}"
    )

    def trained(name: str, updates: int, *more: StrPath) -> Probed:
        model, validation = folder / name, ["-vs", str(src), "-vt", str(ref)]
        _train(
            own, [*validation, *schedule.format(updates).split(), *map(str, more), "-o", str(model)]
        )
        return probe(model, count=40, python=python)[0]

    before = trained("plain", 200, "-s", source, "-t", target)
    failure = next((one for one in before.failures if one.kind == "joined"), None)
    print(*failure_lines(asdict(failure)) if failure else (), sep="\n")
    hard = harden(source, target, folder / "data", model=before, src=src, share=1)
    _say(f"   Train on, with {hard.added:,} new pairs from `fluinad harden`, and probe again.")
    after = trained(
        "hardened", 300, "-s", hard.source, "-t", hard.target, *_parent(folder / "plain")
    )
    print(side_by_side([("before", before), ("after", after)]))


def _show_release(model_dir: Path, own: list[str]) -> None:
    """Follow `select` to `release`, and a refusal to the command that accepts its losses."""
    selection = select(model_dir)
    print(f"   $ {shlex.join(['fluinad', 'select', str(model_dir)])}\n{selection.advice}.")
    if not selection.next_command:
        raise FluinadError(f"the demo's run cannot be released: {selection.next_step}")
    done = _released_by([*selection.next_command, *own])
    if not done["model"] and "--accept" in (done["next_command"] or ()):
        _say("   The demo accepts those losses, and ships the same weights.")
        done = _released_by(done["next_command"])
    print(f"Next step: {done['next_step']}")


def _released_by(command: list[str]) -> Stored:
    """Run a call of `fluinad release`, print its verdict, and return its JSON."""
    _say(f"   $ {shlex.join(command)}")
    program = [sys.executable, "-m", "fluinad_monitor", *command[1:], "--format", "json"]
    ended = subprocess.run(program, capture_output=True, encoding="utf-8", errors="replace")
    if not ended.stdout:
        raise FluinadError(ended.stderr.strip().split("\n")[-1].removeprefix("fluinad: error: "))
    done: Stored = json.loads(ended.stdout)
    place = f"The model is in {done['model']}" if done["model"] else "No model is written."
    print(f"{done['verdict'].upper()}. {place}", *done["reasons"], sep="\n", flush=True)
    return done


def _parent(model: Path) -> list[str]:
    """The arguments that have Sockeye go on from a run's selected weights."""
    files = {"--source-vocab": "vocab.src.0.json", "--target-vocab": "vocab.trg.0.json"}
    vocabularies = (word for flag, name in files.items() for word in (flag, str(model / name)))
    return ["--params", str(Path(str(select(model).params)).absolute()), *vocabularies]
