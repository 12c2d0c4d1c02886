"""The search for the best mixture of a run's weights."""

import logging
import os
from itertools import count
from pathlib import Path

from fluinad_monitor.actions.trials import Candidate, Rows, Trials
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.monitor.evaluator import Step
from fluinad_monitor.options import SelectPolicy
from fluinad_monitor.runs.forgetting import forgetting
from fluinad_monitor.runs.ranking import quality
from fluinad_monitor.runs.reasons import Rival, with_inadequate
from fluinad_monitor.runs.record import PARENT, Record
from fluinad_monitor.runs.run import Run
from fluinad_monitor.runs.shares import FIRST_SHARES, choose, has_forgotten, wanted_share
from fluinad_monitor.scoring.significance import paired_changes
from fluinad_monitor.scoring.verdict import verdict_on
from fluinad_monitor.storage import StrPath

log = logging.getLogger(__name__)

MOST_DECODES = 5  # Unless a limit on forgetting asks for more.
_MOST_FOR_A_LIMIT = 10
_TRACE = 1e-12  # A share that only supplies the tensors that the parent lacks.


class Search:
    """The weights that are tried on a run's evaluation sets, or on those `rows` of them.

    Each is scored as a `Record`, so that the rules for checkpoints apply to it.
    """

    def __init__(self, trials: Trials, policy: SelectPolicy, rows: Rows | None = None) -> None:
        self._trials, self._run, self._policy, self._rows = trials, trials.run, policy, rows
        sets = {name: one.part(rows[name]) if rows else one for name, one in trials.sets.items()}
        self._evaluator, self._numbers = trials.evaluator(sets), count(1)
        self.steps: dict[Candidate, Step] = {}
        self.mixtures: dict[float, Candidate] = {}  # By the parent's share.
        self.checkpoints: dict[int, Candidate] = {}  # Those that still have weights.
        for record in self._run.history.records:
            if record.checkpoint != PARENT and (saved := self._run.weights.find(record)):
                name = f"checkpoint {record.checkpoint}"
                self.checkpoints[record.checkpoint] = Candidate(name, [(saved.path, 1)], record)
        if not self.checkpoints:
            folder = self._run.layout.model_dir
            raise FluinadError(f"no checkpoint of {folder} still has its scored weights")

    def record(self, candidate: Candidate, number: int | None = None) -> Record:
        if candidate not in self.steps:
            number = next(self._numbers) if number is None else number
            self.steps[candidate] = self._trials.step(
                candidate, number, self._evaluator, self._rows
            )
            if not candidate.record:
                results, rate = self.steps[candidate].record.results.items(), self._policy.rate
                parts = (f"{n and f'{n}: '}{with_inadequate(one, rate)}" for n, one in results)
                log.info(f"{candidate.name}: {'; '.join(parts)}")
        return self.steps[candidate].record

    def best(self, top: int) -> list[int]:
        """By BLEU alone: a checkpoint's error rate is noisier, and averaging evens that out."""

        def bleu(number: int) -> float:
            one = self.checkpoints[number]
            return quality(one.record if one.record and not self._rows else self.record(one))

        return sorted(self.checkpoints, key=bleu, reverse=True)[:top]

    def rival(self) -> tuple[str, Candidate]:
        """What the user would take without us, and its title."""
        trainer = self._run.trainer
        if own := self.checkpoints.get(trainer.best_step() or -1):
            return f"{trainer.name}'s best", own
        return (one := self.checkpoints[self.best(1)[0]]).name, one

    def parent(self, given: StrPath | None) -> Candidate | None:
        if not (found := _parent_weights(self._run, given)):
            return None
        shares = [(self.rival()[1].shares[0][0], _TRACE), (found, 1)]
        parent = Candidate("the parent", shares, None if given else self._run.history.get(PARENT))
        self.record(parent, PARENT)
        return parent

    def against(self, title: str, baseline: Candidate, one: Candidate, among: int = 1) -> Rival:
        before, after = self.record(baseline), self.record(one)
        ours = self._run.with_training_text_marked(self.steps[one].evaluation)
        theirs = self.steps[baseline].evaluation
        change = paired_changes(before.flags, after.flags).get(self._policy.rate)
        return Rival(title, before, change, verdict_on(ours, theirs, among=among))

    def mix(
        self, top: int, parent: Candidate | None, *, always: bool
    ) -> tuple[list[int], float | None]:
        """The checkpoints to average, and the parent's share. None if none is within the limits.

        Unless `always`, the parent is mixed in only if the average has forgotten something.
        """
        numbers, rival, policy = self.best(top), self.record(self.rival()[1]), self._policy
        average, spent = self._average(numbers), 1
        while numbers[1:] and quality(self.record(average)) < quality(rival) - policy.margin:
            log.info("these checkpoints are too far apart to average, so fewer are tried")
            average, spent = self._average(numbers := numbers[: len(numbers) // 2]), spent + 1
        self.mixtures[0] = average
        tried, origin = {0.0: self.record(average)}, self.record(parent) if parent else None

        def add(share: float) -> None:
            assert parent
            rest = [(path, part * (1 - share)) for path, part in average.shares]
            shares = [*rest, (parent.shares[-1][0], share)]
            self.mixtures[share] = Candidate(f"with {share:.0%} parent", shares)
            tried[share] = self.record(self.mixtures[share])

        is_needed = origin and (policy.max_forgetting or has_forgotten(tried[0], origin))
        for share in FIRST_SHARES if origin and (always or is_needed) else ():
            add(share)
        most = _MOST_FOR_A_LIMIT if policy.max_forgetting else MOST_DECODES + 1 - spent
        while origin and is_needed and len(tried) < most:
            if (share := wanted_share(tried, origin, rival, policy)) in tried or share >= 1:
                break
            add(share)
        return sorted(numbers), choose(tried, origin, rival, policy)

    def _average(self, numbers: list[int]) -> Candidate:
        if not numbers[1:]:
            return self.checkpoints[numbers[0]]
        shares = [(self.checkpoints[n].shares[0][0], 1 / len(numbers)) for n in sorted(numbers)]
        return Candidate(f"average of {len(numbers)}", shares)

    def why_none(self, parent: Candidate | None) -> str:
        records = [self.record(one) for one in (parent, *self.mixtures.values()) if one]
        least = []
        for name in self._policy.max_forgetting:
            rises = forgetting(records, name, self._policy.rate)
            if rises := {n: rise for n, rise in rises.items() if n != PARENT}:
                least.append(f"the least rise on {name} is {min(rises.values()):.1f} points")
        cause = ", ".join(least) or "none has usable translations"
        return f"no mixture is within --max-forgetting, so none is written: {cause}"


def _parent_weights(run: Run, given: StrPath | None) -> Path | None:
    if given:
        if not os.path.exists(given):
            raise FluinadError(f"--parent {given}: there are no such weights")
        return Path(given)
    if (record := run.history.get(PARENT)) and (saved := run.weights.find(record)):
        return saved.path
    if (named := run.trainer.parent_weights()) and not named.exists():
        raise FluinadError(f"the run started from {named}, which is not there; give --parent")
    return named
