"""The public faces of scoring: a scorer, what it returns, and a system in a comparison."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field

from fluinad_monitor.errors import public
from fluinad_monitor.formats import Stored
from fluinad_monitor.next_step import NextStep
from fluinad_monitor.options import OwnJudge
from fluinad_monitor.profiles.profile import Profile
from fluinad_monitor.profiles.unfitted import given_profile, unfitted
from fluinad_monitor.scoring.evaluation import Evaluation
from fluinad_monitor.scoring.evaluation_set import MAIN, EvaluationSet
from fluinad_monitor.scoring.probing import Probed
from fluinad_monitor.scoring.result import Result
from fluinad_monitor.scoring.scorer import ScoredSet, SetScorer
from fluinad_monitor.scoring.segment import Segment, segment_rows
from fluinad_monitor.scoring.significance import Change, changes_as_keys
from fluinad_monitor.storage import StrPath
from fluinad_monitor.text.in_memory import References, sentence_list
from fluinad_monitor.text.reading import Read, Reader


@dataclass(frozen=True)
class Scored:
    """A result, and the segments behind it."""

    result: Result
    _set: ScoredSet = field(repr=False)

    @property
    def segments(self) -> list[Stored]:
        """One dict for each segment, with the keys of `fluinad score --segments`."""
        return segment_rows(self._set.columns)


class Scorer:
    """A test set that is prepared once, to score any number of translations of it.

    `references` is a list of sentences, or several such lists. Without any, `sources` are needed.
    Any iterable of strings will do for a list, and is read in its own order. `scheme` names the
    subword or markup scheme of the text, which is otherwise detected. With no `profile` there is
    no FI, and `language` names the target language, which references show by themselves.
    `recalibrate` is as for `score`.
    """

    @public
    def __init__(
        self,
        profile: Profile | StrPath | None,
        references: References | None = None,
        *,
        sources: Iterable[str] | None = None,
        scheme: str | None = None,
        language: str | None = None,
        judge: OwnJudge | None = None,
        recalibrate: bool | None = None,
    ) -> None:
        text, reader = EvaluationSet.of(references, sources), Reader().expecting(scheme)
        if not (fitted := given_profile(profile, language)):
            given = text.sentences and reader.in_step_with(text.sentences).sentences
            fitted = unfitted(
                None, [reader.in_step_with(r).sentences for r in text.references], given, language
            )
        self._scorer = SetScorer(fitted.recalibrating(recalibrate).judged_by(judge), text, scheme)
        self.signature = self._scorer.identity.signature

    def score(self, translations: Iterable[str]) -> Scored:
        scorer, lines = self._scorer, sentence_list(translations, "translations")
        if len(lines) == len(scorer.text):
            scored = scorer.score(scorer.reader.in_step_with(lines))
        else:  # It may be an n-best list.
            text = scorer.reader.text(lines, "the output")
            scored = scorer.score(Read(scorer.checked(text), text.found))
        return Scored(scored.result, scored)


@dataclass(frozen=True)
class Comparison:
    """How a system stands in the call to `compare` that it came from."""

    changes: dict[str, Change] = field(default_factory=dict)  # From the first, in each error rate.
    files: Sequence[StrPath] = ()  # All that were read.
    rate: str = "fi"  # The one that was asked for.
    probes: Probed | None = None
    in_training: Sequence[bool] | None = None  # For a run, whether it trained on each segment.
    weights: str | None = None
    checkpoint: int | None = None
    next_step: NextStep | None = None  # That of the whole call.


@dataclass(frozen=True)
class System:
    """One of the systems that `compare` scored."""

    name: str
    against_first: Change | None  # In the rate that was asked for.
    _scored: Evaluation | Scored
    _comparison: Comparison = field(default_factory=Comparison, repr=False)

    @property
    def result(self) -> Result:
        if isinstance(self._scored, Scored):
            return self._scored.result
        return self._scored.results[MAIN]

    @property
    def segments(self) -> list[Stored]:
        return [dict(segment.row) for segment in main_segments(self)]

    @property
    def weights(self) -> str | None:
        """For a monitored run, which of its weights translated, as in "checkpoint 8"."""
        return self._comparison.weights

    @property
    def checkpoint(self) -> int | None:
        """The number of those weights. An average or a blend has none."""
        return self._comparison.checkpoint

    @property
    def next_command(self) -> list[str] | None:
        """The words of the command that follows the whole comparison."""
        step = self._comparison.next_step
        return step.command if step else None

    @property
    def probes(self) -> Probed | None:
        """What the probes showed, if the systems were models."""
        return self._comparison.probes

    def to_dict(self) -> Stored:
        changes = changes_as_keys("against_first", self._comparison.changes)
        asked_for = self.against_first and asdict(self.against_first)
        own = {"against_first": asked_for, "probes": self.probes and self.probes.to_dict()}
        model = {"name": self.name, "weights": self.weights, "checkpoint": self.checkpoint}
        return {**model, **self.result.to_dict(), **changes, **own}


def main_segments(system: System) -> Sequence[Segment]:
    if isinstance(system._scored, Scored):
        return system._scored._set.segments
    return system._scored.segments[MAIN]


def comparison_of(system: System) -> Comparison:
    return system._comparison
