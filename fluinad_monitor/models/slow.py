"""A slow model: one that is asked questions about segments, and must not hold up training."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from hashlib import blake2b

Question = tuple[str, ...]
Answer = Sequence[float | str]  # A run stores it as JSON.
Answerer = Callable[[Sequence[Question]], Iterator[Mapping[Question, Answer]]]

POLL = 0.2  # Seconds between the empty batches that a model yields while it waits.


class SlowModel(ABC):
    """The base class of scoring models, such as COMET, that are too slow to hold up training.

    It remembers each answer, so that nothing is asked twice.
    `revision` names the weights. An answer holds for that revision alone.
    """

    def __init__(self, revision: str) -> None:
        self.revision = revision
        self.answers: dict[str, Answer] = {}

    @abstractmethod
    def questions(
        self, output: str, references: Sequence[str], source: str | None
    ) -> list[Question]:
        """The questions that scoring one segment will ask."""

    @abstractmethod
    def answer(self, questions: Sequence[Question]) -> Iterator[Mapping[Question, Answer]]:
        """Answer the questions, a batch at a time and in any order."""

    def beside_training(self) -> AbstractContextManager[Answerer]:
        """A context with the function that replaces `answer` while the trainer runs.

        It must neither draw on a global random generator nor change a global setting.
        """
        return nullcontext(self.answer)

    @property
    def needs_trainer_to_wait(self) -> bool:
        """Whether answering beside training would disturb the trainer."""
        return False

    def while_trainer_waits(
        self, questions: Sequence[Question]
    ) -> Iterator[Mapping[Question, Answer]]:
        """Answer the questions in a run, if the model `needs_trainer_to_wait`."""
        return self.answer(questions)

    def is_lasting(self, answer: Answer) -> bool:
        """Whether an answer is kept on disk. Otherwise the next process asks again."""
        return True

    def ask(self, questions: Sequence[Question]) -> list[Answer]:
        """The answer to each question, in order. Only new questions go to the model."""
        for _ in self.work_through(questions, self.answer):
            pass
        return [self._recall(self._key(question)) for question in questions]

    def knows(self, questions: Sequence[Question]) -> bool:
        """Whether every one of the questions has been answered already."""
        return all(self._key(question) in self.answers for question in questions)

    def work_through(
        self, questions: Sequence[Question], answerer: Answerer
    ) -> Iterator[dict[str, Answer]]:
        """Answer the questions that are new, and yield each batch of answers by their keys."""
        new = [q for q in dict.fromkeys(questions) if self._key(q) not in self.answers]
        for batch in answerer(new) if new else ():
            answers = {self._key(question): answer for question, answer in batch.items()}
            self.answers.update(answers)
            yield answers

    def _recall(self, key: str) -> Answer:
        return self.answers[key]

    def _key(self, question: Question) -> str:
        return answer_key(self.revision, question)


def answer_key(revision: str, question: Question) -> str:
    """Hash a judge model's revision and input texts into the key that caches its answer."""
    return blake2b("\n".join((revision, *question)).encode(), digest_size=12).hexdigest()
