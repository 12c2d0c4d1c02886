"""The one verdict on a candidate against a baseline, and the words that everything shows it in."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from fluinad_monitor.decisions.differences import (
    Difference,
    Levels,
    losses_of,
    overruled,
    probe_losses,
    rises_in_hints,
)
from fluinad_monitor.decisions.limits import (
    Obstacle,
    UnseenLoss,
    obstacles_in,
    unjudged_segments,
    unseen_loss,
)
from fluinad_monitor.decisions.pairing import SCORES, Paired
from fluinad_monitor.decisions.telling import (
    clause,
    definitions,
    further_lines,
    leading,
    most_telling_first,
)
from fluinad_monitor.decisions.wording import counted, measure_in_words, set_in_words
from fluinad_monitor.decisions.wording import listed as listed
from fluinad_monitor.evaluation.evaluation import Evaluation
from fluinad_monitor.evaluation.evaluation_set import MAIN

BETTER, WORSE, MIXED, SAME, UNDECIDED = "better", "worse", "mixed", "same", "undecided"
# Together these tell equal models apart about 5% of the time. Shipping a worse model costs more
# than passing over a better one, so a loss needs less evidence than a gain.
_LOSS_LEVELS = Levels(score=0.012, rate=0.008, kinds=0.016)
_PROBE_LOSS_LEVEL = 0.005
_HINT_LOSS_LEVEL = 0.002  # A freer translation gets more hints, too.
_GAIN_FACTOR = 0.45
# The share of the levels that the probes and each further dev set get, where the main set gets 1.
_FURTHER_WEIGHT = 0.3


@dataclass(frozen=True)
class Verdict:
    """The significant gains and losses of a candidate model against a baseline model.

    The mappings are by evaluation set.
    """

    gains: list[Difference]
    losses: list[Difference]
    obstacles: list[Obstacle]
    segments: int  # The different segments of the main set that were tested.
    unseen_losses: dict[str, UnseenLoss]  # For each set on which no loss was found.
    in_training: dict[str, int]  # The segments left out because a model was trained on them.
    unjudged: dict[str, int]
    is_identical: bool  # Whether every translation is the same.
    untested: list[str]  # The evaluation sets whose segments are lost.
    # The significant differences in BLEU and chrF that do not count, since the judge disagrees.
    set_aside: list[Difference] = field(default_factory=list)

    @property
    def word(self) -> str:
        """The verdict in one word: better, worse, mixed, same or undecided."""
        is_meaningless = any(not obstacle.is_too_little_text for obstacle in self.obstacles)
        if is_meaningless or (self.obstacles and not self.losses):
            return UNDECIDED
        if self.losses:
            return MIXED if self.gains else WORSE
        return BETTER if self.gains else SAME

    @property
    def why_undecided(self) -> str:
        """What keeps the verdict from being given, as a part of a sentence."""
        causes = []
        for obstacle in self.obstacles:
            where = f"on {set_in_words(obstacle.dev_set)}, " if obstacle.dev_set else ""
            causes.append(where + obstacle.cause)
        return "; ".join(causes)

    @property
    def could_miss(self) -> dict[str, dict[str, float]]:
        """For each set on which nothing got worse, the loss that could hide in each measure."""
        return {name: unseen.points for name, unseen in self.unseen_losses.items()}

    def tells_apart(self, measure: str) -> bool:
        """Whether the two models differ significantly in this measure."""
        return any(difference.name == measure for difference in (*self.gains, *self.losses))

    def lines(self, candidate: str, baseline: str, *, define_terms: bool = True) -> list[str]:
        """Write the verdict for people. The first line stands alone, with the leading figures.

        The other gains and losses follow, and then the verdict's limits. With `define_terms`, a
        last line explains the terms that were used, such as BLEU.
        """
        opening = f"Compared with {baseline}, {candidate}"
        if self.word == UNDECIDED:
            return [f"{opening} cannot be judged: {self.why_undecided}."]
        outcome, *grounds = self._outcome_and_grounds()
        grounds += [*self._unseen(), *self._left_out()]
        lines = [f"{opening} {outcome}.", *grounds]
        explanation = definitions([outcome, *grounds])
        if define_terms and explanation:
            lines.append(explanation)
        return lines

    def _outcome_and_grounds(self) -> list[str]:
        """The end of the opening sentence, and then a line on each set's other differences."""
        if self.word == SAME and self.is_identical:
            return [f"is the same: all {self.segments:,} segments have identical translations"]
        if self.word == SAME:
            return [
                f"is the same, as far as {self.segments:,} segments can tell: nothing got clearly "
                "better or worse"
            ]
        # A model is trained for the main set, so its gains there lead.
        gains = sorted(most_telling_first(self.gains), key=lambda gain: gain.dev_set != MAIN)
        losses = most_telling_first(self.losses)
        count = 1 if self.word == MIXED else 2
        first_gains, first_losses = leading(gains, count), leading(losses, count)
        if self.word == BETTER:
            outcome = f"is better: {clause(first_gains, is_gain=True)}"
        elif self.word == WORSE:
            outcome = f"is worse: {clause(first_losses, is_gain=False)}"
        else:
            outcome = (
                "is mixed (better in some ways, worse in others): "
                f"{clause(first_gains, is_gain=True)}, but {clause(first_losses, is_gain=False)}"
            )
        return [
            outcome,
            *further_lines(losses[len(first_losses) :], is_gain=False),
            *further_lines(gains[len(first_gains) :], is_gain=True),
        ]

    def _unseen(self) -> Iterator[str]:
        for name, unseen in self.unseen_losses.items():
            # No loss can hide in a measure that is shown to have improved.
            improved = {gain.measure for gain in self.gains if gain.dev_set == name}
            sizes = [
                _size(measure, size)
                for measure, size in unseen.points.items()
                if measure not in improved
            ]
            hidden = ", or ".join(sizes) or "a rise in a rare kind of error"
            limit = f"with {unseen.segments:,} segments the test could have missed {hidden}."
            if name == MAIN and self.word == SAME:
                unit = "point" if unseen.smaller_loss == 1 else "points"
                yield (
                    f"A loss is not ruled out: {limit} To detect a loss as small as "
                    f"{unseen.smaller_loss:g} {unit}, test on about "
                    f"{unseen.segments_for_smaller_loss:,} segments."
                )
            else:
                yield f"Nothing got clearly worse on {set_in_words(name)}, but {limit}"

    def _left_out(self) -> Iterator[str]:
        if self.set_aside:
            names = listed(map(_measure_with_its_set, self.set_aside))
            yield f"The difference in {names} does not count, since the judge disagrees."
        for name, count in self.in_training.items():
            yield f"{in_training_text(count, set_in_words(name))}, and left out of the verdict."
        for name, count in self.unjudged.items():
            segments = counted(count, "segment")
            yield f"The judge gave no usable reply for {segments} of {set_in_words(name)}."
        if self.untested:
            yield (
                f"The stored translations of {listed(map(set_in_words, self.untested))} are gone, "
                "so some measures could not be tested."
            )


