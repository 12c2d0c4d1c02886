"""From the evaluations on the confirming text to whether a model may ship. Nothing is read here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fluinad_monitor.decisions.accepting import Accepted, over_the_limits
from fluinad_monitor.decisions.differences import Difference
from fluinad_monitor.decisions.forgetting import Forgetting, forgetting_between
from fluinad_monitor.decisions.verdict import MIXED, WORSE, Verdict, listed, verdict_on
from fluinad_monitor.errors import FluinadError
from fluinad_monitor.evaluation.evaluation import Evaluation
from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES


@dataclass(frozen=True)
class Contestant:
    """A model's evaluation on the text that confirms a release."""

    name: str
    evaluation: Evaluation


@dataclass(frozen=True)
class Judgement:
    """The verdict on a model, and the losses that keep it from shipping."""

    word: str
    lines: list[str]
    verdict: Verdict  # Against the baseline alone.
    losses: list[Difference]
    open_losses: list[Difference]  # Those that are not accepted.
    forgetting: dict[str, Forgetting]


def judge_release(
    model: Evaluation,
    baseline: Contestant,
    parent: Evaluation,
    earlier_parents: Sequence[Contestant],
    limits: Mapping[str, float],
    accepted: Accepted,
) -> Judgement:
    """Raise if the model cannot be judged.

    A loss is one against the baseline, forgetting beyond its limit since the `parent`, or a loss
    on a further dev set against the parent of an earlier round of training.
    """
    verdict = _decided(verdict_on(model, baseline.evaluation), accepted)
    lines, losses = verdict.lines("this model", baseline.name), list(verdict.losses)
    forgetting = {
        name: forgetting_between(parent.results[name], result)
        for name, result in model.dev_sets.items()
        if name in parent.results
    }
    for loss in over_the_limits(forgetting, limits):
        losses.append(loss)
        lines.append(
            f"It has forgotten {loss.points:.1f} points of the dev set '{loss.dev_set}', where "
            f"--max-forgetting allows {limits[loss.dev_set]:g}: {forgetting[loss.dev_set]}."
        )
    for earlier in earlier_parents:
        since_then = _decided(verdict_on(model, earlier.evaluation), accepted)
        lines += since_then.lines("this model", earlier.name)
        losses += [loss for loss in since_then.losses if loss.dev_set not in (MAIN, PROBES)]

    word = verdict.word
    if losses and not verdict.losses:
        word = MIXED if verdict.gains else WORSE
        lines.insert(0, f"This model is {word}, since it has forgotten too much of an old domain.")
    open_losses = [loss for loss in losses if not accepted.covers(loss)]
    if losses and not open_losses:
        lines.append(f"The loss on {listed(loss.group for loss in losses)} is accepted.")
    return Judgement(word, lines, verdict, losses, open_losses, forgetting)


def _decided(verdict: Verdict, accepted: Accepted) -> Verdict:
    """A further set on which any loss is accepted need not be judged at all."""
    waived = accepted.of_any_size - {MAIN}
    obstacles = [obstacle for obstacle in verdict.obstacles if obstacle.dev_set not in waived]
    verdict = replace(verdict, obstacles=obstacles)
    if obstacles:
        raise FluinadError(f"the model cannot be judged: {verdict.why_undecided}")
    return verdict
