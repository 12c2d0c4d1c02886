"""The base of the judges that a user brings: a chat server, a function, or COMET."""

from collections.abc import Iterator, Sequence

from fluinad_monitor.errors import printable
from fluinad_monitor.judges.judge_function import GAP
from fluinad_monitor.models.slow import Answer, Question, SlowModel
from fluinad_monitor.options import OwnJudge

_BATCH = 64

Batches = Iterator[dict[Question, Answer]]


class BroughtJudge(SlowModel):
    """The base class of user-supplied translation raters: COMET, a chat server or a function.

    Each is asked about a source, an output and a reference. A missing one is blank.
    An answer is a score from 0, for wrong, to 1. A judge that lists errors in place of a score
    gives 0 or 1, and then the words that it objects to.
    """

    # Whether its low scores are findings. Otherwise they are hints, until the user sets a level.
    has_fixed_scale = True

    def __init__(self, given: OwnJudge, name: str, revision: str) -> None:
        super().__init__(revision)
        self.given = given
        self.name = printable(name).replace("|", "/")

    def questions(
        self, output: str, references: Sequence[str], source: str | None
    ) -> list[Question]:
        return [(source or "", output, references[0] if references else "")]

    def score_in(self, answer: Answer) -> float | None:
        """The score in an answer, or None for a list of errors or an unusable reply."""
        return float(answer[0]) if len(answer) == 1 and answer[0] != GAP else None

    def is_lasting(self, answer: Answer) -> bool:
        return list(answer) != [GAP]

    def _recall(self, key: str) -> Answer:
        """A request that failed is a gap in this result only, and is sent again for the next."""
        return self.answers.get(key, (GAP,))


def in_batches(questions: Sequence[Question]) -> Iterator[Sequence[Question]]:
    """Split the segments to be rated into fixed-size batches for the user's judge model."""
    return (questions[start : start + _BATCH] for start in range(0, len(questions), _BATCH))
