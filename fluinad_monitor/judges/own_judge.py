"""A judge that the user brings: a chat server, a function, or COMET.

A profile keeps its name and nothing else, so only the call that names it sends text or runs code.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property, partial

from fluinad_monitor.formats import Stored
from fluinad_monitor.judges.brought_judge import Batches, BroughtJudge, in_batches
from fluinad_monitor.judges.chat import ChatServer
from fluinad_monitor.judges.chat_prompt import PROMPT_VERSION
from fluinad_monitor.judges.comet import Comet
from fluinad_monitor.judges.global_state import SeparateState
from fluinad_monitor.judges.judge_function import answer_from_words, call_judge, imported
from fluinad_monitor.judges.judge_process import JudgeError, JudgeProcess
from fluinad_monitor.models.kind import Fitting, ModelKind
from fluinad_monitor.models.slow import Answer, Answerer, Question, answer_key
from fluinad_monitor.options import COMET, JudgeFunction, OwnJudge

log = logging.getLogger(__name__)


class _Server(BroughtJudge):
    """A large language model behind an OpenAI-compatible server."""

    def __init__(self, given: OwnJudge) -> None:
        model = str(given.model)
        self._server = ChatServer(str(given.judge), model, given.timeout)
        # Only digests of the revision are stored, so the URL is not.
        super().__init__(given, model, f"{model} at {self._server.url}, prompt {PROMPT_VERSION}")
        self._revision_without_url = f"{model}, prompt {PROMPT_VERSION}"

    def work_through(
        self, questions: Sequence[Question], answerer: Answerer
    ) -> Iterator[dict[str, Answer]]:
        inherited = self._inherited(questions)
        self.answers.update(inherited)
        yield inherited
        yield from super().work_through(questions, answerer)

    def answer(self, questions: Sequence[Question]) -> Batches:
        for replies in self._server.errors_in(questions):
            yield {question: answer_from_words(errors) for question, errors in replies.items()}

    def score_in(self, answer: Answer) -> float | None:
        return None

    def _inherited(self, questions: Sequence[Question]) -> dict[str, Answer]:
        """Answers that the first release stored without a URL, under their keys with one.

        They pass to the first server that resumes the run, and one more entry names that heir.
        """
        heir_key, this_server = answer_key(self._revision_without_url, ()), [self._key(())]
        if self.answers.get(heir_key, this_server) != this_server:
            return {}
        inherited = {}
        for question in questions:
            answer = self.answers.get(answer_key(self._revision_without_url, question))
            if answer and not self.knows([question]):
                inherited[self._key(question)] = answer
        return {heir_key: this_server, **inherited} if inherited else {}


class _Function(BroughtJudge):
    """A function of the user's.

    It may seed or draw on the trainer's random generators, so it never runs in the trainer's
    process while the trainer does. It gets a process of its own, or else the trainer waits.
    """

    def __init__(self, given: OwnJudge) -> None:
        function = given.judge
        name = function if isinstance(function, str) else name_of(function)
        super().__init__(given, name, name)
        self._state, self._import_name = SeparateState(), None
        if isinstance(function, str):
            if not function.startswith("__main__:"):
                self._import_name = function
            with self._state.in_force():
                function = imported(function)
        self._function = function
        self._works_apart: bool | None = None  # In a process of its own. None until that is tried.

    def answer(self, questions: Sequence[Question]) -> Batches:
        self._state.share()
        yield from map(self._call, in_batches(questions))

    @property
    def needs_trainer_to_wait(self) -> bool:
        return self._portable is None or self._works_apart is False

    def while_trainer_waits(self, questions: Sequence[Question]) -> Batches:
        for batch in in_batches(questions):
            with self._state.in_force():
                answers = self._call(batch)
            yield answers

    @contextmanager
    def beside_training(self) -> Iterator[Answerer]:
        with closing(JudgeProcess(self.name)) as process:
            yield partial(self._answer_apart, process)

    @cached_property
    def _portable(self) -> bytes | str | None:
        """What another process can load the function from."""
        from fluinad_monitor.judges.portable import packed

        portable = self._import_name or packed(self._function)
        if portable is None:
            self._say_that_training_waits("it uses objects of this program")
        return portable

    def _answer_apart(self, process: JudgeProcess, questions: Sequence[Question]) -> Batches:
        assert self._portable
        try:
            for batch in in_batches(questions):
                yield from process.answer(self._portable, batch)
                self._works_apart = True
        except JudgeError as error:
            if self._works_apart or self._import_name:
                raise
            # It may rely on something that the program has set up, such as a library's key.
            process.close()
            self._say_that_training_waits(f"in a process of its own, {error}")
            self._works_apart = False

    def _call(self, batch: Sequence[Question]) -> dict[Question, Answer]:
        return dict(zip(batch, call_judge(self._function, self.name, batch), strict=True))

    def _say_that_training_waits(self, reason: str) -> None:
        log.info(
            f"training waits for the judge {self.name} at each evaluation ({reason}); "
            'a judge that is named as "module:function" runs beside training'
        )


def name_of(function: JudgeFunction) -> str:
    """The name of a function or callable object, as `module:function`."""
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"


def own_judge(given: OwnJudge, device: str) -> BroughtJudge:
    """Make the translation rater that the user named: COMET, a chat server or a function."""
    if given.judge == COMET:
        return Comet(given, device)
    return _Server(given) if given.is_server else _Function(given)


def _fit(fitting: Fitting) -> tuple[BroughtJudge, Stored]:
    assert fitting.options.own_judge
    judge = own_judge(fitting.options.own_judge, fitting.device)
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
