"""Deciding whether a model may ship, from its evaluation on the confirming text alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fluinad_monitor.decisions.accepting import Accepted, over_the_limits
from fluinad_monitor.decisions.differences import Difference
from fluinad_monitor.decisions.forgetting import Forgetting, forgetting_between
from fluinad_monitor.decisions.verdict import MIXED, WORSE, Verdict, verdict_on
from fluinad_monitor.decisions.wording import listed, set_in_words
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation import Evaluation
from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES
from fluinad_monitor.reporting.overview import losses_in_words


@dataclass(frozen=True)
class Contestant:
    """A named baseline model, with its scores on the held-out text that a release is tested on."""

    name: str
    evaluation: Evaluation


@dataclass(frozen=True)
class Judgement:
    """Whether a model beats its baseline, and which regressions block its release."""

    word: str
    lines: list[str]
    verdict: Verdict  # Against the baseline alone.
    losses: list[Difference]
    open_losses: list[Difference]  # The losses that are not accepted.
    forgetting: dict[str, Forgetting]
    further_losses: list[str]  # A sentence on each loss that `verdict` does not have.


def judge_release(
    model: Evaluation,
    baseline: Contestant,
    parent: Evaluation,
    earlier_parents: Sequence[Contestant],
    limits: Mapping[str, float],
    accepted: Accepted,
) -> Judgement:
    """Compare a model with its baseline and parents, and list regressions that block a release.

    It raises if the model cannot be judged.

    A loss is one against the baseline, forgetting beyond its limit since the `parent`, or a loss
    on a further dev set against the parent of an earlier round of training.
    """
    verdict = _decided(verdict_on(model, baseline.evaluation), accepted)
    lines = verdict.lines("this model", baseline.name, define_terms=False)
    forgetting = {
        name: forgetting_between(parent.results[name], result)
        for name, result in model.dev_sets.items()
        if name in parent.results
    }
    too_much = over_the_limits(forgetting, limits)
    further_losses = [
        f"This model has forgotten {loss.points:.1f} points of {set_in_words(loss.dev_set)}, where "
        f"--max-forgetting allows {limits[loss.dev_set]:g}: {forgetting[loss.dev_set]}."
        for loss in too_much
    ]
    lines += further_losses
    losses = [*verdict.losses, *too_much]
    for earlier in earlier_parents:
        since_then = _decided(verdict_on(model, earlier.evaluation), accepted)
        lines += since_then.lines("this model", earlier.name, define_terms=False)
        forgotten = [loss for loss in since_then.losses if loss.dev_set not in (MAIN, PROBES)]
        losses += forgotten
        for line in losses_in_words(forgotten, set_in_words(MAIN)):
            further_losses.append(f"Compared with {earlier.name}: {line}")

    word = verdict.word
    if losses and not verdict.losses:
        word = MIXED if verdict.gains else WORSE
        lines.insert(0, f"This model is {word}, since it has forgotten too much of an old domain.")
    open_losses = [loss for loss in losses if not accepted.covers(loss)]
    if losses and not open_losses:
        lines.append(f"The loss {listed(map(_where, losses))} is accepted, by --accept.")
    return Judgement(word, lines, verdict, losses, open_losses, forgetting, further_losses)


def _where(loss: Difference) -> str:
    if loss.dev_set in (MAIN, PROBES):
        return f"in '{loss.group}'"
    return f"on {set_in_words(loss.dev_set)}"


def _decided(verdict: Verdict, accepted: Accepted) -> Verdict:
    """Raise if a set cannot be judged, unless it is a further set on which any loss is accepted."""
    waived = accepted.of_any_size - {MAIN}
    obstacles = [obstacle for obstacle in verdict.obstacles if obstacle.dev_set not in waived]
    verdict = replace(verdict, obstacles=obstacles)
    if obstacles:
        raise FluinadError(f"the model cannot be judged: {verdict.why_undecided}")
    return verdict
