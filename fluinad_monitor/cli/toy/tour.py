"""The demo: the commands that a user would run, on the toy task."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fluinad_monitor.checks.check import in_words
from fluinad_monitor.cli.toy.language import write_glossary, write_task
from fluinad_monitor.comparing.probe import probe
from fluinad_monitor.data.prepare import prepare
from fluinad_monitor.data.prepared import prepared_text
from fluinad_monitor.errors import FluinadError, public
from fluinad_monitor.evaluation.result import is_fluent
from fluinad_monitor.evaluation.scorer import Scorer
from fluinad_monitor.evaluation.segment import Segment, riskiest_first
from fluinad_monitor.next_step import fluinad_command
from fluinad_monitor.options import DevSet
from fluinad_monitor.outputs.board import FIRST_SCREEN
from fluinad_monitor.releasing.release import release
from fluinad_monitor.releasing.summary import release_text
from fluinad_monitor.reporting.report import report
from fluinad_monitor.run.run import Run
from fluinad_monitor.storage import StrPath, write_bytes
from fluinad_monitor.trainers import scored_run

_PARENTS_SETTINGS = """--use-cpu --num-layers 1 --num-embed 64 --transformer-model-size 64
    --transformer-attention-heads 4 --transformer-feed-forward-num-hidden 128 --max-seq-len 26
    --batch-type sentence --batch-size 32 --shared-vocab --decode-and-evaluate -1
    --transformer-dropout-attention 0 --transformer-dropout-act 0
    --initial-learning-rate 0.002 --checkpoint-interval 20 --max-updates 360"""
_ADAPTATION = """--initial-learning-rate 0.006 --learning-rate-scheduler-type linear-decay
    --checkpoint-interval 200 --max-updates 1400"""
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
    """Prepare, train and release a toy model in `folder`, with comments. Returns the report."""
    root = Path(folder)
    notice, data, general, medical = (root / n for n in ("SYNTHETIC", "data", "general", "medical"))
    is_ours = notice.is_file() and notice.read_bytes() == _NOTICE.encode()
    if root.exists() and any(root.iterdir()) and not is_ours:
        raise FluinadError(f"{root} holds other files; give the demo an empty folder")
    write_bytes(notice, _NOTICE.encode())
    noise = {"general": 0.3, "medical": 0.05}
    write_task(data, {"general": 8000, "medical": 4000}, dev_size=500, noise=noise)

    _say("This demo adapts a model of general text to medical text, so that it knows both.")
    print("The text is synthetic, from an invented language into English. Sockeye is real.")
    _say("First we need a model to adapt. As it trains, the monitor scores each checkpoint.")
    print("FI is the share of translations that read well and mean something else.")
    _train_parent(data.absolute(), general, python)
    _show_flagged(scored_run(general))

    _say("Step 1 of 3. Prepare the medical text.")
    command = _prepare(data.absolute(), general, root.absolute() / "prepared", python)

    _say("Step 2 of 3. Train with that command. Checkpoint 0 is the model that we start from.")
    write_glossary(glossary := data / "medical.glossary.csv", "medical")
    command[2:2] = ["--glossary", str(glossary)]
    _train([*command, *_ADAPTATION.split()], medical)
    _show_critical(scored_run(medical))

    _say("Step 3 of 3. Choose the weights to ship, and test them.")
    print("It would also test tags, addresses and numbers, but the toy language has none.")
    _show(fluinad_command("release", medical, "--probes", 0))
    print(release_text(release(medical, probes=0, python=python)))
    _show_cure(medical, python)

    page = report([general, medical], root / "report.html")
    _say("To look closer:")
    print(f"The curves:  {shlex.join([_beside_python('tensorboard'), '--logdir', str(root)])}")
    print(f"             and open {FIRST_SCREEN}")
    print(f"The report:  {page}")
    return page


def _say(message: str) -> None:
    print(f"\n{message}", flush=True)


def _show(command: Sequence[str]) -> None:
    print(f"$ {shlex.join(command)}\n", flush=True)


def _beside_python(program: str) -> str:
    """So that the printed command works in a shell where the environment is not activated."""
    path = Path(sys.executable).with_name(program)
    return str(path) if path.exists() else program


def _sides(data: Path, text: str) -> tuple[Path, Path]:
    return data / f"{text}.src", data / f"{text}.trg"


def _train_parent(data: Path, model_dir: Path, python: StrPath | None) -> None:
    (source, target), (src, ref) = _sides(data, "general.train"), _sides(data, "general.dev")
    own = ["--python", python] if python else []
    text = ["-s", source, "-t", target, "-vs", src, "-vt", ref]
    _train(fluinad_command("train", *own, "--", *_PARENTS_SETTINGS.split(), *text), model_dir)


def _prepare(data: Path, parent: Path, output: Path, python: StrPath | None) -> list[str]:
    """Run `prepare`, and return the command that it ends with."""
    (source, target), (src, ref) = _sides(data, "medical.train"), _sides(data, "medical.dev")
    old_dev = _sides(data, "general.dev")
    flags = ["--source", source, "--target", target, "--src", src, "--ref", ref]
    flags += ["--parent", parent, "--dev-set", "general", *old_dev, "-o", output]
    _show(fluinad_command("prepare", *flags))
    dev_sets = [DevSet("general", *old_dev)]
    done = prepare(
        source, target, output, parent=parent, src=src, ref=ref, dev_sets=dev_sets, python=python
    )
    print(prepared_text(done), flush=True)
    assert done.next_command
    return list(done.next_command)


def _train(command: Sequence[str], model_dir: Path) -> None:
    """Run a `fluinad train` command, and show the monitor's account of it without Sockeye's."""
    program = [sys.executable, "-m", "fluinad_monitor", *command[1:]]
    program += ["--overwrite-output", "--output", str(model_dir)]
    line = ""
    with subprocess.Popen(
        program, stderr=subprocess.PIPE, encoding="utf-8", errors="replace"
    ) as process:
        assert process.stderr
        try:
            for line in process.stderr:
                if line.startswith("[INFO:fluinad]") and "Next step:" not in line:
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
    _say("A model learns to write before it learns to translate. These outputs of checkpoint")
    print(f"{worst.checkpoint} are FI, or fluently inadequate:\n")
    flagged = (s for s in run.segments.read(worst) if s.has("fi") and not s.has("looping"))
    for segment in riskiest_first(flagged)[:2]:
        print(f"  reference: {segment.reference}\n  output:    {segment.output}\n")


def _show_cure(model_dir: Path, python: StrPath | None) -> None:
    """Test the released model for the fault that `prepare` found in its parent."""
    joined = probe(model_dir, count=30, python=python)[0].kinds["joined"]
    _say("In step 1, the parent lost one of two sentences on a line, so `prepare` hardened it.")
    print(f"The released model loses one in {joined.failed} of {joined.probes} tests.")


def _show_critical(run: Run) -> None:
    scorer = Scorer(run.layout.profile, [_DOSE.format(2)])
    (segment,) = map(Segment.of, scorer.score([_DOSE.format(20)]).segments)
    _say("The critical rate also counts small errors that BLEU hardly sees, like this made-up one:")
    print(f"\n  reference: {segment.reference}\n  output:    {segment.output}")
    findings = "; ".join(map(in_words, segment.findings))
    print(f"  Its BLEU is {segment.score('bleu'):.0f}, and the checks find: {findings}")
