"""The overview of a release, which the terminal, RELEASE.md and the report all open with."""

from collections.abc import Iterator, Mapping, Sequence

from fluinad_monitor.decisions.wording import set_in_words
from fluinad_monitor.evaluation.evaluation import Evaluation
from fluinad_monitor.evaluation.evaluation_set import MAIN, PROBES
from fluinad_monitor.releasing.judgement import Judgement
from fluinad_monitor.reporting import overview as words
from fluinad_monitor.run.choice import Overview


def overview_of(
    judgement: Judgement,
    model: Evaluation,
    baseline: str,
    about: Mapping[str, str],
    limits: Sequence[str],
    *,
    is_adapted: bool,
) -> Overview:
    """Summarise in plain words whether to ship a model, why, and what got worse.

    `model` is the evaluation behind it, and `baseline` names what the model was compared with.
    `limits` are further sentences on what the model cannot do.
    """
    opening, main = judgement.lines[0], set_in_words(MAIN)
    why = words.further_gains(judgement.verdict, opening)
    headline = "Use the release"
    if judgement.open_losses:
        headline = f"Do not ship this model. Keep {baseline}"
    elif judgement.losses:
        why.append("The engineer who released it chose to accept what got worse.")
    worse = [*words.losses_in(judgement.verdict, main), *judgement.further_losses]
    worse = worse or [words.nothing_worse(baseline)]
    worse += _possible_forgetting(judgement)
    if is_adapted and not judgement.forgetting:
        worse.append(words.FORGETTING_UNKNOWN)
    errors = words.remaining_errors(model.results[MAIN], model.segments[MAIN], main)
    lost_sets = dict.fromkeys(loss.dev_set for loss in judgement.losses)
    return Overview(
        headline=headline,
        about=about,
        verdicts=[(judgement.word, opening)],
        why=why,
        worse=worse,
        limits=[*errors, *limits, *words.probe_limits(model.probes)],
        worse_sets=[name for name in lost_sets if name != PROBES],
    )


def _possible_forgetting(judgement: Judgement) -> Iterator[str]:
    lost_sets = {loss.dev_set for loss in judgement.losses}
    for name, loss in judgement.forgetting.items():
        if name not in lost_sets and round(loss.points, 1) > 0:
            yield f"On {set_in_words(name)}, {loss}, which may be chance."
