"""From a step's translations to a record that compares with those in the run's history."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from fluinad_monitor.decisions.wording import set_in_words
from fluinad_monitor.evaluation.evaluation import Evaluation, Evaluator, Outputs
from fluinad_monitor.evaluation.evaluation_set import MAIN, EvaluationSet
from fluinad_monitor.evaluation.record import Record
from fluinad_monitor.judges.own_judge import OWN_JUDGE
from fluinad_monitor.judges.slow_lane import SlowLane
from fluinad_monitor.monitor.collapse import collapses
from fluinad_monitor.profile.profile import Profile
from fluinad_monitor.readers.reading import Read
from fluinad_monitor.run.remembered_judge import remember_judge
from fluinad_monitor.run.run import Run
from fluinad_monitor.storage import digest
from fluinad_monitor.text.schemes import LATER_SCHEMES
from fluinad_monitor.text.translation import Translation, texts_of

Translations = Mapping[str, Sequence[Translation]]  # By the name of the evaluation set.


@dataclass(frozen=True)
class ScoredStep:
    """One checkpoint's scores and collapse warnings, before they are added to the run's history."""

    record: Record
    evaluation: Evaluation
    collapses: Mapping[tuple[str, str], str]  # Warnings, by evaluation set and kind.


class StepScorer:
    """Scores each checkpoint's dev translations so that they compare with the run's earlier ones.

    Close it to end the judge's work.
    """

    def __init__(self, run: Run, profile: Profile, sets: Iterable[EvaluationSet]) -> None:
        records = run.history.records
        if records and not records[0].result.texts:  # The first release began it.
            profile = replace(profile, unread_schemes=LATER_SCHEMES)
        slow = profile.loaded_models.slow
        if OWN_JUDGE in profile.loaded_models:
            remember_judge(run.layout, profile.loaded_models[OWN_JUDGE])
        self.run = run
        self._lane = SlowLane(slow, run.layout.judged) if slow else None
        self.evaluator = Evaluator(profile, (), self._lane)
        for text in sets:
            self.use(text)

    @property
    def has_judge(self) -> bool:
        return self._lane is not None

    def use(self, text: EvaluationSet) -> None:
        """Add an evaluation set. One that is in the history keeps the thresholds that it had."""
        self.evaluator.add(text, self.run.identity_of_set(text.name))

    @property
    def fits_history(self) -> bool:
        """Whether the history was scored on today's main set."""
        known = self.run.identity()
        return not (known and known.other_text(self.evaluator.scorers[MAIN].identity))

    def check_profile(self) -> None:
        """Refuse other settings than the history's. Thresholds go with the text, and may differ."""
        self.run.check_settings(self.evaluator.scorers[MAIN].identity.signature, thresholds=False)

    def check_comparable(self) -> None:
        """Refuse to go on if the results would not compare with the history's."""
        scorers = self.evaluator.scorers
        self.run.check_measurement({name: scorer.identity for name, scorer in scorers.items()})

    def would_score_otherwise(self, record: Record) -> bool:
        """Whether an earlier release scored this with other checks, or without sacreBLEU."""
        if not record.result.texts:  # The first release stored too little to score it again.
            return False
        checks = self.evaluator.scorers[MAIN].identity.checks
        return record.lacks_sacrebleu or record.checks != checks

    def read(self, outputs: Outputs) -> dict[str, Read]:
        """Undo the subwords and wrapping, expecting those that the run's outputs have had."""
        self._expect_earlier_schemes()
        return self.evaluator.read(outputs)

    def score(self, checkpoint: int, translations: Translations, wait: float = 0) -> ScoredStep:
        """Score a step's translations.

        The step is left pending if the judge is behind, or does not answer in `wait` seconds.
        """
        started = time.perf_counter()
        if self._lane and self._lane.is_behind and wait < math.inf:
            wait = 0
        self._expect_earlier_schemes()
        evaluation = self.evaluator.evaluate_within(wait, translations, self.run.trainer.limits())
        return _scored_step(checkpoint, digest(texts_of(translations[MAIN])), evaluation, started)

    def score_again(self, record: Record, outputs: Outputs, wait: float) -> ScoredStep | None:
        """Score a record's translations anew. Returns None if the judge does not answer in time."""
        read = self.read(outputs)
        if not self.evaluator.ask_judges(read, wait):
            return None
        started = time.perf_counter()
        evaluation = replace(self.evaluator.evaluate_within(0, read), probes=record.probes)
        if evaluation.is_pending:
            return None
        return _scored_step(record.checkpoint, record.output, evaluation, started)

    def close(self) -> None:
        """End the judge's work."""
        if self._lane:
            self._lane.close()

    def _expect_earlier_schemes(self) -> None:
        records = self.run.history.records
        self.evaluator.expect(name for record in records for name in record.result.schemes)


def _scored_step(
    checkpoint: int, output_digest: str, evaluation: Evaluation, started: float
) -> ScoredStep:
    collapsed = {
        (name, kind): warning if name == MAIN else f"on {set_in_words(name)}, {warning}"
        for name, segments in evaluation.segments.items()
        for kind, warning in collapses(segments).items()
    }
    main = evaluation.results[MAIN]
    record = Record(
        checkpoint,
        replace(main, warnings=[*main.warnings, *collapsed.values()]),
        evaluation.dev_sets,
        evaluation.flags,
        output=output_digest,
        seconds=round(time.perf_counter() - started, 4),
        time=time.time(),
        pending=evaluation.is_pending,
        probes=evaluation.probes,
    )
    return ScoredStep(record, evaluation, collapsed)
