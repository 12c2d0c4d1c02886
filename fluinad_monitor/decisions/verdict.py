"""The one verdict on a candidate against a baseline, and the words that everything shows it in."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from fluinad_monitor.decisions.differences import (
    Difference,
    Levels,
    figure_text,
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
from fluinad_monitor.evaluation.evaluation import Evaluation
from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES

BETTER, WORSE, MIXED, SAME, UNDECIDED = "better", "worse", "mixed", "same", "undecided"
# Together these tell equal models apart about 5% of the time. Shipping a worse model costs more
# than passing over a better one, so a loss needs less evidence than a gain.
_LOSS_LEVELS = Levels(score=0.012, rate=0.008, kinds=0.016)
_PROBE_LOSS_LEVEL = 0.005
_HINT_LOSS_LEVEL = 0.002  # A freer translation gets more hints, too.
_GAIN_FACTOR = 0.45
_FURTHER_WEIGHT = (
    0.3  # What the probes and each further set get of the levels, beside the main's 1.
)


@dataclass(frozen=True)
class Verdict:
    """How a candidate stands against a baseline. The mappings are by evaluation set."""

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
        is_meaningless = any(not obstacle.is_too_little_text for obstacle in self.obstacles)
        if is_meaningless or (self.obstacles and not self.losses):
            return UNDECIDED
        if self.losses:
            return MIXED if self.gains else WORSE
        return BETTER if self.gains else SAME

    @property
    def why_undecided(self) -> str:
        return "; ".join(
            f"on the dev set '{one.dev_set}', {one.cause}" if one.dev_set else one.cause
            for one in self.obstacles
        )

    @property
    def could_miss(self) -> dict[str, dict[str, float]]:
        """For each set on which nothing got worse, the loss that could hide in each measure."""
        return {name: unseen.points for name, unseen in self.unseen_losses.items()}

    def tells_apart(self, measure: str) -> bool:
        return any(one.name == measure for one in (*self.gains, *self.losses))

    def lines(self, candidate: str, baseline: str) -> list[str]:
        """The verdict in a sentence, and then its grounds and its limits."""
        if self.word == UNDECIDED:
            return [f"Against {baseline}, {candidate} cannot be judged: {self.why_undecided}."]
        gains, losses = (listed(d.group for d in side) for side in (self.gains, self.losses))
        said = {
            BETTER: f"better, on {gains}",
            WORSE: f"worse, on {losses}",
            MIXED: f"mixed: better on {gains}, but worse on {losses}",
            SAME: f"the same, as far as {self.segments:,} segments can tell",
        }
        opening = f"Against {baseline}, {candidate} is {said[self.word]}."
        return [opening, *self._grounds(), *self._unseen(), *self._left_out()]

    def _grounds(self) -> Iterator[str]:
        for word, side in (("Better", self.gains), ("Worse", self.losses)):
            for dev_set in dict.fromkeys(one.dev_set for one in side):
                moves = (_move(one, side is self.gains) for one in side if one.dev_set == dev_set)
                where = {MAIN: "", PROBES: " on failed probes"}.get(dev_set, f" on {dev_set}")
                yield f"{word}{where}: {'; '.join(moves)}."

    def _unseen(self) -> Iterator[str]:
        for name, unseen in self.unseen_losses.items():
            sizes = " or ".join(_size(measure, size) for measure, size in unseen.points.items())
            if name != MAIN:
                yield (
                    f"On the dev set '{name}' no loss is significant, but its {unseen.segments:,} "
                    f"segments are too few to rule out a loss of {sizes}."
                )
            elif self.word == SAME:
                identical = "Every translation is identical. " if self.is_identical else ""
                yield (
                    f"{identical}The test could have missed a loss of {sizes}. About "
                    f"{unseen.segments_for_smaller_loss:,} segments would be needed to show a loss "
                    f"as small as {unseen.smaller_loss:g}."
                )
            else:
                yield f"On the main text, the test could have missed a loss of {sizes}."

    def _left_out(self) -> Iterator[str]:
        if self.set_aside:
            names = listed(difference.name for difference in self.set_aside)
            yield f"The difference in {names} does not count, since the judge disagrees."
        for name, count in self.in_training.items():
            yield f"{in_training_text(count, _title(name))}, and left out of the verdict."
        for name, count in self.unjudged.items():
            yield f"The judge gave no usable reply for {count:,} segments of {_title(name)}."
        if self.untested:
            sets = listed(name or "the dev set" for name in self.untested)
            yield f"Segment files of {sets} are gone, so not all could be tested."


def listed(names: Iterable[str]) -> str:
    """
    >>> listed("abac")
    'a, b and c'
    """
    *others, last = list(dict.fromkeys(names)) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def in_training_text(count: int, text: str) -> str:
    """
    >>> in_training_text(1, "the main text")
    '1 segment of the main text is in the training text'
    """
    noun, verb = ("segment", "is") if count == 1 else ("segments", "are")
    return f"{count:,} {noun} of {text} {verb} in the training text"


def _title(dev_set: str) -> str:
    return f"the dev set '{dev_set}'" if dev_set else "the main text"


def _size(measure: str, size: float) -> str:
    if measure in SCORES:
        return f"{size:.1f} {measure}"
    return f"{size:.1f} points of {measure} errors"


def _move(one: Difference, is_gain: bool) -> str:
    before, after = (one.worse, one.better) if is_gain else (one.better, one.worse)
    return f"{one.measure} {figure_text(one.measure, before)} to {figure_text(one.measure, after)}"


def verdict_on(candidate: Evaluation, baseline: Evaluation, *, among: int = 1) -> Verdict:
    """Test a candidate against a baseline on every evaluation set that both have.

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
        own_gains = losses_of(paired, 0, levels.times(gain_factor))
        own_losses = losses_of(paired, 1, levels)
        own_losses += rises_in_hints(paired, own_losses, _HINT_LOSS_LEVEL)
        set_aside += [*overruled(paired, own_gains, 0), *overruled(paired, own_losses, 1)]
        gains += (gain for gain in own_gains if gain not in set_aside)
        own_losses = [loss for loss in own_losses if loss not in set_aside]
        losses += own_losses
        unseen = None if own_losses else unseen_loss(paired, levels)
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
