"""The verdicts on the systems of a comparison, as a gate for a release."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from fluinad_monitor.decisions.differences import Difference
from fluinad_monitor.decisions.verdict import UNDECIDED, Verdict, verdict_on
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation import Evaluation
from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES
from fluinad_monitor.evaluation.probing import PASSED
from fluinad_monitor.evaluation.result import identity_of
from fluinad_monitor.evaluation.system import System, comparison_of, main_segments
from fluinad_monitor.formats import Stored

_EXAMPLES = 3


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A test in which a candidate is significantly worse."""

    system: str
    test: str  # An error rate, a score, the terms kept, or one kind of error or of probe.
    before: float  # A percentage of the segments, or the score.
    after: float
    p_value: float  # One-sided.
    # A few of the candidate's failed probes, or its segments with the first's output as `before`.
    broken: list[Stored]


@dataclass(frozen=True)
class Gate:
    """The outcome of the gate: each candidate's verdict, and every test that one failed."""

    failures: list[Failure]
    # Better, same, mixed, worse or undecided.
    verdicts: dict[str, str] = field(default_factory=dict)
    reasons: dict[str, list[str]] = field(default_factory=dict)  # Each verdict in words.
    undecided: dict[str, str] = field(default_factory=dict)  # Why a candidate cannot be judged.
    # For each candidate that passed, the loss in each measure that the tests could have missed.
    could_miss: dict[str, dict[str, float]] = field(default_factory=dict)
    next_step: str | None = None
    next_command: list[str] | None = None

    @property
    def passed(self) -> bool:
        return not (self.failures or self.undecided)

    def to_dict(self) -> Stored:
        return {"passed": self.passed, **asdict(self)}


def gate(systems: Sequence[System]) -> Gate:
    """Judge each of the systems that `compare` returned against the first."""
    if len(systems) < 2:
        raise FluinadError("a gate needs the present system first, and then a candidate or more")
    first, *candidates = systems
    judged = list(zip(candidates, verdicts_on(systems), strict=True))
    decided = [(one, verdict) for one, verdict in judged if verdict.word != UNDECIDED]
    step = comparison_of(first).next_step
    return Gate(
        [_failure(first, one, loss) for one, verdict in decided for loss in verdict.losses],
        {one.name: verdict.word for one, verdict in judged},
        {one.name: verdict.lines(one.name, first.name) for one, verdict in judged},
        {one.name: verdict.why_undecided for one, verdict in judged if verdict.word == UNDECIDED},
        {one.name: v.could_miss[MAIN] for one, v in decided if MAIN in v.could_miss},
        next_step=step.advice if step else None,
        next_command=step.command if step else None,
    )


def verdicts_on(systems: Sequence[System]) -> list[Verdict]:
    """On each but the first."""
    ours = identity_of(systems[0].result)
    for one in systems[1:]:
        theirs = identity_of(one.result)
        if ours.other_settings(theirs) or ours.other_text(theirs):
            raise FluinadError(f"{one.name} was scored with other text or settings than the first")
    baseline, *candidates = map(_evaluation, systems)
    return [verdict_on(one, baseline, among=len(candidates)) for one in candidates]


def _evaluation(system: System) -> Evaluation:
    seen = comparison_of(system).in_training
    return Evaluation(
        {MAIN: system.result},
        {MAIN: main_segments(system)},
        system.probes,
        in_training={MAIN: seen} if seen else {},
    )


def _failure(first: System, candidate: System, loss: Difference) -> Failure:
    if loss.dev_set == PROBES and first.probes and candidate.probes:
        passed = first.probes.kinds[loss.measure].outcomes
        failed = (one for one in candidate.probes.failures if one.kind == loss.measure)
        broken = [asdict(one) for one in failed if passed[one.probe] == PASSED][:_EXAMPLES]
    else:
        old, new = main_segments(first), main_segments(candidate)
        broken = [new[row].row | {"before": old[row].output} for row in loss.examples]
    return Failure(
        system=candidate.name,
        test=loss.name,
        before=loss.better,
        after=loss.worse,
        p_value=loss.p_value,
        broken=broken,
    )
