"""The search for the best of a run's weights: a checkpoint, an average, or a blend."""

import logging
import os
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NoReturn

from fluinad_monitor.decisions.choosing import choose_checkpoint, first_better, no_worse
from fluinad_monitor.decisions.forgetting_in_runs import forgotten_points
from fluinad_monitor.decisions.ranking import candidates, quality
from fluinad_monitor.decisions.reasons import (
    for_being_better,
    for_remembering,
    recipe,
    with_inadequate,
)
from fluinad_monitor.decisions.shares import FIRST_SHARES, choose, has_forgotten, wanted_share
from fluinad_monitor.decisions.verdict import BETTER, WORSE, Verdict, verdict_on
from fluinad_monitor.decisions.wording import set_in_words
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation import Evaluation
from fluinad_monitor.evaluation.evaluation_set import MAIN
from fluinad_monitor.evaluation.record import PARENT, Record
from fluinad_monitor.labels import JUDGE_RATE
from fluinad_monitor.options import SelectPolicy
from fluinad_monitor.releasing.trials import Candidate, Exam, Trials
from fluinad_monitor.run.run import Run
from fluinad_monitor.storage import StrPath

log = logging.getLogger(__name__)

CHECKPOINTS_TO_AVERAGE = 5
_MOST_DECODES = 5
_MOST_DECODES_FOR_A_LIMIT = 10


@dataclass(frozen=True)
class Mixtures:
    """An average of checkpoints, and its blends with different shares of the parent's weights."""

    checkpoints: list[int]
    by_share: dict[float, Candidate]  # By the parent's share, from 0.
    best_share: float | None  # None if no mixture is within the limits on forgetting.


@dataclass(frozen=True)
class Chosen:
    """The checkpoint or mixture of weights picked for release, with the reason for picking it."""

    candidate: Candidate
    made_of: str
    why: str  # A sentence.
    main_ingredient: Candidate  # The checkpoint itself, or the best one in the mixture.


