"""COMET as a judge. Its pins conflict with ours, so it runs in an interpreter of its own."""

import math
import os
import shutil
import sys
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.hook_files import hook_file
from fluinad_monitor.judges.brought_judge import Batches, BroughtJudge, in_batches
from fluinad_monitor.judges.judge_function import GAP
from fluinad_monitor.judges.judge_process import JudgeError, JudgeProcess
from fluinad_monitor.models.slow import Answer, Answerer, Question
from fluinad_monitor.options import COMET, COMET_MODEL, OwnJudge


class Comet(BroughtJudge):
    """A judge that rates translations with a COMET model, which runs in a separate process.

    Its scores are passed on as they are, whatever their scale.
    """

    has_fixed_scale = False

    def __init__(self, given: OwnJudge, device: str) -> None:
        model = given.model or COMET_MODEL
        name, revision = _identity(Path(model)) if os.path.exists(model) else (model, model)
        super().__init__(given, f"{COMET} {name}", f"{COMET} {revision}")
        python = os.fspath(given.python or sys.executable)
        if not shutil.which(python):
            raise FluinadError(f"--judge-python {python} is not a program that can be run")
        self._request = (os.path.abspath(model) if os.path.exists(model) else model), device
        self._command = [
            os.path.abspath(shutil.which(python) or python),
            hook_file("comet_scorer.py"),
        ]
        self._process = JudgeProcess(self.name, self._command)
        weakref.finalize(self, self._process.close)

    def questions(
        self, output: str, references: Sequence[str], source: str | None
    ) -> list[Question]:
        if source is None:
            raise FluinadError("--judge comet needs the sources; give --src")
        return super().questions(output, references, source)

    def answer(self, questions: Sequence[Question]) -> Batches:
        return self._answer_in(self._process, questions)

    @contextmanager
    def beside_training(self) -> Iterator[Answerer]:
        with closing(JudgeProcess(self.name, self._command)) as process:
            yield partial(self._answer_in, process)

    def _answer_in(self, process: JudgeProcess, questions: Sequence[Question]) -> Batches:
        try:
            for batch in in_batches(questions):
                for scores in process.answer(self._request, batch):
                    yield {question: _answer(score) for question, score in scores.items()}
        except JudgeError as error:
            raise FluinadError(f"the judge {self.name} failed: {str(error)[:400]}") from error


def _answer(score: float | None) -> Answer:
    return (GAP,) if score is None or not math.isfinite(score) else (score,)


def _identity(model: Path) -> tuple[str, str]:
    """A local model's name, which is its folder's, and what tells it from a changed one."""
    checkpoint = model / "checkpoints" / "model.ckpt" if model.is_dir() else model
    if not checkpoint.is_file():
        raise FluinadError(f"--judge-model {model} is not a COMET model: it has no {checkpoint}")
    status, path = checkpoint.stat(), checkpoint.absolute()
    return path.parent.parent.name, f"{path} {status.st_size} {status.st_mtime_ns}"
