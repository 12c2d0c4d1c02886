"""A slow model: one that is asked questions about segments, and must not hold up training."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b

Question = tuple[str, ...]
Answer = Sequence[float | str]  # A run stores it as JSON.


class SlowModel(ABC):
    """The base of every slow model. It remembers each answer, so that nothing is asked twice.

    `revision` names the weights. An answer holds for that revision alone.
    """

    def __init__(self, revision: str) -> None:
        self.revision = revision
        self.answers: dict[str, Answer] = {}

    @abstractmethod
    def questions(
        self, output: str, references: Sequence[str], source: str | None
    ) -> list[Question]:
        """All that scoring this segment will ask."""

    @abstractmethod
    def answer(self, questions: Sequence[Question]) -> Iterator[Mapping[Question, Answer]]:
        """The answers, a batch at a time and in any order."""

    def ask(self, questions: Sequence[Question]) -> list[Answer]:
        for _ in self.work_through(questions):
            pass
        return [self.answers[self._key(question)] for question in questions]

    def knows(self, questions: Sequence[Question]) -> bool:
        return all(self._key(question) in self.answers for question in questions)

    def work_through(self, questions: Sequence[Question]) -> Iterator[dict[str, Answer]]:
        """Answer those that are new, and yield each batch as `answers` holds it."""
        new = [q for q in dict.fromkeys(questions) if self._key(q) not in self.answers]
        for batch in self.answer(new) if new else ():
            answers = {self._key(question): answer for question, answer in batch.items()}
            self.answers.update(answers)
            yield answers

    def _key(self, question: Question) -> str:
        return blake2b("\n".join((self.revision, *question)).encode(), digest_size=12).hexdigest()
