"""Whether a candidate is significantly worse than the system that it would replace."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from fluinad_monitor.errors import FluinadError
from fluinad_monitor.formats import Stored
from fluinad_monitor.labels import error_rates, faults
from fluinad_monitor.metrics.bleu import corpus_bleu
from fluinad_monitor.scoring.probing import PASSED, paired_outcomes, probe_changes
from fluinad_monitor.scoring.public import System, scored_set_of
from fluinad_monitor.scoring.result import identity_of
from fluinad_monitor.scoring.scorer import ScoredSet
from fluinad_monitor.scoring.significance import p_value_of_drop, paired_change, significant_rises
from fluinad_monitor.text.ragged import Array

LEVEL = 0.05  # How often equal systems may fail, over all tests and candidates together.
_EXAMPLES = 3


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A test in which a candidate is significantly worse."""

    system: str
    test: str  # An error rate, BLEU, or one kind of critical error or of probe.
    before: float  # A percentage of the segments, or BLEU.
    after: float
    p_value: float  # One-sided.
    # A few of the candidate's failed probes, or its segments with the first's output as `before`.
    broken: list[Stored]


@dataclass(frozen=True)
class Gate:
    """The outcome of the gate: every test that a candidate failed."""

    failures: list[Failure]

    @property
    def passed(self) -> bool:
        return not self.failures

    def to_dict(self) -> Stored:
        return {"passed": self.passed, **asdict(self)}


def gate(systems: Sequence[System]) -> Gate:
    """Test each of the systems that `compare` returned against the first."""
    if len(systems) < 2:
        raise FluinadError("a gate needs the present system first, and then a candidate or more")
    first, *candidates = systems
    ours = identity_of(first.result)
    for one in candidates:
        theirs = identity_of(one.result)
        if ours.other_settings(theirs) or ours.other_text(theirs):
            raise FluinadError(f"{one.name} was scored with other text or settings than the first")
    failures = []
    for one in candidates:
        # Bonferroni's shares: one for each error rate, and one each for BLEU, the kinds and probes.
        level = (
            LEVEL / len(candidates) / (len(error_rates()) + 2 + bool(first.probes and one.probes))
        )
        failures += [*_failures(first, one, level), *_probe_failures(first, one, level)]
    return Gate(failures)


def _probe_failures(first: System, candidate: System, level: float) -> Iterator[Failure]:
    if not ((old := first.probes) and (new := candidate.probes)):
        return
    changes = probe_changes(old, new)
    for kind in significant_rises(changes, level):
        before, after = paired_outcomes(old, new, kind)
        passed = old.kinds[kind].outcomes
        broken = [one for one in new.failures if one.kind == kind and passed[one.probe] == PASSED]
        yield Failure(
            system=candidate.name,
            test=f"{kind} probes",
            before=100 * float(before.mean()),
            after=100 * float(after.mean()),
            p_value=changes[kind].p_value / 2,
            broken=list(map(asdict, broken[:_EXAMPLES])),
        )


def _failures(first: System, candidate: System, level: float) -> Iterator[Failure]:
    old, new = scored_set_of(first), scored_set_of(candidate)

    def failure(test: str, figures: Sequence[float], p_value: float, harm: Array) -> Failure:
        rows = [row for row in np.argsort(-harm, kind="stable")[:_EXAMPLES] if harm[row] > 0]
        segments, outputs = new.segments, old.columns["output"]
        return Failure(
            system=candidate.name,
            test=test,
            before=float(figures[0]),
            after=float(figures[1]),
            p_value=p_value,
            broken=[segments[row].row | {"before": outputs[row]} for row in rows],
        )

    rates = [
        {one.title: (old.flags[one.name], new.flags[one.name])}
        for one in error_rates()
        if one.name in new.flags
    ]
    # The best examples are those that the first system had most plainly right.
    was_right = 1 / (1 + np.maximum(old.columns["risk"], 0))
    for tests in (*rates, _kinds(old, new)):
        changes = {name: paired_change(*flags) for name, flags in tests.items()}
        for name in significant_rises(changes, level):
            before, after = tests[name]
            percents = 100 * before.mean(), 100 * after.mean()
            yield failure(name, percents, changes[name].p_value / 2, (after & ~before) * was_right)
    before_bleu, after_bleu = old.result.bleu, new.result.bleu
    if before_bleu is not None and after_bleu is not None and after_bleu < before_bleu:
        p_value = p_value_of_drop(old.statistics["bleu"], new.statistics["bleu"], corpus_bleu)
        if p_value <= level:
            loss = old.columns["bleu"] - new.columns["bleu"]
            yield failure("BLEU", (before_bleu, after_bleu), p_value, loss)


def _kinds(old: ScoredSet, new: ScoredSet) -> dict[str, tuple[Array, Array]]:
    """Each kind of critical error, so that no gain elsewhere hides it.

    Findings count where both outputs are adequate: the checks have little to say about junk. What
    is too long to be checked is a kind too, or length would be a way around the checks.
    """
    was_junk, is_junk = (one.columns.get("inadequate", False) for one in (old, new))
    adequate = ~np.logical_or(was_junk, is_junk)

    def flags(scored: ScoredSet) -> dict[str, Array]:
        columns = scored.columns
        found = [{finding["kind"] for finding in some} for some in columns["findings"]]
        return {
            "blank": columns["output"] == "",
            **{label.title: columns[label.name] for label in faults() if label.name in columns},
            **({"unjudged": columns["unjudged"]} if "unjudged" in columns else {}),
            "too long to check": scored.too_long,
            **{
                k: adequate & np.array([k in kinds for kinds in found]) for k in new.result.findings
            },
        }

    before, after = flags(old), flags(new)
    return {k: (before[k], after[k]) for k in after}
