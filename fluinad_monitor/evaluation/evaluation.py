"""The one evaluation: translations of some evaluation sets go in, and their results come out."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES, EvaluationSet, Source
from fluinad_monitor.evaluation.identity import Identity
from fluinad_monitor.evaluation.probing import Probed, score_probes
from fluinad_monitor.evaluation.result import Result
from fluinad_monitor.evaluation.scorer import Scored, Scorer
from fluinad_monitor.evaluation.segment import Segment
from fluinad_monitor.judges.slow_lane import SlowLane
from fluinad_monitor.probes.suite import Suite
from fluinad_monitor.profile import signature
from fluinad_monitor.profile.profile import Profile
from fluinad_monitor.readers.reading import Read
from fluinad_monitor.text.ragged import Array
from fluinad_monitor.text.translation import Limits, Translation

# By the name of the evaluation set: translations as a decoder wrote them, or already read.
Outputs = Mapping[str, Sequence[Translation] | Read]


@dataclass(frozen=True)
class Evaluation:
    """One model's results and scored segments on each dev or test set, by the set's name."""

    results: Mapping[str, Result]
    segments: Mapping[str, Sequence[Segment]]  # A set whose segments are lost has none.
    probes: Probed | None = None
    flags: Mapping[str, Array] = field(default_factory=dict)  # The main set's.
    # Whether the model was trained on each segment, for the sets of which that is known.
    in_training: Mapping[str, Sequence[bool]] = field(default_factory=dict)
    is_pending: bool = False  # A judge has yet to answer, so there is no critical rate.

    @classmethod
    def of(cls, scored: Mapping[str, Scored], probes: Probed | None) -> "Evaluation":
        """Collect the scored sets, by name, and the probes' result into one evaluation."""
        results = {name: scored_set.result for name, scored_set in scored.items()}
        segments = {name: scored_set.typed_segments for name, scored_set in scored.items()}
        return cls(results, segments, probes, scored[MAIN].flags if MAIN in scored else {})

    @property
    def dev_sets(self) -> dict[str, Result]:
        """The results of the further dev sets."""
        return {name: result for name, result in self.results.items() if name != MAIN}


class Evaluator:
    """Scores the translations of any number of models on dev or test sets prepared only once.

    With a `lane`, a judge's answers go through its cache. `schemes` are those that the outputs
    are expected to have, besides those of the references.
    """

    def __init__(
        self,
        profile: Profile,
        sets: Iterable[EvaluationSet],
        lane: SlowLane | None = None,
        schemes: Iterable[str] = (),
    ) -> None:
        self._profile, self._lane, self._schemes = profile, lane, set(schemes)
        self.scorers: dict[str, Scorer] = {}
        self.probes: Suite | None = None
        for text in sets:
            self.add(text)

    def add(self, text: EvaluationSet, earlier: Identity | None = None) -> None:
        """Prepare one more set, which takes the place of any other of its name.

        If `earlier` results on the same text had other thresholds, those are kept where the
        profile can give them, so that new results compare with them.
        """
        if text.probes:
            self.probes = text.probes
        else:
            self.scorers[text.name] = _scorer_for(self._profile, text, earlier)

    def expect(self, schemes: Iterable[str]) -> None:
        """Name anew the subword schemes that the outputs are expected to have."""
        self._schemes = set(schemes)

    @property
    def sources(self) -> dict[str, Sequence[Source]]:
        """What a model has to translate. A set that has no sources is missing."""
        sets = {name: scorer.text.sources for name, scorer in self.scorers.items()}
        sets[PROBES] = self.probes.sources if self.probes else None
        return {name: sources for name, sources in sets.items() if sources}

    def evaluate(self, outputs: Outputs, limits: Limits | None = None) -> Evaluation:
        """Score the sets that `outputs` has, for as long as a judge takes.

        `limits` are those of the model, which decide whether a probe counts.
        """
        evaluation = self.evaluate_within(math.inf, outputs, limits)
        if evaluation.is_pending:
            raise FluinadError("the model cannot be judged, since the judge did not answer")
        return evaluation

    def evaluate_within(
        self, seconds: float, outputs: Outputs, limits: Limits | None = None
    ) -> Evaluation:
        """As `evaluate`, but the evaluation is pending if the judge takes longer than `seconds`."""
        read = self.read(outputs)
        is_answered = self.ask_judges(read, seconds)
        scored = {
            name: self.scorers[name].score_read(output, with_slow=is_answered)
            for name, output in read.items()
        }
        evaluation = Evaluation.of(scored, self.judge_probes(outputs, limits or Limits()))
        return replace(evaluation, is_pending=not is_answered)

    def read(self, outputs: Outputs) -> dict[str, Read]:
        """Undo the subwords and wrapping in the translations of every set but the probes."""
        read = {}
        for name, output in outputs.items():
            if isinstance(output, Read):
                read[name] = output
            elif name != PROBES:
                read[name] = self.scorers[name].read_in_run(output, self._schemes)
        return read

    def ask_judges(self, outputs: Mapping[str, Read], seconds: float) -> bool:
        """Have the lane answer all that scoring will ask, and say whether it did so in time."""
        if not self._lane:
            return True
        questions = {
            name: [
                question
                for set_name, output in outputs.items()
                for question in self.scorers[set_name].questions(output, model)
            ]
            for name, model in self._profile.loaded_models.slow.items()
        }
        return self._lane.answer(questions, seconds)

    def judge_probes(self, outputs: Outputs, limits: Limits) -> Probed | None:
        """Judge the probes' translations. None unless there are probes, all translated."""
        translations = outputs.get(PROBES, ())
        if not self.probes or isinstance(translations, Read):
            return None
        if len(translations) != len(self.probes.rows):
            return None
        profile = self.scorers[MAIN].profile if MAIN in self.scorers else self._profile
        return score_probes(
            self.probes, translations, limits, profile if profile.is_fitted else None
        )


def _scorer_for(profile: Profile, text: EvaluationSet, earlier: Identity | None) -> Scorer:
    """Try each rule by which thresholds can be set, until one gives the earlier ones."""
    usual = Scorer.of_set(profile, text)
    if not earlier or earlier.other_text(usual.identity):
        return usual
    if not set(earlier.other_settings(usual.identity)) & set(signature.THRESHOLDS):
        return usual
    first_references = replace(text, references=text.references[:1], sources=None)
    for rule, to_calibrate_on in ((False, text), (True, text), (True, first_references)):
        calibrated = Scorer.of_set(profile.recalibrating(rule), to_calibrate_on).profile
        scorer = Scorer.of_set(calibrated.recalibrating(False), text)
        if not earlier.other_settings(scorer.identity):
            return scorer
    return usual
