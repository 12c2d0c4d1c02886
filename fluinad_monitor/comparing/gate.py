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
    """A score or error rate in which a compared system is significantly worse than the first."""

    system: str
    test: str  # An error rate, a score, the terms kept, or one kind of error or of probe.
    before: float  # A percentage of the segments, or the score.
    after: float
    p_value: float  # One-sided.
    # A few of the candidate's failed probes, or its segments with the first's output as `before`.
    broken: list[Stored]


@dataclass(frozen=True)
class Gate:
    """The pass or fail result of testing that no compared system is worse than the first.

    It has each candidate's verdict, and every test that one failed.
    """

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
        """Whether every candidate could be judged, and none is significantly worse in any test."""
        return not (self.failures or self.undecided)

    def to_dict(self) -> Stored:
        """Give the `gate` part of what `fluinad compare --format json` prints."""
        return {"passed": self.passed, **asdict(self)}


def gate(systems: Sequence[System]) -> Gate:
    """Test that no system returned by `compare` is significantly worse than the first system."""
    if len(systems) < 2:
        raise FluinadError("a gate needs the present system first, and then a candidate or more")
    first, *candidates = systems
    failures: list[Failure] = []
    words, reasons, undecided, could_miss = {}, {}, {}, {}
    for candidate, verdict in zip(candidates, verdicts_on(systems), strict=True):
        name = candidate.name
        words[name] = verdict.word
        reasons[name] = verdict.lines(name, first.name, define_terms=False)
        if verdict.word == UNDECIDED:
            undecided[name] = verdict.why_undecided
            continue
        failures += (_failure(first, candidate, loss) for loss in verdict.losses)
        if MAIN in verdict.could_miss:
            could_miss[name] = verdict.could_miss[MAIN]
    step = comparison_of(first).next_step
    return Gate(
        failures,
        words,
        reasons,
        undecided,
        could_miss,
        next_step=step.advice if step else None,
        next_command=step.command if step else None,
    )


def verdicts_on(systems: Sequence[System]) -> list[Verdict]:
    """Find each compared system's significant gains and losses against the first system."""
    ours = identity_of(systems[0].result)
    for system in systems[1:]:
        theirs = identity_of(system.result)
        if ours.other_settings(theirs) or ours.other_text(theirs):
            raise FluinadError(
                f"{system.name} was scored with other text or settings than the first system; "
                "score them all in one call of `compare`"
            )
    baseline, *candidates = map(_evaluation, systems)
    return [verdict_on(system, baseline, among=len(candidates)) for system in candidates]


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
        failed = (failure for failure in candidate.probes.failures if failure.kind == loss.measure)
        broken = [asdict(failure) for failure in failed if passed[failure.probe] == PASSED][
            :_EXAMPLES
        ]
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