def in_training_text(count: int, text: str) -> str:
    """Write a clause saying that `count` segments of a test text are in the training text too.

    >>> in_training_text(1, "the main text")
    '1 segment of the main text is in the training text'
    """
    verb = "is" if count == 1 else "are"
    return f"{counted(count, 'segment')} of {text} {verb} in the training text"


def _measure_with_its_set(difference: Difference) -> str:
    if difference.dev_set == MAIN:
        return difference.measure
    return f"{difference.measure} on {set_in_words(difference.dev_set)}"


def _size(measure: str, size: float) -> str:
    if measure in SCORES:
        return f"a fall of up to {size:.1f} in {measure}"
    return f"a rise of up to {size:.1f} percentage points in {measure_in_words(measure)}"


def verdict_on(candidate: Evaluation, baseline: Evaluation, *, among: int = 1) -> Verdict:
    """Test where a model is significantly better or worse than a baseline, on all shared sets.

    `among` is how many candidates compete. The more there are, the more evidence a gain needs. A
    loss does not depend on that.
    """
    sets = [Paired(baseline, candidate, n) for n in candidate.results if n in baseline.results]
    before, after = baseline.probes, candidate.probes
    further = len(sets) - 1 + bool(before and after and before.kinds)
    gain_factor = _GAIN_FACTOR / among
    gains, losses, unseen_losses = list[Difference](), list[Difference](), dict[str, UnseenLoss]()
    set_aside: list[Difference] = []
    for paired in sets:
        levels = _loss_levels(paired.name, further)
        set_gains = losses_of(paired, 0, levels.times(gain_factor))
        set_losses = losses_of(paired, 1, levels)
        set_losses += rises_in_hints(paired, set_losses, _HINT_LOSS_LEVEL)
        set_aside += [*overruled(paired, set_gains, 0), *overruled(paired, set_losses, 1)]
        gains += (gain for gain in set_gains if gain not in set_aside)
        set_losses = [loss for loss in set_losses if loss not in set_aside]
        losses += set_losses
        unseen = None if set_losses else unseen_loss(paired, levels)
        if unseen:
            unseen_losses[paired.name] = unseen
    if before and after:
        gains += probe_losses(after, before, gain_factor * _PROBE_LOSS_LEVEL)
        losses += probe_losses(before, after, _PROBE_LOSS_LEVEL)
    unjudged = {paired.name: unjudged_segments(paired) for paired in sets}
    return Verdict(
        gains=gains,
        losses=losses,
        obstacles=[obstacle for paired in sets for obstacle in obstacles_in(paired)],
        segments=next(paired.size for paired in sets if paired.name == MAIN),
        unseen_losses=unseen_losses,
        in_training={paired.name: paired.in_training for paired in sets if paired.in_training},
        unjudged={name: count for name, count in unjudged.items() if count},
        is_identical=all(map(_is_identical, sets)),
        untested=[paired.name for paired in sets if not paired.has_segments],
        set_aside=set_aside,
    )


def _loss_levels(dev_set: str, further: int) -> Levels:
    """The sets share the levels of scores and rates. A new kind of error is as plain in any set."""
    weight = 1 if dev_set == MAIN else _FURTHER_WEIGHT
    shared = _LOSS_LEVELS.times(weight / (1 + _FURTHER_WEIGHT * further))
    return replace(shared, kinds=_LOSS_LEVELS.kinds)


def _is_identical(paired: Paired) -> bool:
    old, new = ([segment.output for segment in side] for side in paired.segments)
    return paired.has_segments and old == new