class Search:
    """Finds a run's best weights by scoring checkpoints, averages and blends on the same text.

    Each gets a `Record`.

    `parent` names the parent's weights, in place of the run's own.
    """

    def __init__(
        self, trials: Trials, policy: SelectPolicy, exam: Exam, parent: StrPath | None
    ) -> None:
        self._trials, self._run, self._policy, self._exam = trials, trials.run, policy, exam
        self._records: dict[Candidate, Record] = {}
        self._evaluations: dict[Record, Evaluation] = {}
        self._numbers = count(self._run.history.records[-1].checkpoint + 1)  # For mixtures.
        self.checkpoints = _checkpoints_with_weights(self._run)
        self.parent = _parent(self._run, parent, needs_weights=trials.can_translate)

    @property
    def can_blend(self) -> bool:
        """Whether the parent can be mixed into this run's weights, and the mixture tested."""
        return bool(self._trials.can_translate and self._trials.backend.can_average and self.parent)

    def record(self, candidate: Candidate) -> Record:
        """Return a candidate's scores, and evaluate it first if it is new."""
        if candidate not in self._records:
            evaluation = self._trials.evaluate_from_history(candidate, self._exam)
            number = self._number_of(candidate)
            record = Record(number, evaluation.results[MAIN], evaluation.dev_sets, evaluation.flags)
            self._records[candidate], self._evaluations[record] = record, evaluation
            if not candidate.record:
                self._log(candidate, record)
        return self._records[candidate]

    def evaluation(self, candidate: Candidate) -> Evaluation:
        """Return a candidate's whole evaluation, with its scored segments."""
        return self._evaluations[self.record(candidate)]

    def verdict(self, candidate: Record, baseline: Record, among: int = 1) -> Verdict:
        """Judge one record of this search against another. `among` counts the contenders."""
        ours = self._run.with_training_text_marked(self._evaluations[candidate])
        return verdict_on(ours, self._evaluations[baseline], among=among)

    def default(self) -> tuple[str, Candidate]:
        """Return the title and the weights of the trainer's best, or else of the best by BLEU."""
        trainer = self._run.trainer
        trainers_best = self.checkpoints.get(trainer.best_step() or PARENT)
        if trainers_best:
            return f"{trainer.name}'s best", trainers_best
        by_bleu = self.checkpoints[self._best_by_bleu(1)[0]]
        return by_bleu.name, by_bleu

    def best(self) -> Chosen:
        """Choose the checkpoint that `select` would, unless a mixture is better than that."""
        checkpoint = self._best_checkpoint()
        if not (self._trials.can_translate and self._trials.backend.can_average):
            return checkpoint or self._refuse(list(self.checkpoints.values()))
        mixtures = self.mix(CHECKPOINTS_TO_AVERAGE, always_blend=False)
        ingredient = self.checkpoints[self._best_by_bleu(1)[0]]
        shares = [share for share in (mixtures.best_share, 0) if share is not None]
        by_record = {self.record(mixtures.by_share[share]): share for share in shares}
        allowed = candidates(self._with_parent(list(by_record)), self._policy)

        def chosen(record: Record, why: str) -> Chosen:
            share = by_record[record]
            made_of = recipe(mixtures.checkpoints, share)
            return Chosen(mixtures.by_share[share], made_of, why, ingredient)

        if not checkpoint:
            if not allowed:
                self._refuse(list(mixtures.by_share.values()))
            return chosen(
                allowed[0], "We chose a mixture because every checkpoint forgets too much."
            )
        baseline = self.record(checkpoint.candidate)
        winner = first_better(allowed, baseline, self.verdict)
        if winner:
            verdict = self.verdict(winner, baseline, len(allowed))
            return chosen(winner, for_being_better(verdict, checkpoint.candidate.name))
        winner = self._first_that_remembers(allowed, baseline)
        if not winner:
            return checkpoint
        verdict = self.verdict(winner, baseline)
        return chosen(winner, for_remembering(verdict, checkpoint.candidate.name))

    def _first_that_remembers(self, mixtures: list[Record], checkpoint: Record) -> Record | None:
        """If the checkpoint has forgotten, find a mixture that has not, at little or no cost.

        A mixture that is worse in nothing comes first. Its gain on the old domain need not be
        significant, since that domain's dev set is seldom large enough to show one.
        """
        parent = self.record(self.parent) if self.parent else None
        if not (parent and has_forgotten(checkpoint, parent)):
            return None
        remembering = [record for record in mixtures if not has_forgotten(record, parent)]
        free = next(no_worse(remembering, checkpoint, self.verdict), None)
        return free or self._first_that_can_ship(remembering, checkpoint, parent)

    def _first_that_can_ship(
        self, mixtures: list[Record], checkpoint: Record, parent: Record
    ) -> Record | None:
        """If forgetting would get the checkpoint refused, find a mixture that would not be.

        Its BLEU on the new domain may be up to `--margin` points below the checkpoint's.
        """
        losses = self.verdict(checkpoint, parent).losses
        if not any(loss.dev_set in parent.dev_sets for loss in losses):
            return None
        floor = quality(checkpoint) - self._policy.margin
        for record in mixtures:
            if (
                quality(record) >= floor
                and self.verdict(record, checkpoint).word != WORSE
                and self.verdict(record, parent).word == BETTER
            ):
                return record
        return None

    def mix(self, top: int, *, always_blend: bool) -> Mixtures:
        """Average the `top` checkpoints, and try shares of the parent in that.

        Unless `always_blend`, the parent is mixed in only if the average has forgotten something.
        """
        numbers, default = self._best_by_bleu(top), self.record(self.default()[1])
        average, decodes = self._average(numbers), 1
        floor = quality(default) - self._policy.margin
        while numbers[1:] and quality(self.record(average)) < floor:
            log.info("the average of these checkpoints scores too low, so fewer are averaged")
            numbers = numbers[: len(numbers) // 2]
            average, decodes = self._average(numbers), decodes + 1
        by_share = {0.0: average}
        if self.parent:
            by_share |= self._blends(self.parent, average, _MOST_DECODES - decodes, always_blend)
        tried = {share: self.record(candidate) for share, candidate in by_share.items()}
        parent = self.record(self.parent) if self.parent else None
        return Mixtures(sorted(numbers), by_share, choose(tried, parent, default, self._policy))

    def why_none(self, tried: list[Candidate]) -> str:
        """Write the error message for when no weights in `tried` keep to `--max-forgetting`."""
        records = self._with_parent(list(map(self.record, tried)))
        least = []
        for name in self._policy.max_forgetting:
            points = [p for n, p in forgotten_points(records, name).items() if n != PARENT]
            if points:
                lowest = f"{min(points):.1f} points"
                least.append(f"the least that is forgotten of {set_in_words(name)} is {lowest}")
        cause = ", ".join(least) or "none has usable translations"
        return (
            f"no weights are within --max-forgetting, so no model is written: {cause}; raise the "
            "limit, or train again on text from `fluinad prepare`"
        )

    def _refuse(self, tried: list[Candidate]) -> NoReturn:
        raise FluinadError(self.why_none(tried))

    def _best_checkpoint(self) -> Chosen | None:
        records = self._with_parent(list(map(self.record, self.checkpoints.values())))
        trainers_best = self._run.trainer.best_step()
        choice = choose_checkpoint(
            records, self._policy, trainers_best, self.checkpoints, self.verdict
        )
        if not choice:
            return None
        best = self.checkpoints[choice.best_trained.checkpoint]
        title, default = f"{self._run.trainer.name}'s best", choice.trainers_best
        if choice.best_trained is default:
            why = "No other checkpoint or mixture that we tried was significantly better."
            return Chosen(best, f"{best.name}, {title}", why, best)
        why = "It has the fewest errors among the checkpoints that are near the best BLEU."
        if self._policy.rate == JUDGE_RATE.name:
            why = "It has the judge's highest mean score among the checkpoints with no loss."
        if default and default in candidates(records, self._policy):
            why = for_being_better(self.verdict(choice.best_trained, default), title)
        elif default:
            why = f"We chose it because {title} forgets more than --max-forgetting allows."
        return Chosen(best, best.name, why, best)

    def _blends(
        self, parent: Candidate, average: Candidate, decodes_left: int, always: bool
    ) -> dict[float, Candidate]:
        before, default = self.record(parent), self.record(self.default()[1])
        tried, blends = {0.0: self.record(average)}, dict[float, Candidate]()

        def add(share: float) -> None:
            rest = [(path, part * (1 - share)) for path, part in average.shares]
            shares = [*rest, (parent.shares[0][0], share)]
            blends[share] = Candidate(f"a blend with {share:.0%} of the parent", shares)
            tried[share] = self.record(blends[share])

        is_needed = self._policy.max_forgetting or has_forgotten(tried[0], before)
        for share in FIRST_SHARES if always or is_needed else ():
            add(share)
        most = _MOST_DECODES_FOR_A_LIMIT - 1 if self._policy.max_forgetting else decodes_left
        while is_needed and len(blends) < most:
            share = wanted_share(tried, before, default, self._policy)
            if share in tried or share >= 1:
                break
            add(share)
        return blends

    def _best_by_bleu(self, top: int) -> list[int]:
        """Rank by BLEU alone: an error rate is noisier, and averaging evens that out."""

        def bleu(number: int) -> float:
            return quality(self.record(self.checkpoints[number]))

        return sorted(self.checkpoints, key=bleu, reverse=True)[:top]

    def _average(self, numbers: list[int]) -> Candidate:
        if not numbers[1:]:
            return self.checkpoints[numbers[0]]
        shares = [(self.checkpoints[n].shares[0][0], 1 / len(numbers)) for n in sorted(numbers)]
        return Candidate(f"the average of {len(numbers)} checkpoints", shares)

    def _with_parent(self, records: list[Record]) -> list[Record]:
        return [self.record(self.parent), *records] if self.parent else records

    def _number_of(self, candidate: Candidate) -> int:
        if candidate is self.parent:
            return PARENT
        return candidate.record.checkpoint if candidate.record else next(self._numbers)

    def _log(self, candidate: Candidate, record: Record) -> None:
        figures = [with_inadequate(record.result, self._policy.rate)]
        for name, result in record.dev_sets.items():
            figures.append(f"on {set_in_words(name)}: {with_inadequate(result, self._policy.rate)}")
        log.info(f"{candidate.name}: {'; '.join(figures)}")


def _checkpoints_with_weights(run: Run) -> dict[int, Candidate]:
    checkpoints = {}
    for record in run.history.records:
        saved = run.weights.find(record) if record.checkpoint != PARENT else None
        if saved:
            name = f"checkpoint {record.checkpoint}"
            checkpoints[record.checkpoint] = Candidate(name, [(saved.path, 1)], record)
    if not checkpoints:
        raise FluinadError(
            f"no checkpoint of {run.layout.model_dir} still has its scored weights: they have "
            "been deleted or changed, or were never saved there"
        )
    return checkpoints


def _parent(run: Run, given: StrPath | None, *, needs_weights: bool) -> Candidate | None:
    if given:
        if not os.path.exists(given):
            raise FluinadError(f"--parent {given}: there are no such weights")
        return Candidate("the parent", [(Path(given), 1)])
    record = run.history.get(PARENT)
    weights = run.parent_weights(must_be_usable=needs_weights)
    if not (weights or record):
        return None
    return Candidate("the parent", [(weights, 1)] if weights else [], record)
