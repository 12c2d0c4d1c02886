"""Scoring a step's translations of every evaluation set, without waiting long for a slow model."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from fluinad_monitor.diagnosis.collapse import collapses
from fluinad_monitor.models.slow_lane import SlowLane
from fluinad_monitor.probes.suite import Suite
from fluinad_monitor.profiles import signature
from fluinad_monitor.profiles.fitted import FittedProfile
from fluinad_monitor.runs.record import Record
from fluinad_monitor.runs.run import Run
from fluinad_monitor.scoring.evaluation import Evaluation
from fluinad_monitor.scoring.evaluation_set import MAIN, PROBES, EvaluationSet
from fluinad_monitor.scoring.probing import Probed, score_probes
from fluinad_monitor.scoring.scorer import ScoredSet, SetScorer
from fluinad_monitor.storage import digest
from fluinad_monitor.text.reading import Read
from fluinad_monitor.text.schemes import LATER_SCHEMES
from fluinad_monitor.text.translation import Translation, texts_of

Translations = Mapping[str, Sequence[Translation]]  # By the name of the evaluation set.


@dataclass(frozen=True)
class Step:
    """A step's translations, scored and not yet recorded."""

    record: Record
    scored: Mapping[str, ScoredSet]
    collapses: Mapping[tuple[str, str], str]  # Warnings, by evaluation set and kind.

    @property
    def evaluation(self) -> Evaluation:
        segments = {name: one.segments for name, one in self.scored.items()}
        return Evaluation(self.record.results, segments, self.record.probes)


class Evaluator:
    """A run's evaluation sets, ready for scoring. Without a `lane`, slow models are waited for."""

    def __init__(self, run: Run, profile: FittedProfile, lane: SlowLane | None = None) -> None:
        records = run.history.records
        if records and not records[0].result.texts:  # The first release began it.
            profile = replace(profile, unread_schemes=LATER_SCHEMES)
        self._run, self.profile, self._lane = run, profile, lane
        self.scorers: dict[str, SetScorer] = {}
        self.probes: Suite | None = None

    def use(self, sets: Iterable[EvaluationSet]) -> None:
        for text in sets:
            if text.probes:
                self.probes = text.probes
            else:
                self.scorers[text.name] = self._scorer_for(text)

    def _scorer_for(self, text: EvaluationSet) -> SetScorer:
        """A set that is in the history keeps the thresholds that it was scored with there."""
        usual, known = SetScorer(self.profile, text), self._run.identity_of_set(text.name)
        if not known or known.other_text(usual.identity):
            return usual
        if not set(known.other_settings(usual.identity)) & set(signature.THRESHOLDS):
            return usual
        first_references = replace(text, references=text.references[:1], sources=None)
        for rule, to_calibrate_on in ((False, text), (True, text), (True, first_references)):
            profile = SetScorer(self.profile.recalibrating(rule), to_calibrate_on).profile
            scorer = SetScorer(profile.recalibrating(False), text)
            if not known.other_settings(scorer.identity):
                return scorer
        return usual

    def would_score_otherwise(self, record: Record) -> bool:
        """Whether an earlier release scored this with other checks, or without sacreBLEU."""
        if not record.result.texts:  # The first release stored too little to score it again.
            return False
        return record.lacks_sacrebleu or record.checks != self.scorers[MAIN].identity.checks

    def check(self) -> None:
        """Refuse to go on if the results would not compare with the history's."""
        self._run.check_measurement({name: one.identity for name, one in self.scorers.items()})

    @property
    def fits_history(self) -> bool:
        """Whether the history was scored on today's main set."""
        known = self._run.identity()
        return not (known and known.other_text(self.scorers[MAIN].identity))

    def read(self, translations: Translations) -> dict[str, Read]:
        seen = {name for record in self._run.history.records for name in record.result.schemes}
        return {
            name: self.scorers[name].read_in_run(found, seen)
            for name, found in translations.items()
            if name != PROBES
        }

    def score(self, checkpoint: int, translations: Translations, wait: float = 0) -> Step:
        """The step is pending unless a lane that is not behind answers in `wait` seconds."""
        started, outputs = time.perf_counter(), self.read(translations)
        is_behind = self._lane and self._lane.is_behind and wait < math.inf
        with_slow = self._is_answered(outputs, 0 if is_behind else wait)
        probed = None
        if self.probes and len(found := translations.get(PROBES, ())) == len(self.probes.rows):
            limits, profile = self._run.trainer.limits(), self.scorers[MAIN].profile
            probed = score_probes(self.probes, found, limits, profile)
        output = digest(texts_of(translations[MAIN]))
        return self._step(checkpoint, outputs, output, probed, started, with_slow)

    def score_again(self, record: Record, outputs: Mapping[str, Read], wait: float) -> Step | None:
        """A record's translations in full, or None if the lane does not answer in time."""
        if not self._is_answered(outputs, wait):
            return None
        started = time.perf_counter()
        return self._step(record.checkpoint, outputs, record.output, record.probes, started, True)

    def _step(
        self,
        checkpoint: int,
        outputs: Mapping[str, Read],
        output: str,
        probes: Probed | None,
        started: float,
        with_slow: bool,
    ) -> Step:
        scored = {n: self.scorers[n].score(one, with_slow=with_slow) for n, one in outputs.items()}
        collapsed = {
            (name, kind): warning if name == MAIN else f"on {name}, {warning}"
            for name, one in scored.items()
            for kind, warning in collapses(one.segments).items()
        }
        main = scored[MAIN]
        record = Record(
            checkpoint,
            replace(main.result, warnings=[*main.result.warnings, *collapsed.values()]),
            {name: one.result for name, one in scored.items() if name != MAIN},
            main.flags,
            output=output,
            seconds=round(time.perf_counter() - started, 4),
            time=time.time(),
            pending=not with_slow,
            probes=probes,
        )
        return Step(record, scored, collapsed)

    def _is_answered(self, outputs: Mapping[str, Read], wait: float) -> bool:
        if not self._lane:
            return True
        questions = {
            name: [q for n, one in outputs.items() for q in self.scorers[n].questions(one, model)]
            for name, model in self.profile.models.slow.items()
        }
        return self._lane.answer(questions, wait)
