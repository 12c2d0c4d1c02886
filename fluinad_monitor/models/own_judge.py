"""A judge that the user brings: a chat server, or a function.

A profile keeps its name and nothing else, so only the call that names it sends text or runs code.
"""

import math
import os
import pkgutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from numbers import Real

from fluinad_monitor.errors import FluinadError, describe, printable
from fluinad_monitor.formats import Stored
from fluinad_monitor.models.chat import PROMPT_VERSION, ChatServer
from fluinad_monitor.models.kind import Fitting, ModelKind
from fluinad_monitor.models.slow import Answer, Question, SlowModel
from fluinad_monitor.options import JudgeFunction, OwnJudge

GAP = -1.0  # In the place of a score, where the judge gave no usable reply.
_BATCH = 64
_MOST_WORDS = 8
_LONGEST_WORDS = 200


class BroughtJudge(SlowModel):
    """A judge that is asked about a source, an output and a reference. A missing one is blank.

    An answer is a score from 0, for wrong, to 1, and then the words that it objects to.
    """

    def __init__(self, name: str, revision: str) -> None:
        super().__init__(revision)
        self.name = printable(name).replace("|", "/")

    def questions(
        self, output: str, references: Sequence[str], source: str | None
    ) -> list[Question]:
        return [(source or "", output, references[0] if references else "")]


def _answer(errors: Iterable[str] | None) -> Answer:
    if errors is None:
        return (GAP,)
    words = [printable(one[:_LONGEST_WORDS]) for one in errors][:_MOST_WORDS]
    return (0.0 if words else 1.0, *words)


class _Server(BroughtJudge):
    """A large language model behind an OpenAI-compatible server."""

    def __init__(self, url: str, model: str, timeout: float) -> None:
        super().__init__(model, f"{model}, prompt {PROMPT_VERSION}")
        self._server = ChatServer(url, model, timeout)

    def answer(self, questions: Sequence[Question]) -> Iterator[dict[Question, Answer]]:
        for replies in self._server.errors_in(questions):
            yield {question: _answer(errors) for question, errors in replies.items()}


class _Function(BroughtJudge):
    """A function of the user's, such as one that calls COMET."""

    def __init__(self, function: str | JudgeFunction) -> None:
        name = function if isinstance(function, str) else name_of(function)
        super().__init__(name, name)
        self._function = _imported(function) if isinstance(function, str) else function

    def answer(self, questions: Sequence[Question]) -> Iterator[dict[Question, Answer]]:
        for start in range(0, len(questions), _BATCH):
            sources, outputs, references = zip(
                *(batch := questions[start : start + _BATCH]), strict=True
            )
            given, wanted = ([text or None for text in side] for side in (sources, references))
            try:
                verdicts = list(self._function(given, list(outputs), wanted))
            except (Exception, SystemExit) as error:
                raise FluinadError(
                    f"the judge {self.name} failed: {describe(error)[:300]}"
                ) from error
            if len(verdicts) != len(batch):
                raise FluinadError(
                    f"the judge {self.name} gave {len(verdicts)} verdicts on {len(batch)} segments"
                )
            yield dict(zip(batch, map(self._read, verdicts), strict=True))

    def _read(self, verdict: object) -> Answer:
        if isinstance(verdict, Real) and not isinstance(verdict, bool):
            # A learned metric strays a little past the ends of its scale.
            if not -1 <= (score := float(verdict)) <= 2 and not math.isnan(score):
                raise FluinadError(f"the judge {self.name} gave {score:g}; scale it from 0 to 1")
            return (GAP if math.isnan(score) else min(max(score, 0), 1),)
        if verdict is None or (
            isinstance(verdict, list | tuple) and all(isinstance(one, str) for one in verdict)
        ):
            return _answer(verdict)
        raise FluinadError(
            f"the judge {self.name} gave a {type(verdict).__name__}; a verdict is a score from 0 "
            "to 1, a list of the wrong words, or None"
        )


def name_of(function: JudgeFunction) -> str:
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"


def _imported(name: str) -> JudgeFunction:
    """As `python -m` does, it looks in the working directory too."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        function: JudgeFunction = pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        raise FluinadError(f"cannot import the judge {name}: {describe(error)[:300]}") from error
    if not callable(function):
        raise FluinadError(f"the judge {name} is no function")
    return function


def own_judge(given: OwnJudge) -> BroughtJudge:
    if given.is_server:
        return _Server(str(given.judge), str(given.model), given.timeout)
    return _Function(given.judge)


def _fit(fitting: Fitting) -> tuple[BroughtJudge, Stored]:
    assert fitting.options.own_judge
    judge = own_judge(fitting.options.own_judge)
    return judge, {"name": judge.name}


OWN_JUDGE: ModelKind[BroughtJudge] = ModelKind(
    "own_judge",
    "preparing the judge",
    _fit,
    lambda folder, settings, device: None,
    wanted=lambda fitting: fitting.options.own_judge,
    supplied=lambda options: True,
    signature=lambda settings, files: settings["name"],
)
